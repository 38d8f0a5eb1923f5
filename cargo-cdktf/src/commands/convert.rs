use std::collections::BTreeSet;
use std::fs;
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use cdk_convert::{NeededProvider, Options, Program, Source, State};
use cdk_deploy::Engine;
use cdk_gen::scaffold::NewProject;
use cdk_gen::schema::Schemas;
use cdk_project::ProviderRequest;

use super::get::{generator, show};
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
    fn options(&self) -> Options {
        // Without an engine, a configuration that has no provider can still be converted.
        let opentofu = Engine::find().is_ok_and(|engine| engine.name().contains("tofu"));
        Options { native_loops: self.native_loops, move_state: self.move_state, opentofu }
    }
}

pub fn run(args: Args) -> Result<()> {
    if let Some((folder, out)) = args.folder.as_ref().zip(args.out.as_ref()) {
        return project(folder, out, args.project_name, args.sdk.as_deref(), &args.choices);
    }
    let input = std::io::stdin();
    ensure!(
        !input.is_terminal(),
        "there is nothing to convert\n  fix: pass `DIR --out NEW`, or pipe HCL in"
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

    let is_json = text.trim_start_matches('\u{feff}').trim_start().starts_with('{');
    let source = Source::from_text(
        if is_json { "<stdin>.json" } else { "<stdin>" },
        &text,
        args.choices.options(),
    )?;
    let program = convert(&source, Path::new("."), &args.provider)?;
    program.sources.values().for_each(|code| ui::print(code.trim_end()));
    summarize(&program);
    let providers =
        Vec::from_iter(source.providers()?.into_iter().map(|needed| needed.request.source));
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
    let source = Source::from_folder(folder, out, choices.options())?;
    let (is_new, before) = (!out.exists(), entries(out));
    if let Some(found) = before
        .iter()
        .find(|path| !path.file_name().unwrap_or_default().to_string_lossy().starts_with('.'))
    {
        bail!("{} exists already\n  fix: choose an empty or a new folder", found.display());
    }
    let sdk = sdk::locate(sdk)?;
    let program = convert(&source, folder, &[])?;
    let new = NewProject { name, sdk, sources: program.sources.clone() };
    if let Err(error) = write(&source, &program, &new, out) {
        // Half a project might lack its state, and would then create everything again.
        for path in entries(out)
            .difference(&before)
            .filter(|path| !path.to_string_lossy().contains("default.tfstate"))
        {
            let _ = fs::remove_dir_all(path).or_else(|_| fs::remove_file(path));
        }
        let _ = is_new.then(|| fs::remove_dir(out));
        return Err(error);
    }

    summarize(&program);
    if let names @ [_, ..] = source.left_behind() {
        ui::status(
            "Left",
            format_args!("{}, to which the configuration does not refer", names.join(", ")),
        );
    }
    describe_state(source.state());
    let expected = if choices.native_loops { "nothing but moves" } else { "no change" };
    ui::note(format_args!(
        "\nRun `cargo cdktf diff` in {}. It should show {expected}.",
        out.display()
    ));
    Ok(())
}

fn entries(folder: &Path) -> BTreeSet<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// Fetches all schemas at once, and converts. One of `chosen` stands for the provider of its name.
fn convert(source: &Source, folder: &Path, chosen: &[ProviderRequest]) -> Result<Program> {
    let mut schemas = Schemas::new(folder);
    schemas.progress = Arc::new(|verb, subject| Box::new(ui::spinner(verb, subject)));
    let load = |needed: &NeededProvider| {
        let request = chosen
            .iter()
            .find(|request| request.name == needed.request.name)
            .unwrap_or(&needed.request);
        schemas.load(request, needed.locked.as_deref()).with_context(|| source.place_of(needed))
    };
    let needed = source.providers()?;
    let loaded = std::thread::scope(|scope| {
        let workers = Vec::from_iter(needed.iter().map(|needed| scope.spawn(|| load(needed))));
        let finished = workers
            .into_iter()
            .map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        finished.collect::<Result<Vec<_>>>()
    });
    Ok(source.convert(&loaded?)?)
}

fn write(source: &Source, program: &Program, new: &NewProject, out: &Path) -> Result<()> {
    let project = new.create(out)?;
    source.furnish(&project, program)?;
    let mut rustfmt = Command::new("rustfmt");
    let formatting =
        rustfmt.args(["--edition", "2024", "src/main.rs"]).current_dir(&project.root).spawn();
    let bindings = generator(&project).and_then(|get| Ok(get.run()?));
    if !formatting.and_then(|mut child| child.wait()).is_ok_and(|status| status.success()) {
        ui::warning("rustfmt did not run, so `cargo fmt` may still change the layout");
    }
    let bindings = bindings?;
    source.move_state()?;
    if !bindings.crates.is_empty() {
        show(&project, &bindings, false);
    }
    ui::status("Created", format_args!("a project in {}", project.root.display()));
    Ok(())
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
                "Do not delete it with the old configuration. `--move-state` would move it into the project.",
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
                "The source folder has a new moved_to_rust.tf, which stops Terraform from running there.",
            );
        }
    }
}
