use anyhow::Result;
use cdk_deploy::{Assets, Options};

use crate::args::{OutputsFileArgs, SourceArgs, StackArgs};
use crate::reporter::Reporter;
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    stacks: StackArgs,
    #[command(flatten)]
    source: SourceArgs,
    /// The workspace
    #[arg(long, short, value_name = "NAME")]
    workspace: Option<String>,
    #[command(flatten)]
    outputs_file: OutputsFileArgs,
}

pub fn run(args: Args) -> Result<()> {
    let (reporter, options) =
        (Reporter::new(&args.stacks)?, Options { workspace: args.workspace, ..Options::default() });
    let outputs = reporter.run(&args.source.assembly(Assets::None)?, options, |deployer| {
        deployer.outputs(&args.stacks.patterns)
    })?;
    reporter.show_outputs(&outputs);
    for (stack, _) in outputs.iter().filter(|(_, its)| its.iter().next().is_none()) {
        ui::note(format_args!("stack {stack} has no outputs, or is not deployed yet"));
    }
    args.outputs_file
        .write(|all| outputs.iter().map(|(stack, its)| (stack, its.by_name(all))).collect())
}
