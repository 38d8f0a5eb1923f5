use anyhow::{Result, ensure};
use cdk_deploy::Assembly;
use cdk_project::manifest::Level;

use crate::args::{AppArgs, announce};
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    app: AppArgs,
    /// Write HCL instead of JSON
    #[arg(long)]
    hcl: bool,
}

pub fn run(args: Args) -> Result<()> {
    let project = args.app.project()?;
    let assembly = announce(
        if args.hcl { Assembly::synthesize_hcl(&project) } else { Assembly::synthesize(&project) }?,
        true,
    );
    let mut annotations = assembly.stacks().iter().flat_map(|stack| &stack.annotations);
    ensure!(
        annotations.all(|annotation| annotation.level != Level::Error),
        "the app reported errors"
    );
    for stack in assembly.stacks() {
        let folder = stack.folder.strip_prefix(&project.root).unwrap_or(&stack.folder);
        ui::status("Synthesized", format_args!("{} into {}", stack.name, folder.display()));
    }
    Ok(())
}
