//! Every program under `examples/` keeps its addresses, and gives the same plan from HCL as from
//! JSON.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use cdk_project::own_providers::MIRROR;
use cdk_project::{Manifest, SourceMap, env};
use e2e::{Project, assert_formatted, assert_mentions};
use serde_json::{Value, json};
use testkit::{Terraform, repo_root, succeed};

/// Providers that reach nothing but this machine. A stack with any other is only planned, against
/// mocks.
const HARMLESS: [&str; 7] = ["archive", "local", "null", "random", "rust", "time", "tls"];

/// Stands for a value of a stack that is not deployed. Some arguments take only an ARN.
const MADE_UP: &str = "arn:aws:sqs:us-east-1:123456789012:made-up";

struct Example {
    package: PathBuf,
    program: PathBuf,
}

/// Builds the programs of the packages under `examples/` that are members of the workspace.
fn examples() -> Vec<Example> {
    let cargo = || testkit::cargo(repo_root());
    let metadata: Value = serde_json::from_str(&succeed(cargo().args([
        "metadata",
        "--no-deps",
        "--format-version=1",
    ])))
    .unwrap();
    let mut build = cargo();
    build.args(["build", "--locked", "--bins", "--message-format=json", "--features=cdk-core/hcl"]);
    let packages =
        folders(&repo_root().join("examples")).filter(|folder| folder.join("src/main.rs").exists());
    for manifest in packages.map(|package| package.join("Cargo.toml")) {
        let member = metadata["packages"]
            .as_array()
            .unwrap()
            .iter()
            .find(|member| member["manifest_path"] == json!(manifest));
        build.args([
            "--package",
            member.expect("an example is in the workspace")["name"].as_str().unwrap(),
        ]);
    }
    let example = |message: Value| {
        let package = Path::new(message["manifest_path"].as_str()?).parent()?.into();
        Some(Example { package, program: message["executable"].as_str()?.into() })
    };
    succeed(&mut build)
        .lines()
        .filter_map(|line| example(serde_json::from_str(line).ok()?))
        .collect()
}

fn folders(parent: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(parent).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir())
}

impl Example {
    fn project(&self) -> Project {
        let project = Project::default();
        testkit::copy_example(&self.package, project.root());
        project
    }

    fn command(&self, project: &Project, hcl: bool) -> Command {
        let mut command = Command::new(&self.program);
        command.env("CARGO_MANIFEST_DIR", project.root()).env(env::HCL_OUTPUT, hcl.to_string());
        // A plan does not read a function's archive, and the copy has no workspace to build one in.
        command.env(env::ASSETS, r#"{"stacks": null, "builds": false}"#);
        command
    }

    /// Where each stack's state is, and the name of everything in it.
    fn stored_names(&self) -> String {
        let project = self.project();
        succeed(&mut self.command(&project, false));
        let mut text = String::new();
        for (name, stack) in Manifest::read(&project.folder("default")).unwrap().stacks {
            let backend = &project.config(&name)["terraform"]["backend"];
            text += &format!("{name} in {}: {backend}\n", stack.working_directory);
            for origin in SourceMap::read(&project.folder(&name)).unwrap().origins() {
                if origin.address.contains('.') && !origin.address.starts_with("local.") {
                    text += &format!("  {}\n", origin.address);
                }
            }
        }
        text
    }

    fn compare_formats(&self) {
        let project = self.project();
        let synth = |hcl| succeed(&mut self.command(&project, hcl));
        synth(false);
        let mut waiting: Vec<_> =
            Manifest::read(&project.folder("default")).unwrap().stacks.into_values().collect();
        // These repeat the `dev-` stacks with other values, and each plan with a cloud's provider
        // takes seconds.
        waiting.retain(|stack| !stack.name.starts_with("prod-"));
        assert!(!waiting.is_empty());
        while let Some(next) = waiting
            .iter()
            .position(|stack| waiting.iter().all(|other| !stack.dependencies.contains(&other.name)))
        {
            let stack = waiting.remove(next);
            let folder = project.folder(&stack.name);
            let planner = Planner::new(&folder, &project.config(&stack.name));
            let from_json = planner.plan();
            assert!(
                from_json[0].as_array().is_some_and(|changes| !changes.is_empty()),
                "{from_json:#}"
            );

            synth(true);
            assert!(folder.join("cdk.tf").exists() && !folder.join("cdk.tf.json").exists());
            assert_formatted(&project.folder("default"));
            let from_hcl = planner.plan();
            synth(false);
            assert!(!folder.join("cdk.tf").exists());

            // A mock makes up what a data source returns anew in each run.
            let again = if from_hcl == from_json { from_json.clone() } else { planner.plan() };
            let place = format!("{} {}", self.package.display(), stack.name);
            assert_eq!(
                steady(&from_hcl, &from_json, &again),
                steady(&from_json, &from_json, &again),
                "{place}"
            );
            if !planner.is_mocked
                && waiting.iter().any(|other| other.dependencies.contains(&stack.name))
            {
                planner.terraform.apply();
            }
        }
    }
}

/// `plan` without the strings in which two plans of one configuration differ.
fn steady(plan: &Value, first: &Value, second: &Value) -> Value {
    match plan {
        Value::Object(entries) => entries
            .iter()
            .map(|(key, value)| (key.clone(), steady(value, &first[key], &second[key])))
            .collect(),
        Value::Array(items) => {
            (0..items.len()).map(|at| steady(&items[at], &first[at], &second[at])).collect()
        }
        Value::String(_) if first != second => "(made up)".into(),
        _ => plan.clone(),
    }
}

/// A value for a required variable of this type.
fn sample(constraint: &Value) -> &'static str {
    match constraint.as_str().unwrap_or_default().split('(').next() {
        Some("list" | "set") => r#"["1"]"#,
        Some("map" | "object") => "{}",
        _ => "1",
    }
}

struct Planner {
    terraform: Terraform,
    is_mocked: bool,
}

impl Planner {
    fn new(folder: &Path, config: &Value) -> Self {
        let entries = |value: &Value| value.as_object().cloned().unwrap_or_default();
        let required = entries(&config["variable"])
            .into_iter()
            .filter(|(_, body)| body.get("default").is_none());
        let terraform = Terraform::new("terraform", folder)
            .envs(required.map(|(name, body)| (format!("TF_VAR_{name}"), sample(&body["type"]))));
        let is_local = !config["terraform"]["backend"]["local"].is_null();
        // The tests' `provider_installation` hides a provider that the example itself serves.
        let own = folder.join(MIRROR).exists().then(|| format!("-plugin-dir={MIRROR}"));
        succeed(terraform.command(&["init", &format!("-backend={is_local}")]).args(own));

        // The lock file also lists the providers that only a module needs.
        let lock = fs::read_to_string(folder.join(".terraform.lock.hcl")).unwrap_or_default();
        let providers = lock.lines().filter_map(|line| {
            line.strip_prefix("provider ")?.strip_suffix("\" {")?.rsplit('/').next()
        });
        let named = entries(&config["terraform"]["required_providers"]);
        let providers = BTreeSet::from_iter(providers.chain(named.keys().map(String::as_str)));
        let mut mocks = String::new();
        for name in providers.into_iter().filter(|name| !HARMLESS.contains(name)) {
            mocks += &format!("mock_provider \"{name}\" {{}}\n");
            for alias in config["provider"][name]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|block| block.get("alias"))
            {
                mocks += &format!("mock_provider \"{name}\" {{ alias = {alias} }}\n");
            }
        }
        // Nothing is deployed to a remote backend, so each output that is read from one is made up.
        let text = config["locals"].to_string();
        let names = text.split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter));
        let outputs = names.filter(|name| name.starts_with("cross-stack-output-"));
        let outputs =
            Vec::from_iter(outputs.map(|name| format!("{name} = \"{MADE_UP}\""))).join(", ");
        let mut stand_in = |kind: &str, name: &str, values: &str| {
            mocks += &format!(
                "override_data {{\n  target = data.{kind}.{name}\n  values = {{ {values} }}\n}}\n"
            );
        };
        for (name, body) in entries(&config["data"]["terraform_remote_state"]) {
            if body["backend"] != "local" {
                stand_in("terraform_remote_state", &name, &format!("outputs = {{ {outputs} }}"));
            }
        }
        // The provider refuses a policy that is not JSON, as a mock's would be.
        for name in entries(&config["data"]["aws_iam_policy_document"]).keys() {
            stand_in("aws_iam_policy_document", name, "json = \"{}\"");
        }
        let is_mocked = !mocks.is_empty() || !is_local;
        if is_mocked {
            fs::write(
                folder.join("plan.tftest.hcl"),
                mocks + "run \"plan\" {\n  command = plan\n}\n",
            )
            .unwrap();
        }
        Self { terraform, is_mocked }
    }

    fn plan(&self) -> Value {
        let mut plan = if self.is_mocked {
            let printed = self.terraform.run(&["test", "-json", "-verbose"]);
            let line = printed
                .lines()
                .find(|line| line.contains("\"test_plan\":"))
                .expect("the test has a plan");
            serde_json::from_str::<Value>(line).unwrap()["test_plan"].take()
        } else {
            self.terraform.plan()
        };
        json!([plan["resource_changes"].take(), plan["output_changes"].take()])
    }
}

static EXAMPLES: LazyLock<Vec<Example>> = LazyLock::new(examples);

#[test]
fn every_example_plans_the_same_from_hcl() {
    EXAMPLES.iter().for_each(Example::compare_formats);
}

#[test]
fn context_comes_from_the_environment() {
    let library =
        EXAMPLES.iter().find(|example| example.package.ends_with("construct-library")).unwrap();
    let project = library.project();
    succeed(
        library.command(&project, false).env(env::CONTEXT_JSON, r#"{ "environment": "staging" }"#),
    );
    assert_mentions(
        &project.read("cdktf.out/cdk.tf.json"),
        &["\"Environment\": \"staging\"", "\"name\": \"emails\""],
    );
    let error = testkit::fail(library.command(&project, false).env(env::CONTEXT_JSON, "[]"));
    assert_mentions(&error, &[env::CONTEXT_JSON, "JSON object"]);
}

/// Users' states depend on these names. If this fails and no example was edited, mend the library,
/// not the file.
#[test]
fn logical_ids_state_paths_and_cross_stack_names_are_frozen() {
    let mut unrecorded = Vec::new();
    for example in EXAMPLES.iter() {
        let name = example.package.file_name().unwrap();
        let file = repo_root().join("e2e/tests/data/frozen").join(name).with_extension("txt");
        let names = example.stored_names();
        match fs::read_to_string(&file) {
            Ok(frozen) => assert_eq!(names, frozen.replace("\r\n", "\n"), "{}", file.display()),
            Err(_) => {
                cdk_project::files::write_if_changed(&file, names.as_bytes()).unwrap();
                unrecorded.push(file);
            }
        }
    }
    assert!(unrecorded.is_empty(), "these records are new; commit them: {unrecorded:?}");
}
