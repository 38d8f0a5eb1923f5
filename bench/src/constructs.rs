//! Rows for `cdk-aws`, each beside the same project without what the row is about.

use std::fs;

use anyhow::{Result, ensure};
use testkit::repo_root;

use crate::fixtures::Fixtures;
use crate::measure::Sample;
use crate::project::{Bindings, Project, SOME_AWS, Tool, remove};

pub struct Row {
    pub name: &'static str,
    pub title: &'static str,
    pub run: fn(&Fixtures) -> Result<Comparison>,
}

pub struct Comparison {
    pub with: Sample,
    pub without: Sample,
    /// What else was measured.
    pub note: String,
}

pub const ROWS: &[Row] = &[Row {
    name: "library-build",
    title: "First build of web-service with `cdk-aws` and 22 types, beside all of AWS",
    run: first_build,
}];

fn first_build(fixtures: &Fixtures) -> Result<Comparison> {
    let example = repo_root().join("examples/web-service");
    let program = fs::read_to_string(example.join("src/main.rs"))?;
    let with = with_cdk_aws(fixtures, "web-service", SOME_AWS, &program)?;
    let build = |project: &Project| {
        remove(&project.target)?;
        project.job("cargo build").time()
    };
    let (with, without) = (build(&with)?, build(&*fixtures.queues_with_all_aws(Tool::Ours)?)?);
    let note = format!("{:.0}% of the time", 100.0 * with.seconds / without.seconds);
    Ok(Comparison { with, without, note })
}

/// A new project that depends on `cdk-aws` as the manual says.
fn with_cdk_aws(
    fixtures: &Fixtures,
    name: &str,
    bindings: Bindings,
    program: &str,
) -> Result<std::rc::Rc<Project>> {
    let project = fixtures.project(name, Tool::Ours, bindings, program)?;
    let manifest = fs::read_to_string(project.folder.join("Cargo.toml"))?;
    let core = manifest.lines().find(|line| line.starts_with("cdk-core = ")).unwrap_or_default();
    ensure!(!core.is_empty(), "a new project does not depend on cdk-core");
    let both = format!("{}\n{core}", core.replace("cdk-core", "cdk-aws"));
    project.write("Cargo.toml", manifest.replacen(core, &both, 1))?;
    project.get().map(|()| project)
}
