//! What `get` does, and leaves alone, when it is run again.

use std::fs;

use cdk_gen::model::{Kind, Provider};
use cdk_gen::schema::Schema;
use cdk_project::ProviderRequest;
use serde_json::json;

use crate::sandbox::{Sandbox, schema_of};

const RANDOM: &str = "bindings/random/src/lib.rs";

#[test]
fn an_unchanged_get_starts_no_engine_and_touches_no_file() {
    for engine in testkit::ENGINES {
        let sandbox = Sandbox::new(json!(["random@~> 3.0"]));
        assert!(sandbox.watched_get(engine).run().unwrap().crates[0].changed);
        assert!(sandbox.engine_ran());
        let before = sandbox.files();
        fs::remove_dir_all(sandbox.outside("cache")).unwrap();

        assert!(sandbox.watched_get(engine).run().unwrap().changed.is_empty());
        assert!(sandbox.watched_get(engine).check().unwrap().changed.is_empty());
        assert!(!sandbox.engine_ran());
        assert!(sandbox.files() == before);
    }
}

#[test]
fn a_fresh_clone_gets_the_same_bytes() {
    let (first, clone) = (Sandbox::new(json!(["random@~> 3.0"])), Sandbox::new(json!([])));
    first.watched_get("terraform").run().unwrap();
    for file in ["cdktf.json", "cdktf.lock", "Cargo.toml"] {
        clone.write(file, &first.read(file));
    }
    clone.watched_get("terraform").run().unwrap();
    for file in [RANDOM, "bindings/random/Cargo.toml", "cdktf.lock", "Cargo.toml"] {
        assert_eq!(clone.read(file), first.read(file));
    }
}

#[test]
fn the_cache_serves_a_wider_include_and_mends_itself() {
    let asking_for =
        |include| json!([{ "name": "random", "version": "~> 3.0", "include": include }]);
    let sandbox = Sandbox::new(asking_for(json!(["random_id"])));
    sandbox.watched_get("terraform").run().unwrap();
    assert!(sandbox.engine_ran() && !sandbox.read(RANDOM).contains("pub struct Pet("));

    sandbox.ask_for(asking_for(json!(["random_id", "random_p*"])));
    assert_eq!(
        sandbox.watched_get("terraform").check().unwrap().changed,
        [sandbox.root.join(RANDOM)]
    );
    sandbox.watched_get("terraform").run().unwrap();
    assert!(!sandbox.engine_ran() && sandbox.read(RANDOM).contains("pub struct Pet("));

    for entry in fs::read_dir(sandbox.outside("cache/schemas/terraform")).unwrap() {
        fs::write(entry.unwrap().path(), "{\"format_ver").unwrap();
    }
    sandbox.ask_for(asking_for(json!(["*"])));
    sandbox.watched_get("terraform").run().unwrap();
    assert!(sandbox.engine_ran() && sandbox.read(RANDOM).contains("pub struct Uuid("));
}

#[test]
fn widening_include_renames_nothing() {
    let schema = schema_of(
        json!({ "acme_image": {}, "acme_image_builder": {}, "acme_v1": {}, "acme_v_1": {} }),
    );
    let schema = Schema::parse(&schema.to_string(), "acme/acme", "test").unwrap();
    let request: ProviderRequest = "acme/acme".parse().unwrap();
    let whole = Provider::new(&request, &schema).unwrap();
    assert_eq!(whole.elements.len(), 5);
    for element in &whole.elements[1..] {
        let alone =
            ProviderRequest { include: Some(vec![element.type_name.clone()]), ..request.clone() };
        let alone = Provider::new(&alone, &schema).unwrap();
        assert_eq!(alone.element(Kind::Resource, &element.type_name).unwrap().names, element.names);
    }
}

#[test]
fn edited_code_and_a_changed_schema_file_are_stale_but_other_line_endings_are_not() {
    let sandbox = Sandbox::with_resources(json!({ "acme_a": {} }));
    sandbox.get().run().unwrap();
    let (path, is_stale) =
        ("bindings/acme/src/lib.rs", || !sandbox.get().check().unwrap().changed.is_empty());
    let code = sandbox.read(path);

    sandbox.write(path, &code.replace("acme_a", "acme_b"));
    assert!(is_stale());
    sandbox.get().run().unwrap();
    assert_eq!(sandbox.read(path), code);

    for file in [path, "bindings/acme/Cargo.toml", "cdktf.lock"] {
        sandbox.write(file, &sandbox.read(file).replace('\n', "\r\n"));
    }
    sandbox.write("schema.json", &format!("\u{feff}{}\r\n", sandbox.read("schema.json")));
    assert!(!is_stale());

    sandbox.write("schema.json", &schema_of(json!({ "acme_b": {} })).to_string());
    assert!(is_stale());
}

#[test]
fn a_run_that_was_killed_while_writing_is_finished_by_the_next() {
    let sandbox = Sandbox::with_resources(json!({ "acme_a": {} }));
    sandbox.write("bindings/acme/src/lib.rs.cdktf.draft", "// @gener");
    sandbox.get().run().unwrap();
    let finished = Vec::from_iter(sandbox.files().into_keys());
    assert!(finished.iter().all(|path| path.extension().unwrap() != "draft"));

    fs::remove_file(sandbox.root.join("bindings/acme/Cargo.toml")).unwrap();
    sandbox.get().run().unwrap();
    assert_eq!(Vec::from_iter(sandbox.files().into_keys()), finished);
}

#[test]
fn add_and_upgrade_keep_the_formatting_of_cdktf_json() {
    let sandbox = Sandbox::new(json!([]));
    let text = |providers: &str| {
        format!("{{\r\n\t\"terraformProviders\": [{providers}],\r\n\t\"app\":   \"make\"\r\n}}")
    };
    let null = r#"{"name":"null", "version": "3.3.0", "include": ["null_resource"]}"#;
    sandbox.write("cdktf.json", &text(null));

    sandbox.get().add(&["time@0.14.0".parse().unwrap()]).unwrap();
    sandbox.get().upgrade(&["null@>= 3.3".into(), "hashicorp/time@~> 0.14.0".into()]).unwrap();
    let providers = format!(r#"{}, "hashicorp/time@~> 0.14.0""#, null.replace("3.3.0", ">= 3.3"));
    assert_eq!(sandbox.read("cdktf.json"), text(&providers));

    let outcome = sandbox.get().add(&["archive".parse().unwrap()]).unwrap();
    let (series, _) = outcome.crates[2].origin.rsplit_once('.').unwrap();
    assert!(sandbox.read("cdktf.json").contains(&series.replace(' ', "@~> ")));
    assert!(sandbox.get().check().unwrap().changed.is_empty());
}

#[test]
fn only_long_abandoned_downloads_are_cleared_from_the_cache() {
    let sandbox = Sandbox::new(json!(["null@3.3.0"]));
    let folders = [("cdktf-install-old", true), ("cdktf-install-busy", false), ("mine", true)].map(
        |(name, is_old)| {
            let folder = sandbox.outside("cache").join(name);
            fs::create_dir_all(&folder).unwrap();
            if is_old {
                fs::File::open(&folder).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
            }
            folder
        },
    );
    sandbox.watched_get("terraform").run().unwrap();
    assert_eq!(folders.map(|folder| folder.exists()), [false, true, true]);
}
