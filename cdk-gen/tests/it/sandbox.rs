//! A user's project in a scratch folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cdk_engine::Engine;
use cdk_gen::Get;
use cdk_gen::model::Provider;
use cdk_project::Project;
use serde_json::{Value, json};
use tempfile::TempDir;
use testkit::repo_root;

pub struct Sandbox {
    pub root: PathBuf,
    folder: TempDir,
}

impl Sandbox {
    /// A package that depends on this repository's `cdk-core`, and asks for `providers`.
    pub fn new(providers: Value) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self::start(folder.path().canonicalize().unwrap().join("project"), folder, providers)
    }

    /// Like [`Sandbox::new`], but in the target folder, so that Cargo need not build unchanged
    /// bindings again.
    pub fn lasting(name: &str, providers: Value) -> Self {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        let _ =
            (fs::remove_file(root.join("Cargo.lock")), fs::remove_dir_all(root.join("cdktf.out")));
        Self::start(root, tempfile::tempdir().unwrap(), providers)
    }

    fn start(root: PathBuf, folder: TempDir, providers: Value) -> Self {
        let sandbox = Self { root, folder };
        let core = json!(repo_root().join("cdk-core"));
        let package = "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2024\"\n";
        sandbox.write(
            "Cargo.toml",
            &format!("[workspace]\n\n{package}\n[dependencies]\ncdk-core = {{ path = {core} }}\n"),
        );
        sandbox.ask_for(providers);
        sandbox
    }

    /// A project whose one provider, `acme`, comes from a saved schema with these resource blocks.
    pub fn with_resources(resources: Value) -> Self {
        let sandbox = Self::new(json!([{ "source": "acme/acme", "schema": "schema.json" }]));
        sandbox.write("schema.json", &schema_of(resources).to_string());
        sandbox
    }

    pub fn ask_for(&self, providers: Value) {
        self.write("cdktf.json", &json!({ "terraformProviders": providers }).to_string());
    }

    /// Makes the package a program called `name`, whose `main` runs `body` with `app` and its
    /// default `stack`.
    pub fn set_program(&self, name: &str, body: &str) {
        self.write("Cargo.toml", &self.read("Cargo.toml").replace("\"app\"", &format!("{name:?}")));
        let start = "let app = App::new()?;\nlet stack = app.default_stack();";
        let main =
            format!("fn main() -> cdk_core::Result<()> {{\n{start}\n{body}\napp.synth()\n}}\n");
        self.write(
            "src/main.rs",
            &format!("#![allow(deprecated)]\nuse cdk_core::prelude::*;\n{main}"),
        );
    }

    /// Runs Cargo, which must neither fail nor warn. Returns what it printed.
    #[track_caller]
    pub fn cargo(&self, args: &[&str]) -> String {
        let output = testkit::run(testkit::cargo(&self.root).args(args));
        let printed = testkit::printed(&output);
        let before_the_program = printed.split("     Running `").next().unwrap();
        assert!(
            output.status.success() && !before_the_program.contains("warning"),
            "cargo {args:?}:\n{printed}"
        );
        printed
    }

    /// Runs clippy and rustdoc on generated crates.
    #[track_caller]
    pub fn lint(&self, packages: &[&str]) {
        let selection = Vec::from_iter(packages.iter().flat_map(|package| ["--package", package]));
        self.cargo(&[&["clippy"], &selection[..]].concat());
        self.cargo(&[&["doc", "--no-deps"], &selection[..]].concat());
    }

    /// The model of the provider called `name`.
    pub fn model(&self, name: &str) -> Provider {
        let config = Project::open(&self.root).unwrap().config;
        let request = config.provider(name).unwrap();
        Provider::new(request, &self.get().schemas.load(request, None).unwrap()).unwrap()
    }

    /// A path beside the project.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// The generator, with the schema cache that all tests share.
    pub fn get(&self) -> Get {
        Get::new(&Project::open(&self.root).unwrap())
    }

    /// The generator, with a cache of its own and an engine whose starts [`Sandbox::engine_ran`]
    /// notices.
    pub fn watched_get(&self, engine: &str) -> Get {
        let mut get = self.get();
        get.schemas.cache = self.outside("cache");
        let log = [("TF_LOG", "info".into()), ("TF_LOG_PATH", self.outside("engine.log"))];
        get.schemas.engine = Some(Engine::named(engine).unwrap().envs(log));
        get
    }

    /// Whether the engine has started since the last call.
    pub fn engine_ran(&self) -> bool {
        fs::remove_file(self.outside("engine.log")).is_ok()
    }

    /// The content and time of every file in the project.
    pub fn files(&self) -> BTreeMap<PathBuf, (String, SystemTime)> {
        fn visit(path: &Path, files: &mut BTreeMap<PathBuf, (String, SystemTime)>) {
            if path.is_dir() {
                fs::read_dir(path).unwrap().for_each(|entry| visit(&entry.unwrap().path(), files));
            } else {
                let modified = path.metadata().unwrap().modified().unwrap();
                files.insert(path.to_owned(), (fs::read_to_string(path).unwrap(), modified));
            }
        }
        let mut files = BTreeMap::new();
        visit(&self.root, &mut files);
        files
    }

    /// Asserts that `attempt` fails with a message that has `expected`, and touches no file.
    #[track_caller]
    pub fn assert_refused<T: std::fmt::Debug>(
        &self,
        expected: &str,
        attempt: impl FnOnce() -> cdk_gen::Result<T>,
    ) {
        let before = self.files();
        let message = attempt().unwrap_err().to_string();
        assert!(message.contains(expected), "no {expected:?} in: {message}");
        assert!(self.files() == before, "files changed, though: {message}");
    }
}

/// The output of `providers schema -json` for `acme/acme`, given the block of each resource.
pub fn schema_of(resources: Value) -> Value {
    let wrap = |(name, block): (&String, &Value)| (name.clone(), json!({ "block": block }));
    saved_schema(
        "acme/acme",
        json!({ "resource_schemas": Value::from_iter(resources.as_object().unwrap().iter().map(wrap)) }),
    )
}

pub fn saved_schema(source: &str, provider: Value) -> Value {
    json!({ "format_version": "1.0", "provider_schemas": {
        format!("registry.terraform.io/{source}"): provider } })
}
