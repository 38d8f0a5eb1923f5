use anyhow::Result;
use cdk_deploy::{Assets, Stack};
use serde_json::{Value, json};

use crate::args::SourceArgs;
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: SourceArgs,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let assembly = args.source.assembly(Assets::None)?;
    let stacks = assembly.stacks();
    if args.json {
        let describe = |stack: &Stack| json!({"name": stack.name, "folder": stack.folder.to_string_lossy(), "dependencies": stack.dependencies});
        ui::print(Value::from_iter(stacks.iter().map(describe)));
        return Ok(());
    }
    for stack in assembly.dropped() {
        ui::note(format_args!(
            "note: stack {} has left the program, and may still have resources",
            stack.name
        ));
    }
    let width = stacks.iter().map(|stack| stack.name.len()).max().unwrap_or_default();
    for Stack { name, dependencies, .. } in stacks {
        match dependencies.join(", ") {
            none if none.is_empty() => ui::print(name),
            dependencies => ui::print(format_args!("{name:width$}  after {dependencies}")),
        }
    }
    Ok(())
}
