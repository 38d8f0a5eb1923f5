use anyhow::{Result, anyhow, ensure};
use cdk_project::{LockFile, Project, ProviderRequest};
use serde_json::{Value, json};

use super::get::{generator, show};
use crate::args::current_project;
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Add providers to cdktf.json and Cargo.toml, and generate their bindings
    Add {
        /// Such as aws, hashicorp/aws@6.46.0 or "kreuzwerker/docker@~> 3.0"
        #[arg(required = true, value_name = "PROVIDER")]
        providers: Vec<ProviderRequest>,
        /// The name of the crate, and of the provider in Terraform
        #[arg(long)]
        name: Option<String>,
        /// Generate only the types that match these globs, such as aws_vpc "aws_s3_*"; adds to an
        /// earlier list
        #[arg(long, value_name = "GLOB", num_args = 1..)]
        include: Vec<String>,
    },
    /// Move to the newest allowed versions, and report what changed
    Upgrade {
        /// A name, with a new constraint if wanted, such as "aws@~> 7.0"; all providers by default
        #[arg(value_name = "PROVIDER")]
        providers: Vec<String>,
        /// List every change, however many
        #[arg(long)]
        full_report: bool,
    },
    /// Show the project's providers and their versions
    List {
        /// Print a JSON array
        #[arg(long)]
        json: bool,
    },
    /// Build a provider that is written in Rust into a mirror, for use without this program
    Build(super::provider_build::Args),
}

pub fn run(args: Args) -> Result<()> {
    match args.command {
        Command::Add { mut providers, name, include } => {
            let project = current_project()?;
            ensure!(
                providers.len() == 1 || (name.is_none() && include.is_empty()),
                "--name and --include apply to one provider at a time"
            );
            if let Some(name) = name {
                providers[0] = providers[0].clone().named(&name).map_err(|cause| anyhow!(cause))?;
            }
            providers[0].include = (!include.is_empty()).then_some(include);
            show(&project, &generator(&project)?.add(&providers)?, false);
            let before = project.config.provider(&providers[0].name);
            if providers[0].include.is_some() && before.is_some_and(|old| old.include.is_none()) {
                ui::note(
                    "this provider has all its types already, and --include only adds more; to \
                     have fewer, write its `include` in cdktf.json",
                );
            }
        }
        Command::Upgrade { providers, full_report } => {
            let project = current_project()?;
            let outcome = generator(&project)?.upgrade(&providers)?;
            show(&project, &outcome, full_report);
            if outcome.changed.is_empty() {
                ui::note(
                    "nothing newer fits the constraints in cdktf.json; to change one, upgrade \
                     NAME@CONSTRAINT",
                );
            }
        }
        Command::List { json } => list(&current_project()?, json)?,
        Command::Build(args) => super::provider_build::run(args)?,
    }
    Ok(())
}

fn list(project: &Project, as_json: bool) -> Result<()> {
    const COLUMNS: [&str; 4] = ["name", "source", "constraint", "version"];
    let lock = LockFile::read(&project.root)?;
    let rows = Vec::from_iter(project.config.terraform_providers.iter().map(|request| {
        [
            Some(&*request.name),
            Some(&*request.source),
            request.version.as_deref(),
            lock.version_for(request),
        ]
    }));
    if as_json {
        let objects = rows
            .iter()
            .map(|row| Value::from_iter(COLUMNS.into_iter().zip(row.map(|cell| json!(cell)))));
        ui::print(Value::from_iter(objects));
        return Ok(());
    }
    let table = Vec::from_iter(
        [COLUMNS].into_iter().chain(rows.iter().map(|row| row.map(|cell| cell.unwrap_or("-")))),
    );
    let width = |column: usize| table.iter().map(|row| row[column].len()).max().unwrap_or_default();
    for row in &table {
        let cells =
            row.iter().enumerate().map(|(column, cell)| format!("{cell:0$}  ", width(column)));
        ui::print(String::from_iter(cells).trim_end());
    }
    Ok(())
}
