//! The steps and the harness, on a resource that can be told to misbehave.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::*;
use crate::{OldState, PlainValue, Provider, Resource};

#[derive(Provider, Default)]
struct Store {
    /// The way in which the resource is to misbehave.
    flaw: String,
    #[resource(skip)]
    rows: Arc<Mutex<BTreeMap<u32, String>>>,
}

#[derive(PlainValue, Clone)]
struct Disk {
    #[resource(replace)]
    zone: String,
    size: u32,
}

#[derive(Resource, Clone)]
#[resource(provider = Store, version = 1)]
struct Row {
    #[resource(validate = is_short)]
    text: String,
    #[resource(replace, default = 7)]
    shard: u8,
    disk: Option<Disk>,
    #[resource(write_only)]
    password: Option<String>,
}

#[derive(PlainValue)]
struct Saved {
    id: u32,
    #[resource(changes_with(text))]
    length: f64,
}

fn is_short(text: &str) -> Result<(), &'static str> {
    if text.len() < 9 { Ok(()) } else { Err("too long") }
}

impl Lifecycle for Row {
    type State = Saved;

    fn create(&self) -> Result<Saved> {
        let (store, saved) = (Self::provider(), Saved { id: 1, length: 0.0 });
        Self::checkpoint(&saved);
        let saved = self.update(self, saved)?;
        assert!(store.flaw != self.text, "{:?}", self.password);
        Ok(saved)
    }

    fn read(self, saved: Saved) -> Result<Option<(Self, Saved)>> {
        let store = Self::provider();
        let text = store.rows.lock().unwrap().get(&saved.id).cloned();
        Ok(text.filter(|_| store.flaw != "blind").map(|text| (Self { text, ..self }, saved)))
    }

    fn update(&self, before: &Self, mut saved: Saved) -> Result<Saved> {
        let store = Self::provider();
        saved.id += u32::from(store.flaw == "renumbers" && before.text != self.text);
        let text =
            if store.flaw == "shouts" { self.text.to_uppercase() } else { self.text.clone() };
        saved.length = if store.flaw == "nan" { f64::NAN } else { text.len() as f64 };
        store.rows.lock().unwrap().insert(saved.id, text);
        Ok(saved)
    }

    fn delete(&self, saved: Saved) -> Result<()> {
        let store = Self::provider();
        store.rows.lock().unwrap().retain(|id, _| *id != saved.id || store.flaw == "keeps");
        Ok(())
    }

    fn upgrade(_: u32, state: &mut OldState) -> Result<()> {
        state.rename("words", "text")
    }
}

fn harness(flaw: &str) -> Harness<Row> {
    Harness::with_provider(Store { flaw: flaw.into(), ..Store::default() })
}

fn row(text: &str) -> Row {
    Row { text: text.into(), shard: 7, disk: None, password: Some("open-sesame".into()) }
}

#[test]
fn each_kind_of_change_is_told_apart() {
    let store = Store::default();
    let (rows, mut harness) = (store.rows.clone(), Harness::with_provider(store));
    let disk = |zone: &str, size| Row { disk: Some(Disk { zone: zone.into(), size }), ..row("b") };
    for (wanted, change) in [
        (row("a"), Change::Create),
        (Row { password: None, ..row("a") }, Change::None),
        (row("b"), Change::Update),
        (disk("east", 1), Change::Replace),
        (disk("east", 2), Change::Update),
        (disk("west", 2), Change::Replace),
        (Row { shard: 8, ..disk("west", 2) }, Change::Replace),
        (row("a"), Change::Replace),
    ] {
        assert_eq!(harness.apply(&wanted).unwrap(), change);
    }
    assert_eq!(harness.state().unwrap().0.password, None);
    rows.lock().unwrap().insert(1, "drifted".into());
    assert_eq!(harness.plan(&row("a")).unwrap(), Change::Update);
    rows.lock().unwrap().clear();
    assert_eq!(harness.plan(&row("a")).unwrap(), Change::Create);
}

#[test]
fn a_resource_that_misbehaves_is_found() {
    harness("").check([row("a"), row("b")]).unwrap();
    for (flaw, expected) in [
        ("shouts", "after `create`, `read` finds `text` = \"A\" instead of \"a\""),
        ("blind", "after `create`, `read` does not find the object"),
        ("keeps", "`read` still finds the object after `delete`"),
        ("renumbers", "`update` has changed the output `id`"),
        ("nan", "`length` is NaN or infinite"),
    ] {
        let error = harness(flaw).check([row("a"), row("b")]).unwrap_err().to_string();
        assert!(error.contains(expected), "{flaw}: {error}");
    }
    let error = harness("").check([row("much too long")]).unwrap_err().to_string();
    assert!(error.starts_with("`text`: too long"), "{error}");
}

#[test]
fn a_create_that_panics_leaves_its_checkpoint_to_be_replaced() {
    let mut harness = harness("bad");
    let error = harness.apply(&row("bad")).unwrap_err().to_string();
    assert_eq!(error, "the code panicked: Some(\"(sensitive)\")");
    assert_eq!(harness.state().unwrap().1.id, 1);
    assert_eq!(harness.apply(&row("good")).unwrap(), Change::Replace);
}

#[test]
fn an_earlier_state_gains_defaults_or_is_refused() {
    let mut harness = harness("");
    harness.load(0, r#"{"words": "a", "id": 1, "length": 1, "dropped": [true]}"#).unwrap();
    assert_eq!(
        (harness.state.get("shard"), harness.state.get("dropped")),
        (&7.to_data(), &Data::Null)
    );
    harness.load(1, r#"{"text": "a", "id": 1, "length": 1, "unset": null}"#).unwrap();
    for (version, json, expected) in [
        (1, r#"{"id": 1, "length": 1}"#, "add `#[resource(version = 2)]`"),
        (0, r#"{"words": 5, "id": 1, "length": 1}"#, "`text`: expected a string"),
        (1, r#"{"text": "a", "id": 1, "length": 1, "tier": "gold"}"#, "a value for `tier`"),
        (1, r#"{"text": "a", "id": 1, "disk": {"zone": "z", "iops": 3}}"#, "for `disk.iops`"),
        (0, r#"{"text": "a"}"#, "the state has no attribute `words`"),
    ] {
        let error = harness.load(version, json).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
