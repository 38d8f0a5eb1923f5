//! The front, which stands between the engine and its providers. These tests read `/proc`.

mod equal;
mod safety;

use serde_json::{Value, json};

use crate::sandbox::*;

/// `config`, with the providers of HashiCorp that `pins` names as `name=version`.
pub fn using(pins: &str, mut config: Value) -> Value {
    for (name, version) in pins.split(' ').flat_map(|pin| pin.split_once('=')) {
        config["terraform"]["required_providers"][name] =
            json!({"source": format!("hashicorp/{name}"), "version": version});
    }
    config
}

/// A stack whose output `parent` is the name of the process that started its provider, and whose
/// output `env` is that provider's environment.
fn introspective() -> Value {
    let read = |path: &str| json!({ "filename": path });
    let parent = r#"/proc/${split(" ", data.local_file.stat.content)[3]}/comm"#;
    let files = json!({
        "stat": read("/proc/self/stat"),
        "parent": read(parent),
        "env": read("/proc/self/environ"),
        "here": read("cdk.tf.json"),
    });
    let outputs = json!({
        "parent": {"value": "${trimspace(data.local_file.parent.content)}"},
        "env": {"value": r#"${split("\u0000", data.local_file.env.content)}"#, "sensitive": true},
    });
    using("local=2.9.0", json!({"data": {"local_file": files}, "output": outputs}))
}

impl Sandbox {
    fn set_env(&mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) {
        self.env.push((name.into(), value.as_ref().to_str().unwrap().into()));
    }
}
