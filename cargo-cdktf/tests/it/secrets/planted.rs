//! Secrets of each origin and type, under every command.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::sandbox::*;
use crate::terminal::mode;
use crate::workflow::main_rs;

/// Every planted text has this in it.
const MARK: &str = "pLaNt3d";
const NUMBER: &str = "73519046";

/// `STEP` stands for an edit. Synthesis cannot see through `Expr::raw`, so it marks no such copy.
const PROGRAM: &str = r#"
let step = std::env::var("STEP").unwrap_or_default();
let (base, web) = (app.stack("base"), app.stack("web"));
random::Provider::builder().add_to(&base);
local::Provider::builder().add_to(&web);
let text = Variable::<String>::builder().sensitive(true).add_to(&base, "text");
let number = Variable::<u64>::builder().sensitive(true).add_to(&base, "number");
let list = Variable::<List<String>>::builder().sensitive(true).add_to(&base, "list");
let map = Variable::<Map<String>>::builder().sensitive(true).add_to(&base, "map");
let literal = fns::sensitive(concat!("pLa", "Nt3d-literal"));
let made = random::Password::builder().length(20).special(false)
    .keepers(map! { "step" => &*step })
    .add_to(&base, "made");
let module = cdk_core::untyped::module("./vault")
    .set_argument("text", &text)
    .add_to(&base, "vault");
TerraformData::builder()
    .input(object!({
        "text": &text, "number": number, "list": list, "map": map, "literal": &literal,
        "made": made.result(), "module": module.attr("key"), "step": &*step,
    }))
    .add_to(&base, "all");
let copy = Expr::raw("jsonencode(terraform_data.all.output)").cast::<String>();
TerraformData::builder()
    .triggers_replace(&copy)
    .provisioner(|_| {
        LocalExec::command("echo \"$ALL\"; env | grep ^TF_VAR").environment(map! { "ALL" => &copy })
    })
    .add_to(&base, "log");
base.output("copy", &copy);
base.output("marked", made.result());
base.output("from_module", module.attr("copy"));
let relay = base.local("relay", &copy);
let used = TerraformData::builder().input(&relay).triggers_replace(made.result())
    .add_to(&web, "used");
web.output("again", used.output());
if step == "plan fails" {
    local::data::File::builder()
        .filename(template!("{}-{}", made.result(), fns::sensitive("pLaNt3d-near")))
        .add_to(&web, "missing");
}
if step == "apply fails" {
    TerraformData::builder()
        .provisioner(|_| LocalExec::command(template!("echo '{copy}'; exit 1")))
        .add_to(&base, "failing");
}
if step == "invalid" {
    local::File::builder().filename("a").content("a")
        .file_permission(fns::sensitive("pLaNt3d-mode"))
        .add_to(&web, "invalid");
}
"#;

const MODULE: &str = r#"
variable "text" {}
resource "terraform_data" "copy" { input = var.text }
output "copy" { value = terraform_data.copy.output }
output "key" {
  value     = sensitive(join("", ["pLa", "Nt3d-module"]))
  sensitive = true
}
"#;

struct Trial {
    sandbox: Sandbox,
    /// Each command, and what it printed.
    printed: Vec<(String, String)>,
    secrets: Vec<String>,
}

impl Trial {
    fn edit(&mut self, step: &str) {
        self.sandbox.env.push(("STEP".into(), step.into()));
        self.run(0, "synth");
    }

    #[track_caller]
    fn run(&mut self, code: i32, args: &str) -> &str {
        self.printed.push((args.into(), self.sandbox.exits(code, args)));
        if let Ok(text) = fs::read(self.sandbox.path("terraform.base.tfstate")) {
            let state: Value = serde_json::from_slice(&text).unwrap();
            self.secrets.extend(state["outputs"]["marked"]["value"].as_str().map(Into::into));
        }
        &self.printed.last().unwrap().1
    }

    /// Runs a command on the output folder as it is, without and with `--json`.
    #[track_caller]
    fn run_both(&mut self, code: i32, args: &str) -> &str {
        self.run(code, &format!("{args} --skip-synth --json"));
        self.run(code, &format!("{args} --skip-synth"))
    }

    /// Lets `watch` make its first run, and stops it.
    fn watch_once(&mut self) {
        let log = tempfile::NamedTempFile::new().unwrap();
        let mut command = self.sandbox.background("watch *");
        command
            .stdout(log.as_file().try_clone().unwrap())
            .stderr(log.as_file().try_clone().unwrap());
        let mut watch = testkit::spawn(&mut command);
        let printed = testkit::wait_until("it watches", || {
            fs::read_to_string(&log).ok().filter(|text| text.contains("Watching"))
        });
        watch.kill().and_then(|()| watch.wait()).unwrap();
        self.printed.push(("watch".into(), printed));
    }

    #[track_caller]
    fn assert_clean(&self, place: &str, text: &str) {
        for secret in &self.secrets {
            assert!(!text.contains(secret), "{secret} is in {place}:\n{text}");
        }
    }

    /// Searches each file below `folder` that others can read.
    fn search_files(&self, folder: &Path) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let is_the_program = path.ends_with("src/main.rs");
            if path.is_symlink() || is_the_program || path.ends_with(".git") {
                continue;
            }
            if path.is_dir() && mode(&path) & 0o011 != 0 {
                self.search_files(&path);
            } else if path.is_file() && mode(&path) & 0o044 != 0 {
                let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
                self.assert_clean(&path.to_string_lossy(), &text);
            }
        }
    }

    fn search_everything(&self) {
        self.printed.iter().for_each(|(args, text)| self.assert_clean(args, text));
        self.search_files(&self.sandbox.root);
        let git = |args: &[&str]| testkit::succeed(testkit::git(&self.sandbox.root).args(args));
        git(&["init", "-q"]);
        git(&["add", "-A"]);
        let staged = git(&["diff", "--cached", "--text", "--", ".", ":!src/main.rs"]);
        assert_has(&staged, &["b/review.json"]);
        self.assert_clean("what git stages", &staged);
    }
}

#[test]
fn no_planted_secret_is_printed_or_left_where_others_can_read_it() {
    let mut sandbox = Sandbox::rust("terraform", "--providers local random");
    sandbox.write("src/main.rs", &main_rs(PROGRAM));
    sandbox.write("vault/main.tf", MODULE);
    for (name, value) in [
        ("text", format!("{MARK} \"text\" <&>")),
        ("number", NUMBER.into()),
        ("list", format!("[\"{MARK}-item\"]")),
        ("map", format!("{{ key = \"{MARK}-field\" }}")),
    ] {
        sandbox.env.push((format!("TF_VAR_{name}"), value));
    }
    let mut trial =
        Trial { sandbox, printed: Vec::new(), secrets: vec![MARK.into(), NUMBER.into()] };

    trial.edit("first");
    trial.run_both(0, "list");
    trial.run(0, "graph --resources --skip-synth");
    trial.run(0, "debug");
    trial.run(0, "debug --json");
    for args in ["get --check", "provider list", "provider list --json", "completion bash"] {
        trial.run(0, args);
    }
    trial.run(0, "diff * --skip-synth --save-plan review.json");
    let deployed = trial.run(0, "deploy --skip-synth --plan review.json --outputs-file a.json");
    assert_has(deployed, &["again = (sensitive)", "base/log: (sensitive)", "TF_VAR_map="]);
    trial.run_both(0, "output * --outputs-file b.json");
    trial.run_both(0, "state list");
    assert_has(trial.run_both(0, "state show base"), &["output.number = (sensitive)"]);
    assert_has(trial.run_both(0, "state show web/used"), &["output = (sensitive)"]);
    trial.run(1, &format!("import random_password {MARK}-imported --stack base --skip-synth"));
    trial.run(1, "state restore base --skip-synth");
    trial.run(1, "state forget base --skip-synth");
    trial.run(1, "unlock base 0 --skip-synth");
    // What `exec` prints is the engine's own, but the backup that this leaves must be private.
    trial.run(0, "exec base --skip-synth -- state rm terraform_data.log");

    trial.edit("second");
    trial.run(0, "diff * --skip-synth --format markdown");
    trial.watch_once();
    trial.run(0, "diff * --skip-synth --json --save-plan review.json");
    trial.run(0, "deploy * --skip-synth --auto-approve --json");
    trial.search_everything();

    trial.edit("invalid");
    assert_has(trial.run_both(1, "validate web"), &["src/main.rs"]);
    trial.edit("plan fails");
    assert_has(trial.run_both(1, "diff web"), &["(sensitive)-(sensitive)"]);
    trial.edit("apply fails");
    assert_has(trial.run_both(1, "deploy base --auto-approve"), &["Error running command"]);
    trial.search_everything();

    trial.run(0, "destroy web --skip-synth --auto-approve");
    trial.run(0, "destroy base --skip-synth --auto-approve --json");
    trial.search_everything();
}
