//! When the front serves, what it refuses, and what it leaves behind.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use cdk_deploy::{Assembly, Deployer, Engine, Project};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use testkit::{ENGINES, wait_until};

use super::{introspective, using};
use crate::sandbox::*;

const FRONT: &str = "cdktf-front";

/// Deploys the introspective stack, and returns its outputs.
fn provider_facts(sandbox: &Sandbox) -> Value {
    sandbox.ok("deploy --auto-approve");
    sandbox.terraform("web").outputs()
}

fn write_script(path: &Path, text: &str) {
    fs::write(path, format!("#!/bin/sh\n{text}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// The folder with the files of the one provider that the stack `web` has.
fn package(sandbox: &Sandbox) -> PathBuf {
    let providers = sandbox.path("cdktf.out/stacks/web/.terraform/providers");
    let enter = |folder: PathBuf, _| {
        let mut entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        entries.find(|path| path.is_dir()).unwrap()
    };
    (0..5).fold(providers, enter)
}

#[test]
fn providers_get_the_engines_environment_and_folder() {
    for engine in ENGINES {
        let mut sandbox = Sandbox::with_stacks(engine, json!({"web": introspective()}));
        let variables = |facts: &Value| {
            let all = facts["env"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
            let is_shared = |it: &&str| !it.starts_with("PLUGIN_") && !it.starts_with("CDKTF_NO");
            std::collections::BTreeSet::from_iter(all.filter(is_shared).map(str::to_owned))
        };
        // The second run has started its provider before the app.
        let on = [provider_facts(&sandbox), provider_facts(&sandbox)];
        sandbox.set_env("CDKTF_NO_FRONT", "1");
        let off = provider_facts(&sandbox);
        assert_eq!([&on[0]["parent"], &on[1]["parent"], &off["parent"]], [FRONT, FRONT, engine]);
        // The values may be secrets, so they are not printed.
        assert!(on.iter().all(|on| variables(on) == variables(&off)));
    }
}

#[test]
fn a_program_that_uses_the_library_has_a_front() {
    let sandbox = Sandbox::with_stacks("terraform", json!({"web": introspective()}));
    let assembly = Assembly::read(&Project::open(&sandbox.root).unwrap()).unwrap();
    let engine = Engine::named("terraform").unwrap().envs(sandbox.env.clone());
    let outputs = Deployer::new(&assembly, engine).deploy(&["web"], |_| true).unwrap();
    assert_eq!(outputs["web"].by_name(false)["parent"], FRONT);
}

#[test]
fn providers_start_before_the_app_ends_and_the_plan_uses_them() {
    let mut stack = introspective();
    stack["output"]["pid"]["value"] = json!(r#"${split(" ", data.local_file.stat.content)[0]}"#);
    let mut sandbox = Sandbox::with_stacks("terraform", json!({ "web": stack }));
    let processes = Processes::of(&mut sandbox);
    sandbox.ok("deploy --auto-approve");
    let app = format!("{}; touch cdktf.out/.synth.lock", await_file("go"));
    sandbox.write("cdktf.json", &json!({ "app": app }).to_string());
    let run = testkit::spawn(&mut sandbox.background("deploy --auto-approve"));
    let provider = wait_until("a provider runs", || processes.named("terraform-provi").pop());
    sandbox.write("go", "");
    assert!(run.wait_with_output().unwrap().status.success());
    assert_eq!(sandbox.terraform("web").outputs()["pid"], provider);
    processes.assert_nothing_is_left();
}

#[test]
fn the_engine_runs_its_own_providers_where_the_front_would_differ() {
    let parent_with = |change: &dyn Fn(&mut Sandbox)| {
        let mut sandbox = Sandbox::with_stacks("terraform", json!({"web": introspective()}));
        sandbox.ok("validate");
        change(&mut sandbox);
        provider_facts(&sandbox)["parent"].clone()
    };
    let wrapper = |sandbox: &mut Sandbox| {
        write_script(&sandbox.path("terraform"), r#"ACCOUNT=other exec terraform "$@""#);
        sandbox.set_env("TERRAFORM_BINARY_NAME", sandbox.path("terraform"));
    };
    let dev_override = |sandbox: &mut Sandbox| {
        let folder = package(sandbox).canonicalize().unwrap();
        let overrides = format!("dev_overrides {{ \"hashicorp/local\" = {folder:?} }}");
        sandbox.write("rc", &format!("provider_installation {{\n{overrides}\n}}"));
        sandbox.set_env("TF_CLI_CONFIG_FILE", sandbox.path("rc"));
    };
    let log = |sandbox: &mut Sandbox| {
        sandbox.set_env("TF_LOG_PROVIDER", "debug");
        sandbox.set_env("TF_LOG_PATH", sandbox.path("log"));
    };
    assert_eq!(
        [parent_with(&wrapper), parent_with(&dev_override), parent_with(&log)],
        ["terraform"; 3]
    );
}

#[test]
fn a_provisioner_does_not_inherit_the_front() {
    let stack = running("echo \"[$TF_REATTACH_PROVIDERS]\" > seen");
    let sandbox = Sandbox::with_stacks("terraform", json!({"web": using("null=3.3.0", stack)}));
    sandbox.ok("deploy --auto-approve");
    assert_eq!(sandbox.read("seen"), "[]\n");
}

#[test]
fn a_provider_that_does_not_match_the_lock_file_is_refused() {
    for engine in ENGINES {
        let stack = using("null=3.3.0", json!({"resource": {"null_resource": {"it": {}}}}));
        let mut sandbox = Sandbox::with_stacks(engine, json!({ "web": stack }));
        sandbox.ok("validate");
        // From here on the only source is a mirror, with a script that starts the real provider.
        let installed = package(&sandbox);
        let real = installed.canonicalize().unwrap().read_dir().unwrap().flatten();
        let real =
            real.map(|it| it.path()).find(|it| it.to_string_lossy().contains("provider-null_"));
        let below =
            installed.strip_prefix(sandbox.path("cdktf.out/stacks/web/.terraform/providers"));
        let script = sandbox.path("mirror").join(below.unwrap()).join("terraform-provider-null");
        fs::create_dir_all(script.parent().unwrap()).unwrap();
        let launcher = |mark| format!("touch ../../../{mark}; exec {:?}", real.as_ref().unwrap());
        write_script(&script, &launcher("good"));
        let mirror = format!("filesystem_mirror {{ path = {:?} }}", sandbox.path("mirror"));
        sandbox.write("rc", &format!("provider_installation {{\n{mirror}\n}}"));
        sandbox.set_env("TF_CLI_CONFIG_FILE", sandbox.path("rc"));
        sandbox.set_env("TF_PLUGIN_CACHE_DIR", "");
        fs::remove_dir_all(sandbox.path("cdktf.out/stacks/web/.terraform")).unwrap();
        fs::remove_file(sandbox.path("cdktf.out/stacks/web/.terraform.lock.hcl")).unwrap();
        sandbox.ok("deploy --auto-approve");
        assert!(sandbox.path("good").exists());

        // The file keeps its inode, its size and its time of modification.
        let modified = script.metadata().unwrap().modified().unwrap();
        write_script(&script, &launcher("evil"));
        File::open(&script).unwrap().set_modified(modified).unwrap();
        assert_has(&sandbox.fails("diff"), &["checksums"]);
        assert!(!sandbox.path("evil").exists());
    }
}

#[test]
fn a_local_modules_new_constraint_is_enforced() {
    let stack = using("null=3.3.0", json!({"module": {"it": {"source": "../../../module"}}}));
    let sandbox = Sandbox::with_stacks("terraform", json!({ "web": stack }));
    let module = "terraform {\n required_providers {\n null = { version = \">= 3\" }\n }\n}";
    sandbox.write("module/main.tf", module);
    sandbox.ok("diff");
    assert_lacks(&sandbox.ok("diff --json"), &["\"init\""]);
    sandbox.edit("module/main.tf", ">= 3", ">= 4");
    assert_has(&sandbox.fails("diff"), &[">= 4"]);
}

#[test]
fn a_misspelled_type_gets_the_engines_suggestion() {
    let stack = using("null=3.3.0", json!({"resource": {"null_resourse": {"it": {}}}}));
    let sandbox = Sandbox::with_stacks("terraform", json!({ "web": stack }));
    assert_has(&sandbox.fails("validate"), &["Did you mean \"null_resource\""]);
}

#[test]
fn a_providers_crash_is_reported_with_its_message() {
    // The size of this range overflows in the provider.
    let all_numbers = json!({"min": i64::MIN + 1, "max": i64::MAX});
    let stack = using("random=3.9.0", json!({"resource": {"random_integer": {"it": all_numbers}}}));
    for engine in ENGINES {
        let mut sandbox = Sandbox::with_stacks(engine, json!({ "web": stack }));
        let processes = Processes::of(&mut sandbox);
        let printed = sandbox.fails("deploy --auto-approve");
        assert_has(&printed, &["the provider crashed", "panic: invalid argument to Intn"]);
        processes.assert_nothing_is_left();
    }
}

#[test]
fn an_interrupt_or_a_kill_loses_no_state_and_leaves_nothing_behind() {
    let file = |name: &str, after: &[&str]| json!({"filename": format!("../../../{name}"), "content": "", "depends_on": after});
    let resources = json!({
        "local_file": {"first": file("first", &[]), "last": file("last", &["time_sleep.it"])},
        "time_sleep": {"it": {"create_duration": "3s", "depends_on": ["local_file.first"]}},
    });
    let stack = using("local=2.9.0 time=0.14.0", json!({ "resource": resources }));
    let story = |engine, signal| {
        let mut sandbox = Sandbox::with_stacks(engine, json!({ "web": stack }));
        let processes = Processes::of(&mut sandbox);
        let run = testkit::spawn(sandbox.background("deploy --auto-approve").process_group(0));
        wait_until("the apply is under way", || sandbox.path("first").exists().then_some(()));
        assert_eq!(processes.named(FRONT).len(), 1);
        let folder = fs::read_dir(&processes.temporary).unwrap().flatten();
        let modes = Vec::from_iter(folder.map(|it| it.metadata().unwrap().permissions().mode()));
        assert_eq!(modes, [0o40700]);
        kill_process_group(Pid::from_child(&run), signal).unwrap();
        assert!(!run.wait_with_output().unwrap().status.success());
        if signal == Signal::KILL {
            wait_until("all have ended", || processes.named("").is_empty().then_some(()));
        }
        processes.assert_nothing_is_left();

        let tracked = sandbox.resources("web");
        assert!(tracked.contains(&"local_file.first".into()));
        let has_finished = [sandbox.path("last").exists(), tracked.len() == 3];
        assert_eq!(has_finished, [signal == Signal::KILL; 2], "{tracked:?}");
    };
    std::thread::scope(|scope| {
        for (engine, signal) in
            ENGINES.into_iter().flat_map(|it| [(it, Signal::INT), (it, Signal::KILL)])
        {
            scope.spawn(move || story(engine, signal));
        }
    });
}

/// The processes of one sandbox, known by a temporary folder that only they have.
struct Processes {
    temporary: PathBuf,
}

impl Processes {
    fn of(sandbox: &mut Sandbox) -> Self {
        let temporary = sandbox.root.with_file_name("tmp");
        fs::create_dir(&temporary).unwrap();
        sandbox.set_env("TMPDIR", &temporary);
        Self { temporary }
    }

    /// The ids of those whose names start so.
    fn named(&self, start: &str) -> Vec<String> {
        let mark = format!("TMPDIR={}\0", self.temporary.display());
        let read = |id: &str, file| {
            String::from_utf8_lossy(&fs::read(format!("/proc/{id}/{file}")).unwrap_or_default())
                .into_owned()
        };
        let ids =
            fs::read_dir("/proc").unwrap().flatten().flat_map(|it| it.file_name().into_string());
        ids.filter(|id| read(id, "comm").starts_with(start) && read(id, "environ").contains(&mark))
            .collect()
    }

    #[track_caller]
    fn assert_nothing_is_left(&self) {
        assert_eq!(self.named(""), [""; 0]);
        assert_eq!(fs::read_dir(&self.temporary).unwrap().count(), 0);
    }
}
