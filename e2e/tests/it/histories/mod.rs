//! Random histories of a project with three linked stacks, judged by the files that they leave.
//!
//! After each deploy, every file is in exactly one state, none that the program still wants was
//! deleted, and none was deleted while in use. Or else the deploy was refused with nothing changed,
//! and following its advice succeeds. `HISTORIES=0..500` runs those seeds in place of the usual
//! few.

mod program;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use cdk_core::App;
use cdk_deploy::{Action, Assembly, Deployer, Engine, Error, Event, Project, Stage};
use serde_json::Value;
use testkit::{ENGINES, Postgres, git, succeed};

use self::program::{Dice, Places, Program};

/// All but the first few were chosen for a rare turn, such as a file that moves to a renamed stack
/// or a reference that is turned round.
const USUAL_SEEDS: &[u64] = &[0, 1, 2, 19, 26, 58, 154, 251, 806];

#[test]
fn no_history_loses_duplicates_or_strands_a_file() {
    let range = |text: String| {
        let (first, end) = text.split_once("..").expect("a range such as 0..500");
        Vec::from_iter(first.parse::<u64>().unwrap()..end.parse().unwrap())
    };
    let seeds = std::env::var("HISTORIES").map_or(USUAL_SEEDS.into(), range);
    let postgres = Postgres::start();
    let run =
        |seed| std::panic::catch_unwind(|| History::run(seed, &postgres)).is_err().then_some(seed);
    let failed = Vec::from_iter(seeds.into_iter().filter_map(run));
    assert_eq!(failed, [0_u64; 0]);
}

struct History<'a> {
    /// It holds the files, the shared states and every checkout.
    world: PathBuf,
    checkouts: Vec<PathBuf>,
    postgres: &'a Postgres,
    schema_prefix: String,
    engine: &'static str,
    program: Program,
    /// What has happened so far, for the message of a failure.
    story: Vec<String>,
    refusals: usize,
}

/// Each file's time, and the states that track each file.
type Snapshot = (BTreeMap<String, SystemTime>, BTreeMap<String, Vec<String>>);

impl<'a> History<'a> {
    fn run(seed: u64, postgres: &'a Postgres) {
        let (folder, mut dice) = (tempfile::tempdir().unwrap(), Dice(seed));
        let world = folder.path().canonicalize().unwrap();
        let root = world.join("checkout0");
        for path in [&root, &world.join("objects"), &world.join("states")] {
            fs::create_dir(path).unwrap();
        }
        fs::write(root.join("cdktf.json"), "{}").unwrap();
        fs::write(root.join(".gitignore"), "*.tfstate\n*.tfstate.*\ncdktf.out\n").unwrap();
        succeed(git(&root).args(["init", "-q"]));
        let (program, engine) = (Program::start(&mut dice), ENGINES[seed as usize % 2]);
        let story = vec![format!("seed {seed} on {engine}: {program:?}")];
        let schema_prefix = format!("seed{seed}");
        let mut history = Self {
            world,
            checkouts: vec![root],
            postgres,
            schema_prefix,
            engine,
            program,
            story,
            refusals: 0,
        };

        history.insist("deploy *", 0);
        for round in 0..2 {
            for _ in 0..=dice.below(4) {
                let edit = history.program.edit(&mut dice);
                history.story.push(edit);
            }
            match dice.below(4) {
                0 => history.clone_afresh(),
                1 => history.delete_output_folder(),
                _ => {}
            }
            let one = history.program.stacks[dice.below(history.program.stacks.len())].name.clone();
            history.insist(
                &format!(
                    "deploy {}",
                    if (round == 0 || seed % 4 == 3) && dice.below(2) == 0 { &one } else { "*" }
                ),
                0,
            );
        }
        println!("seed {seed} passed, after {} refusals", history.refusals);
    }

    fn root(&self) -> &Path {
        self.checkouts.last().unwrap()
    }

    fn synthesize(&self) {
        let app = App::in_project(self.root()).unwrap();
        let (postgres, schema_prefix) = (&self.postgres.connection_string(), &self.schema_prefix);
        self.program.define(&app, &Places { world: &self.world, postgres, schema_prefix });
        app.synth().unwrap_or_else(|error| self.fail(error));
    }

    fn clone_afresh(&mut self) {
        self.story.push("clone afresh".into());
        succeed(git(self.root()).args(["add", "-A"]));
        succeed(git(self.root()).args(["commit", "-q", "--allow-empty", "-m", "Edit"]));
        let clone = self.world.join(format!("checkout{}", self.checkouts.len()));
        succeed(git(self.root()).args(["clone", "-q", "."]).arg(&clone));
        self.checkouts.push(clone);
    }

    fn delete_output_folder(&mut self) {
        self.story.push("delete cdktf.out".into());
        fs::remove_dir_all(self.root().join("cdktf.out")).unwrap();
    }

    /// Runs `command` until it succeeds, and follows the advice of each refusal.
    fn insist(&mut self, command: &str, depth: usize) {
        for _ in 0..12 {
            let Err(refusal) = self.attempt(command) else { return };
            self.refusals += 1;
            let commands = refusal
                .split('`')
                .skip(1)
                .step_by(2)
                .filter_map(|text| text.strip_prefix("cargo cdktf "));
            let advised = commands.into_iter().next().filter(|_| depth < 5);
            if self.add_advised_lines(&refusal) {
                continue;
            }
            match advised {
                _ if refusal.contains("is missing or empty")
                    || refusal.contains("its file is not in this folder") =>
                {
                    self.bring_local_states()
                }
                // This advice takes the command's place.
                Some(wider) if wider.starts_with("deploy") && command.starts_with("deploy") => {
                    return self.insist(wider, depth + 1);
                }
                Some(first) => self.insist(first, depth + 1),
                None => self.fail("the refusal gives no way to go on"),
            }
        }
        self.fail("following the advice leads nowhere")
    }

    /// Adds the lines of Rust that keep a state or a resource. Says whether there were any.
    fn add_advised_lines(&mut self, refusal: &str) -> bool {
        let mut has_added = false;
        for line in refusal.lines() {
            let texts = Vec::from_iter(line.split('"').skip(1).step_by(2));
            match texts[..] {
                [stack] if line.contains(".migrate_state()") => {
                    self.program.stack_mut(stack).migrates = true
                }
                [stack, former] if line.contains("app.stack(") && line.contains(".moved_from(") => {
                    self.program.stack_mut(stack).former_names.push(former.into());
                }
                [path, ref former @ ..] if line.contains("app.at(") => {
                    let (stack, id) = path.split_once('/').unwrap();
                    let data = self
                        .program
                        .stack_mut(stack)
                        .data
                        .iter_mut()
                        .find(|data| data.id == id)
                        .unwrap();
                    data.formers.push((
                        former.get(1).map(|_| former[0].into()),
                        former[former.len() - 1].into(),
                    ));
                }
                _ => continue,
            }
            has_added = true;
        }
        has_added
    }

    fn bring_local_states(&mut self) {
        self.story.push("bring the local states".into());
        for file in self.checkouts.iter().rev().skip(1).flat_map(|checkout| state_files(checkout)) {
            let target = self.root().join(file.file_name().unwrap());
            if !target.exists() {
                fs::rename(file, target).unwrap();
            }
        }
    }

    /// Runs `command` once, and checks what it did. The error is the text of a refusal.
    fn attempt(&mut self, command: &str) -> Result<(), String> {
        self.story.push(format!("$ {command}"));
        self.synthesize();
        let (before, deleted_in_use) = (self.snapshot(), Mutex::new(Vec::new()));
        let assembly = Assembly::read(&Project::open(self.root()).unwrap()).unwrap();
        let deleting = Mutex::new(BTreeMap::new());
        let deployer = Deployer::new(&assembly, Engine::named(self.engine).unwrap()).on_event(
            |stack, event| match event {
                Event::Planned(plan) => {
                    for change in
                        plan.changes.iter().filter(|change| change.action.is_destructive())
                    {
                        let name =
                            change.attributes.iter().find(|attribute| attribute.path == "filename");
                        let name = serde_json::json!(name.map(|name| &name.before))["known"]
                            .as_str()
                            .map(file_name);
                        deleting
                            .lock()
                            .unwrap()
                            .insert((stack.name.clone(), change.address.clone()), name);
                    }
                }
                Event::Resource {
                    address, action: Action::Delete, stage: Stage::Started, ..
                } => {
                    let name = deleting
                        .lock()
                        .unwrap()
                        .get(&(stack.name.clone(), address.to_owned()))
                        .cloned()
                        .flatten();
                    deleted_in_use
                        .lock()
                        .unwrap()
                        .extend(name.filter(|name| self.used_files().contains(name)));
                }
                _ => {}
            },
        );
        let (verb, stacks) = command.split_once(' ').unwrap();
        let stacks = Vec::from_iter(stacks.split(' '));
        let result = match verb {
            "deploy" => deployer.deploy(&stacks, |_| true).map(drop),
            "destroy" => deployer.destroy(&stacks, |_| true).map(drop),
            _ => self.fail("the advice is not one that keeps the files"),
        };
        drop(deployer);
        self.story.extend(result.as_ref().err().map(ToString::to_string));

        let after = self.snapshot();
        match result {
            Ok(()) => {}
            Err(error @ (Error::Refused(_) | Error::AtRisk(_))) if after == before => {
                return Err(error.to_string());
            }
            Err(_) => self.fail("it failed, or it was refused after it had changed something"),
        }
        let (files, owners) = &after;
        self.check(
            files.keys().eq(owners.keys()) && owners.values().all(|states| states.len() == 1),
            "a file is not in exactly one state",
        );
        let deleted_in_use = deleted_in_use.into_inner().unwrap();
        self.check(
            deleted_in_use.is_empty()
                && self.used_files().iter().all(|name| files.contains_key(name)),
            "a file was deleted while in use",
        );
        for stack in &self.program.stacks {
            let is_deployed =
                verb == "deploy" && (stacks == ["*"] || stacks.contains(&&*stack.name));
            for name in Program::files_of(stack) {
                let is_kept = !name.starts_with("data")
                    || before.0.get(&name).is_none_or(|time| files.get(&name) == Some(time));
                self.check(is_kept, "a file that the program wants was deleted or made anew");
                self.check(
                    !is_deployed || files.contains_key(&name),
                    "a file that the program wants is missing",
                );
            }
        }
        Ok(())
    }

    /// The data files that some link file says it uses.
    fn used_files(&self) -> BTreeSet<String> {
        let links = children(&self.world.join("objects"))
            .filter(|file| file_name(file.to_str().unwrap()).starts_with("link"));
        links
            .filter_map(|link| Some(fs::read_to_string(link).ok()?.split_once(' ')?.0.to_owned()))
            .collect()
    }

    fn snapshot(&self) -> Snapshot {
        let time = |file: PathBuf| {
            (file_name(file.to_str().unwrap()), file.metadata().unwrap().modified().unwrap())
        };
        let local = self
            .checkouts
            .iter()
            .chain([&self.world.join("states")])
            .flat_map(|folder| state_files(folder))
            .collect::<Vec<_>>();
        let mut states = Vec::from_iter(
            local
                .into_iter()
                .map(|file| (file.display().to_string(), fs::read_to_string(file).unwrap())),
        );
        let schemas = format!(
            "select schemaname from pg_tables where starts_with(schemaname, '{}_')",
            self.schema_prefix
        );
        for schema in self.postgres.query(&schemas).lines() {
            states.push((
                schema.into(),
                self.postgres.query(&format!("select data from {schema}.states")),
            ));
        }
        let mut owners = BTreeMap::<_, Vec<_>>::new();
        for (place, text) in states.into_iter().filter(|(_, text)| !text.is_empty()) {
            let state: Value = serde_json::from_str(&text).unwrap();
            for resource in state["resources"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|one| one["type"] == "local_file")
            {
                let name = resource["instances"][0]["attributes"]["filename"].as_str().unwrap();
                owners.entry(file_name(name)).or_default().push(place.clone());
            }
        }
        (children(&self.world.join("objects")).map(time).collect(), owners)
    }

    #[track_caller]
    fn check(&self, holds: bool, fault: &str) {
        if !holds {
            self.fail(fault);
        }
    }

    #[track_caller]
    fn fail(&self, fault: impl std::fmt::Display) -> ! {
        panic!("{fault}\n{}\n{:?}", self.story.join("\n"), self.snapshot().1)
    }
}

fn file_name(path: &str) -> String {
    path.rsplit(['/', '\\']).next().unwrap().to_owned()
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

fn state_files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    children(folder).filter(|file| file.extension().is_some_and(|extension| extension == "tfstate"))
}
