//! The program before an edit. Its `delete` has a mistake.

use std::time::Duration;

use cdk_core::prelude::*;
use cdk_provider::{Error, Lifecycle, Resource, Result, interrupt};
use e2e_provider::{Acme, Limits, Quota, Saved};
use serde_json::{Value as Json, json};

/// A row in the API.
#[derive(Resource)]
#[resource(provider = Acme)]
struct Row {
    #[resource(replace, default = "east")]
    zone: String,
    #[resource(validate = has_no_space)]
    label: String,
    #[resource(nested)]
    limits: Option<Limits>,
    #[resource(write_only)]
    password: Option<String>,
}

fn has_no_space(label: &str) -> Result<()> {
    if label.contains(' ') { Err(Error::new("a label has no space")) } else { Ok(()) }
}

impl Row {
    fn send(&self, method: &str, path: &str) -> Result<Saved> {
        let limits = self.limits.as_ref().map(|it| [it.soft, it.hard]);
        let Self { zone, label, password, .. } = self;
        let body = json!({"zone": zone, "label": label, "limits": limits, "password": password});
        Ok(Saved::of(&Self::provider().send(method, path, body)?.ok_or("there is no such row")?))
    }
}

impl Lifecycle for Row {
    type State = Saved;

    fn create(&self) -> Result<Saved> {
        let saved = self.send("POST", "/rows")?;
        Self::checkpoint(&saved);
        match &*self.label {
            "panics" => panic!("with the key {}", saved.key),
            "hangs" => interrupt().sleep(Duration::from_secs(300)).map(|()| saved),
            _ => Ok(saved),
        }
    }

    fn read(self, saved: Saved) -> Result<Option<(Self, Saved)>> {
        let row = Self::provider().send("GET", &format!("/rows/{}", saved.id), Json::Null)?;
        let Some(row) = row else { return Ok(None) };
        let (zone, label, limits): (_, _, Option<[u32; 2]>) =
            serde_json::from_value(json!([row["zone"], row["label"], row["limits"]]))?;
        let limits = limits.map(|[soft, hard]| Limits { soft, hard });
        Ok(Some((Self { zone, label, limits, ..self }, Saved::of(&row))))
    }

    fn update(&self, _: &Self, saved: Saved) -> Result<Saved> {
        self.send("PUT", &format!("/rows/{}", saved.id))
    }

    fn delete(&self, saved: Saved) -> Result<()> {
        if self.label == "stubborn" {
            Err("this edition cannot delete it")?;
        }
        Self::provider().send("DELETE", &format!("/rows/{}", saved.id), Json::Null).map(drop)
    }

    fn validate(&self) -> Result<()> {
        match &self.limits {
            Some(it) if it.soft > it.hard => Err(Error::new("soft > hard").in_argument("limits")),
            _ => Ok(()),
        }
    }

    fn import(id: &str) -> Result<(Self, Saved)> {
        let row = Self { zone: "".into(), label: "".into(), limits: None, password: None };
        Ok((row, Saved::of(&json!({"id": id}))))
    }
}

/// The second edition does not have this type.
#[derive(Resource)]
struct Marker {
    #[resource(replace)]
    of: String,
}

impl Lifecycle for Marker {
    type State = ();

    fn create(&self) -> Result<()> {
        Ok(())
    }

    fn read(self, (): ()) -> Result<Option<(Self, ())>> {
        Ok(Some((self, ())))
    }

    fn update(&self, _: &Self, (): ()) -> Result<()> {
        Ok(())
    }

    fn delete(&self, (): ()) -> Result<()> {
        Ok(())
    }
}

fn main() -> cdk_core::Result<()> {
    let (app, wanted) = e2e_provider::start();
    let stack = app.stack("main");
    e2e_provider::configure(&stack);
    if wanted["quota"] == true {
        stack.output("quota", Quota::builder().add_to(&stack, "quota").rows());
    }
    let Some(label) = wanted["label"].as_str() else { return app.synth() };
    let soft = TerraformData::builder().input(wanted["soft"].as_u64().unwrap_or(5));
    let soft = soft.add_to(&stack, "soft").output().cast::<Number>();
    let mut row = Row::builder()
        .zone(wanted["zone"].as_str())
        .label(label)
        .limits(|limits| limits.soft(soft))
        .password(stack.variable::<String>("password"));
    if let Some(id) = wanted["import"].as_str() {
        row = row.import_from(id);
    }
    let row = row.add_to(&stack, "row");
    stack.output("key", row.key());
    if wanted["marker"] == true {
        Marker::builder().of(row.id()).add_to(&stack, "marker");
    }
    if wanted["consumer"] == true {
        let consumer = app.stack("consumer");
        consumer.accept_secrets_from(&stack);
        let markers = Marker::builder()
            .for_each(map! { "id" => row.id(), "zone" => row.zone() }, |it, each| it.of(each.value))
            .add_to(&consumer, "markers");
        consumer.output("marked", markers.at("id").of());
    }
    app.synth()
}
