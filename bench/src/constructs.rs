//! Rows for `cdk-aws`, each beside the same project without what the row is about.

use std::fs;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use testkit::{Moto, repo_root};

use crate::fixtures::Fixtures;
use crate::measure::{Sample, median};
use crate::project::{ALL_AWS, Bindings, Project, SOME_AWS, Tool, remove};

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

pub const ROWS: &[Row] = &[
    Row {
        name: "function-synth",
        title: "`cargo cdktf synth` with an unchanged Rust function, beside one from an image",
        run: synthesis,
    },
    Row {
        name: "function-deploy",
        title: "Edit a Rust handler, then `deploy` on moto, beside a `deploy` with no change",
        run: deploy,
    },
    Row {
        name: "library-build",
        title: "First build of web-service with `cdk-aws` and 22 types, beside all of AWS, \
                in the `--earlier` release if there is one",
        run: first_build,
    },
];

fn first_build(fixtures: &Fixtures) -> Result<Comparison> {
    let example = repo_root().join("examples/web-service");
    let program = fs::read_to_string(example.join("src/main.rs"))?;
    let without_zip = program.replace("Asset::zip(", "Asset::file(");
    let with = with_cdk_aws(fixtures, "web-service", SOME_AWS, &without_zip)?;
    let build = |project: &Project| {
        remove(&project.target)?;
        project.job("cargo build").time()
    };
    let all_aws = match fixtures.has_earlier_release() {
        true => fixtures.queues_of_earlier_release(ALL_AWS)?,
        false => fixtures.queues_with_all_aws(Tool::Ours)?,
    };
    let (plain, without) = (build(&with)?, build(&all_aws)?);
    let core = "cdk-core = { path";
    let manifest = fs::read_to_string(with.folder.join("Cargo.toml"))?;
    with.write(
        "Cargo.toml",
        manifest.replacen(core, "cdk-core = { features = [\"zip\"], path", 1),
    )?;
    with.write("src/main.rs", program)?;
    with.get()?;
    let [share, zip_share] = [plain, build(&with)?].map(|it| 100.0 * it.seconds / without.seconds);
    let note = format!("{share:.0}% of the time; {zip_share:.0}% with the feature `zip`");
    Ok(Comparison { with: plain, without, note })
}

fn synthesis(fixtures: &Fixtures) -> Result<Comparison> {
    let project = rust_function(fixtures)?;
    let synth = project.job("cargo cdktf synth");
    let settled = || {
        synth.time()?;
        // The hash of a file is remembered only once the file is a few seconds old.
        std::thread::sleep(Duration::from_secs(4));
        synth.time().and_then(|_| median(|| synth.time()))
    };
    let with = settled()?;
    replace(&project, "src/main.rs", "Function::rust(", "Function::image(")?;
    let without = settled()?;
    Ok(Comparison { with, without, note: format!("{:.3} s more", with.seconds - without.seconds) })
}

fn deploy(fixtures: &Fixtures) -> Result<Comparison> {
    let (project, moto) = (rust_function(fixtures)?, Moto::start());
    let deploy = project.job("cargo cdktf deploy --auto-approve");
    let deploy =
        moto.env_without_waits().iter().fold(deploy, |job, (name, value)| job.env(name, value));
    deploy.time()?;
    let without = median(|| deploy.time())?;
    let with = median(|| {
        replace(&project, "archiver/src/main.rs", "messages/", "messages/a/")?;
        let sample = deploy.time()?;
        ensure!(deploy.printed()?.contains("1 updated"), "the function was not updated");
        Ok(sample)
    })?;
    let files = walkdir::WalkDir::new(project.folder.join("cdktf.out/assets")).into_iter();
    let archive = files.flatten().find(|file| file.file_name() == "archive.zip");
    let bytes = archive.context("the function has no archive")?.metadata()?.len();
    Ok(Comparison { with, without, note: format!("The zip has {:.2} MB", bytes as f64 / 1e6) })
}

/// The example, with the profiles of a new project.
fn rust_function(fixtures: &Fixtures) -> Result<Rc<Project>> {
    let project = fixtures.project("rust-function", Tool::Ours, SOME_AWS, "")?;
    let manifest = fs::read_to_string(project.folder.join("Cargo.toml"))?;
    let profiles =
        &manifest[manifest.find("[profile.dev]").context("a project has no profile")?..];
    testkit::copy_rust_function(&project.folder, "queues");
    replace(&project, "Cargo.toml", "[profile.dev]\ndebug = false\n", profiles).map(|()| project)
}

fn replace(project: &Project, file: &str, old: &str, new: &str) -> Result<()> {
    let text = fs::read_to_string(project.folder.join(file))?;
    ensure!(text.contains(old), "{file} has no {old}");
    project.write(file, text.replace(old, new))
}

/// A new project that depends on `cdk-aws` as the manual says.
fn with_cdk_aws(
    fixtures: &Fixtures,
    name: &str,
    bindings: Bindings,
    program: &str,
) -> Result<Rc<Project>> {
    let project = fixtures.project(name, Tool::Ours, bindings, program)?;
    let manifest = fs::read_to_string(project.folder.join("Cargo.toml"))?;
    let core = manifest.lines().find(|line| line.starts_with("cdk-core = ")).unwrap_or_default();
    ensure!(!core.is_empty(), "a new project does not depend on cdk-core");
    let both = format!("{}\n{core}", core.replace("cdk-core", "cdk-aws"));
    project.write("Cargo.toml", manifest.replacen(core, &both, 1))?;
    project.get().map(|()| project)
}
