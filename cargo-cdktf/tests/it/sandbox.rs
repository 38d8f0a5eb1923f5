//! A temporary project, and the binary running in it.

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Map, Value, json};
use tempfile::TempDir;
use testkit::Terraform;

/// Waits until no other test has generated bindings, and keeps the turn until this test ends.
///
/// In the shared target folder, Cargo takes the `bindings/random` of one project for that of
/// another, unless its files are newer than the last build.
pub fn take_turn_to_generate() {
    static TURN: Mutex<()> = Mutex::new(());
    thread_local!(static HELD: OnceCell<MutexGuard<'static, ()>> = const { OnceCell::new() });
    HELD.with(|held| _ = held.get_or_init(|| TURN.lock().unwrap_or_else(PoisonError::into_inner)));
}

pub struct Sandbox {
    /// The project's folder, whose name has a space and a letter outside ASCII.
    pub root: PathBuf,
    pub engine: &'static str,
    pub env: Vec<(String, String)>,
    _parent: TempDir,
}

impl Sandbox {
    /// An empty folder.
    pub fn new(engine: &'static str) -> Self {
        let parent = tempfile::tempdir().unwrap();
        let root = parent.path().canonicalize().unwrap().join("my infrå");
        fs::create_dir(&root).unwrap();
        let cache = concat!(env!("CARGO_TARGET_TMPDIR"), "/schemas");
        Self { root, engine, env: vec![("CDKTF_CACHE_DIR".into(), cache.into())], _parent: parent }
    }

    /// The project that `init` makes with `args`, built in the target folder that all tests share.
    pub fn rust(engine: &'static str, args: &str) -> Self {
        static PROJECTS: AtomicUsize = AtomicUsize::new(0);
        let name = format!("new-{}", PROJECTS.fetch_add(1, Ordering::Relaxed));
        Self::rust_named(engine, &name, args)
    }

    /// The same, with a name that no other test gives to a program.
    pub fn rust_named(engine: &'static str, name: &str, args: &str) -> Self {
        let mut sandbox = Self::new(engine);
        sandbox.ok(&format!("init --project-name {name} {args}"));
        sandbox.use_shared_target_folder();
        sandbox
    }

    pub fn use_shared_target_folder(&mut self) {
        let text = |text: &OsStr| text.to_str().unwrap().to_owned();
        let cargo = testkit::cargo(&self.root);
        self.env
            .extend(cargo.get_envs().filter_map(|(name, value)| Some((text(name), text(value?)))));
    }

    /// A project whose app does nothing but claim the output of [`Sandbox::set_stacks`].
    pub fn with_stacks(engine: &'static str, stacks: Value) -> Self {
        let sandbox = Self::new(engine);
        sandbox.write("cdktf.json", r#"{"app": "touch cdktf.out/.synth.lock"}"#);
        sandbox.set_stacks(stacks);
        sandbox
    }

    /// Writes configurations by stack name, as an app would. A stack's `after` lists its
    /// dependencies.
    pub fn set_stacks(&self, stacks: Value) {
        let mut entries = Map::new();
        for (name, mut config) in stacks.as_object().unwrap().clone() {
            let after = config.as_object_mut().unwrap().remove("after").unwrap_or(json!([]));
            if config["terraform"]["backend"].is_null() && config["terraform"]["cloud"].is_null() {
                config["terraform"]["backend"] = json!({"local": local_backend(&name)});
            }
            let (folder, file) = (format!("stacks/{name}"), format!("stacks/{name}/cdk.tf.json"));
            self.write(&format!("cdktf.out/{file}"), &format!("{config:#}"));
            let entry = json!({
                "name": name, "constructPath": name, "dependencies": after,
                "workingDirectory": folder, "synthesizedStackPath": file,
            });
            entries.insert(name, entry);
        }
        self.write(
            "cdktf.out/manifest.json",
            &json!({"version": "0.1.0", "stacks": entries}).to_string(),
        );
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    #[track_caller]
    pub fn read_json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} has no {old}");
        self.write(path, &text.replace(old, new));
    }

    /// Any program, in the project's folder and environment.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(&self.root)
            .env("TERRAFORM_BINARY_NAME", self.engine)
            .envs(self.env.iter().cloned());
        command
    }

    /// `cargo cdktf` with `args`, split at spaces.
    pub fn command(&self, args: &str) -> Command {
        let generating = ["convert", "get", "provider", "--providers", "--from-terraform-project"];
        if args.split(' ').any(|word| generating.contains(&word)) {
            take_turn_to_generate();
        }
        let mut command = self.program(env!("CARGO_BIN_EXE_cargo-cdktf"));
        command.arg("cdktf").args(args.split(' '));
        command
    }

    /// A command that runs in the background, with its output kept for `wait_with_output`.
    pub fn background(&self, args: &str) -> Command {
        let mut command = self.command(args);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs a command that must exit with `code`, and returns all that it printed.
    #[track_caller]
    pub fn exits(&self, code: i32, args: &str) -> String {
        let output = testkit::run(&mut self.command(args));
        let printed = testkit::printed(&output);
        assert_eq!(
            output.status.code(),
            Some(code),
            "`{args}` on {} printed:\n{printed}",
            self.engine
        );
        printed
    }

    #[track_caller]
    pub fn ok(&self, args: &str) -> String {
        self.exits(0, args)
    }

    #[track_caller]
    pub fn fails(&self, args: &str) -> String {
        self.exits(1, args)
    }

    /// The objects that a successful command prints with `--json`.
    #[track_caller]
    pub fn events(&self, args: &str) -> Vec<Value> {
        let printed = testkit::succeed(&mut self.command(&format!("{args} --json")));
        printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The plain engine, in a stack's folder.
    pub fn terraform(&self, stack: &str) -> Terraform {
        let folder = if stack == "default" {
            "cdktf.out".into()
        } else {
            format!("cdktf.out/stacks/{stack}")
        };
        Terraform::new(self.engine, self.path(&folder)).envs(self.env.clone())
    }

    /// The addresses in a stack's state.
    #[track_caller]
    pub fn resources(&self, stack: &str) -> Vec<String> {
        self.terraform(stack).run(&["state", "list"]).lines().map(str::to_owned).collect()
    }
}

pub fn local_backend(stack: &str) -> Value {
    let path = format!("../../../terraform.{stack}.tfstate");
    json!({"workspace_dir": format!("{path}.d"), "path": path})
}

/// A stack with the one resource `terraform_data.it`, and its value as the output `value`.
pub fn holding(value: &str) -> Value {
    json!({
        "resource": {"terraform_data": {"it": {"input": value}}},
        "output": {"value": {"value": "${terraform_data.it.output}"}},
    })
}

/// A stack whose one resource runs a shell command in the project's folder.
pub fn running(command: &str) -> Value {
    let provisioner = json!([{"local-exec": {"command": command, "working_dir": "../../.."}}]);
    json!({"resource": {"terraform_data": {"it": {"provisioner": provisioner}}}})
}

/// A shell command that waits for a file in the project's folder, or for the end of the test.
pub fn await_file(name: &str) -> String {
    format!("until [ -e {name} ] || [ ! -e cdktf.json ]; do sleep 0.05; done")
}

/// `stack` with one more top-level entry.
pub fn with(mut stack: Value, key: &str, value: Value) -> Value {
    stack[key] = value;
    stack
}

/// Asserts that `text` has all of `parts`, in this order.
#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest
            .split_once(part)
            .unwrap_or_else(|| panic!("`{part}` is missing or out of order in:\n{text}"))
            .1;
    }
}

#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(!text.contains(part), "`{part}` is in:\n{text}"));
}
