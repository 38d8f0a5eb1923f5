use anyhow::Result;
use cdk_deploy::{Assets, Options};

use crate::args::{SourceArgs, StackArgs};
use crate::reporter::Reporter;
use crate::ui;

#[derive(clap::Args)]
#[command(mut_arg("patterns", |arg| arg.default_value("*").help("Names of stacks, or globs")))]
pub struct Args {
    #[command(flatten)]
    stacks: StackArgs,
    #[command(flatten)]
    source: SourceArgs,
}

pub fn run(args: Args) -> Result<()> {
    let reporter = Reporter::new(&args.stacks)?.collecting();
    let _providers = reporter.prepare(args.source.last_assembly(), &Options::default());
    let result = reporter.run(
        &args.source.assembly(Assets::SourcesOf(&args.stacks.patterns))?,
        Options::default(),
        |deployer| deployer.validate(&args.stacks.patterns),
    );
    reporter.show_collected();
    result?;
    ui::status("Validated", "with no errors");
    Ok(())
}
