//! A resource written in Rust, beside `local_file`.
//!
//! Both run under plain Terraform, so that only the providers differ. Ours is the debug build that
//! `cargo run` makes.

use std::fs;

use anyhow::{Result, ensure};

use crate::fixtures::Fixtures;
use crate::measure::{Sample, median_of};
use crate::project::{Bindings, Project, Tool, remove};
use crate::table::cell;

pub const NAME: &str = "own-resources";
pub const TITLE: &str = "1,000 files from a resource written in Rust, and from `local_file`";
pub const HEADER: &str = "\
| Row | Step | Written in Rust | `local_file` | Times faster |
|---|---|---|---|---|";

const LOCAL: Bindings = Bindings { provider: "local", version: "2.9.0", types: Some("file") };
const FILES: usize = 1000;
const ROUNDS: usize = 3;

/// Each step's title and arguments. The last fails if there are changes.
const STEPS: [(&str, &str); 3] = [
    ("`plan` of 1,000 new files", "plan -out=plan"),
    ("`apply` of that plan", "apply plan"),
    ("`plan` with no changes", "plan -detailed-exitcode"),
];

pub fn lines(fixtures: &Fixtures) -> Result<String> {
    let program = include_str!("../programs/notes.rs").lines().filter(|it| !it.contains("#[path"));
    let notes =
        fixtures.project("notes", Tool::Ours, LOCAL, &Vec::from_iter(program).join("\n"))?;
    notes.write("src/note.rs", include_str!("../../examples/custom-resource/src/note.rs"))?;
    let manifest = fs::read_to_string(notes.folder.join("Cargo.toml"))?;
    notes.write("Cargo.toml", manifest.replace("# cdk-provider", "cdk-provider"))?;
    notes.job("cargo fetch").time()?;
    let files =
        fixtures.project("files", Tool::Ours, LOCAL, include_str!("../programs/files.rs"))?;
    files.get()?;

    let first_builds = [
        first_build(&notes, "init -plugin-dir=terraform.d/plugins")?,
        first_build(&files, "init")?,
    ];
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        rounds.push([round(&notes)?, round(&files)?]);
    }
    let median =
        |step: usize, side: usize| median_of(rounds.iter().map(|it| it[side][step]).collect());
    let steps = (0..STEPS.len()).map(|step| (STEPS[step].0, [median(step, 0), median(step, 1)]));
    let line = |(title, [ours, theirs]): (&str, [Sample; 2])| {
        let ratio = theirs.seconds / ours.seconds;
        format!("| `{NAME}` | {title} | {} | {} | {ratio:.2}× |", cell(ours), cell(theirs))
    };
    Ok(Vec::from_iter(steps.chain([("The first build", first_builds)]).map(line)).join("\n"))
}

/// Times the build, and then makes the stack ready for a plan.
fn first_build(project: &Project, init: &str) -> Result<Sample> {
    remove(&project.target)?;
    let sample = project.job("cargo build").time()?;
    project.job("cargo run").time()?;
    terraform(project, init).map(|_| sample)
}

fn round(project: &Project) -> Result<Vec<Sample>> {
    let files = project.folder.join("files");
    remove(&files)?;
    fs::create_dir(&files)?;
    let _ = fs::remove_file(project.folder.join("terraform.default.tfstate"));
    let samples = STEPS.iter().map(|(_, args)| terraform(project, args)).collect::<Result<_>>()?;
    let is_right = |index| {
        fs::read_to_string(files.join(format!("{index}"))).ok() == Some(format!("file {index}"))
    };
    ensure!((0..FILES).all(is_right), "a file in {} is wrong", files.display());
    Ok(samples)
}

fn terraform(project: &Project, args: &str) -> Result<Sample> {
    project.job(&format!("terraform -chdir=cdktf.out {args}")).time()
}
