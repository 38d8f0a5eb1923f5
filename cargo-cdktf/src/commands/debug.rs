use std::process::Command;

use anyhow::Result;
use cdk_deploy::Engine;
use serde_json::{Map, Value};

use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let (engine, project) = (Engine::find().ok(), crate::args::current_project().ok());
    let version = {
        let _progress = ui::spinner("Asking", "for versions");
        engine.as_ref().and_then(|engine| engine.version().ok())
    };
    let rustc = Command::new("rustc").arg("--version").output().ok();
    let facts = [
        ("cargo-cdktf", Some(env!("CARGO_PKG_VERSION").to_owned())),
        ("rustc", rustc.map(|output| String::from_utf8_lossy(&output.stdout).trim().to_owned())),
        ("platform", Some(format!("{} {}", std::env::consts::OS, std::env::consts::ARCH))),
        ("engine", engine.map(|engine| engine.path().display().to_string())),
        ("engine-version", version.map(|version| version.number)),
        ("project", project.as_ref().map(|project| project.root.display().to_string())),
        ("app", project.map(|project| project.config.app)),
    ];
    if args.json {
        ui::print(Value::Object(Map::from_iter(
            facts.map(|(name, fact)| (name.to_owned(), fact.into())),
        )));
    } else {
        for (name, fact) in facts {
            ui::print(format_args!("{name}: {}", fact.as_deref().unwrap_or("not found")));
        }
    }
    Ok(())
}
