use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cdk_convert::{Conversion, Formatting, Program, State};
use cdk_project::{Problem, ProviderRequest};

use super::get::{progress, show};
use crate::{sdk, ui};

/// The most text that is read from standard input.
const INPUT_LIMIT_MIB: u64 = 16;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of a root module [default: HCL on standard input, and Rust on standard output]
    #[arg(value_name = "DIR", requires = "out")]
    folder: Option<PathBuf>,
    /// The folder for the new project
    #[arg(long, value_name = "NEW", requires = "folder")]
    out: Option<PathBuf>,
    /// The name of the Cargo package [default: the new folder's name]
    #[arg(long, value_name = "NAME", requires = "folder")]
    project_name: Option<String>,
    /// Where cdk-core comes from: a checkout of cdktf-rs, or its git URL [default: where this tool
    /// came from]
    #[arg(long, value_name = "PATH|GIT_URL", requires = "folder")]
    sdk: Option<String>,
    /// For standard input: the source and version of a provider, such as hashicorp/aws@6.46.0
    #[arg(long, num_args = 1.., conflicts_with = "folder")]
    provider: Vec<ProviderRequest>,
    #[command(flatten)]
    choices: Choices,
}

#[derive(clap::Args)]
pub struct Choices {
    /// Turn each `for_each` over constant data into a Rust loop, and move its instances
    #[arg(long)]
    native_loops: bool,
    /// Move a local state into the project, and stop Terraform from running in the source folder
    #[arg(long)]
    move_state: bool,
}

impl Choices {
    fn conversion(&self) -> Conversion {
        let mut conversion = Conversion { progress: progress(), ..Conversion::default() };
        conversion.options.native_loops = self.native_loops;
        conversion.options.move_state = self.move_state;
        conversion
    }
}

pub fn run(args: Args) -> Result<()> {
    if let Some((folder, out)) = args.folder.as_ref().zip(args.out.as_ref()) {
        return project(folder, out, args.project_name, args.sdk.as_deref(), &args.choices);
    }
    let input = std::io::stdin();
    ensure!(
        !input.is_terminal(),
        Problem::new("there is nothing to convert", "pass `DIR --out NEW`, or pipe HCL in")
    );
    ensure!(!args.choices.move_state, "`--move-state` needs a folder to convert");
    let mut text = String::new();
    input
        .take((INPUT_LIMIT_MIB << 20) + 1)
        .read_to_string(&mut text)
        .context("cannot read standard input")?;
    ensure!(
        text.len() as u64 <= INPUT_LIMIT_MIB << 20,
        "the input is larger than the limit of {INPUT_LIMIT_MIB} MiB"
    );

    let program = args.choices.conversion().text("<stdin>", &text, &args.provider)?;
    program.sources.values().for_each(|code| ui::print(code.trim_end()));
    summarize(&program);
    let providers = Vec::from_iter(program.providers.iter().map(|request| &*request.source));
    if !providers.is_empty() {
        ui::note(format_args!("It needs `cargo cdktf provider add {}`.", providers.join(" ")));
    }
    Ok(())
}

/// Converts the root module in `folder` to a new project in `out`. If that fails, `out` is left as
/// it was.
pub fn project(
    folder: &Path,
    out: &Path,
    name: Option<String>,
    sdk: Option<&str>,
    choices: &Choices,
) -> Result<()> {
    let outcome = choices.conversion().project(folder, out, name, sdk::locate(sdk)?)?;
    if !outcome.bindings.crates.is_empty() {
        show(&outcome.project, &outcome.bindings, false);
    }
    ui::status("Created", format_args!("a project in {}", outcome.project.root.display()));
    summarize(&outcome.program);
    describe_formatting(&outcome.formatting);
    if !outcome.left_behind.is_empty() {
        let names = outcome.left_behind.join(", ");
        ui::status("Left", format_args!("{names}, to which the configuration does not refer"));
    }
    if !outcome.ignored.is_empty() {
        let names = outcome.ignored.join(", ");
        ui::status("Ignored", format_args!("{names} in .gitignore; a clone will not have them"));
    }
    describe_state(&outcome.state);
    let expected = if choices.native_loops { "nothing but moves" } else { "no change" };
    ui::note(format_args!(
        "\nRun `cargo cdktf diff` in {}. It should show {expected}.",
        out.display()
    ));
    Ok(())
}

fn describe_formatting(formatting: &Formatting) {
    match formatting {
        Formatting::Done => {}
        Formatting::NotRun => {
            ui::warning("rustfmt did not run, so `cargo fmt` may still change the layout")
        }
        Formatting::Skipped(files) => {
            for file in files.iter().map(|file| file.display()) {
                ui::warning(format_args!("{file} is not formatted: rustfmt would change a value"));
            }
        }
    }
}

fn summarize(Program { blocks, expressions, raw, notes, .. }: &Program) {
    ui::status(
        "Converted",
        format_args!(
            "{blocks} blocks with {expressions} expressions, {raw} of them as `Expr::raw`"
        ),
    );
    notes.iter().for_each(ui::warning);
}

fn describe_state(state: &State) {
    match state {
        State::Backend(kind) => {
            ui::status("State", format_args!("stays in the same `{kind}` backend"))
        }
        State::None => {
            ui::status("State", "none was found; the project's will be terraform.default.tfstate")
        }
        State::InPlace(places) => {
            for place in places {
                ui::status(
                    "State",
                    format_args!("stays in {}, and the project uses it there", place.display()),
                );
            }
            ui::note(
                "Do not delete it with the old configuration. `--move-state` would move it into \
                 the project.",
            );
        }
        State::Moved(moves) => {
            for (from, to) in moves {
                ui::status(
                    "State",
                    format_args!("moved from {} to {}", from.display(), to.display()),
                );
            }
            ui::note(
                "The source folder has a new moved_to_rust.tf, which stops Terraform from \
                 running there.",
            );
        }
    }
}
