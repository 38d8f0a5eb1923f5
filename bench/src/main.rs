//! The benchmark behind docs/performance.md. `scripts/bench.sh` installs what it needs and starts
//! it.

mod constructs;
mod contest;
mod engine;
mod fixtures;
mod growth;
mod measure;
mod outcome;
mod own_resources;
mod peers;
mod project;
mod table;
mod verify;
mod yardsticks;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use clap::builder::{PossibleValue, PossibleValuesParser};

use crate::fixtures::Fixtures;

/// Times cdktf-rs beside Terraform, CDK Terrain and terrars, and prints Markdown tables.
#[derive(Parser)]
#[command(bin_name = "scripts/bench.sh")]
struct Args {
    /// Where projects are made and built
    #[arg(long, hide = true)]
    folder: PathBuf,
    /// The `cargo-cdktf` of an earlier release, for the rows that start with `earlier`
    #[arg(long, value_name = "PROGRAM")]
    earlier: Option<PathBuf>,
    #[command(flatten)]
    settings: contest::Settings,
    /// The rows to run [default: all]
    #[arg(value_parser = row_names())]
    rows: Vec<String>,
}

fn row_names() -> PossibleValuesParser {
    let peers = peers::ROWS.iter().map(|row| PossibleValue::new(row.name).help(row.title));
    let growth = growth::ROWS.iter().map(|row| PossibleValue::new(row.name).help(row.title));
    let engine = engine::ROWS.iter().map(|row| PossibleValue::new(row.name).help(row.title));
    let own = PossibleValue::new(own_resources::NAME).help(own_resources::TITLE);
    let constructs =
        constructs::ROWS.iter().map(|row| PossibleValue::new(row.name).help(row.title));
    let yardsticks =
        yardsticks::ROWS.iter().map(|row| PossibleValue::new(row.name).help(row.title));
    let rows = peers.chain(yardsticks).chain(engine).chain(growth).chain(constructs);
    PossibleValuesParser::new(rows.chain([own]))
}

fn main() -> Result<ExitCode> {
    let Args { folder, earlier, settings, rows } = Args::parse();
    let is_chosen = |name: &str| rows.is_empty() || rows.iter().any(|chosen| chosen == name);
    let can_run =
        |row: &&yardsticks::Row| !row.needs_earlier || earlier.is_some() || !rows.is_empty();
    let fixtures = Fixtures::new(
        std::path::absolute(folder)?,
        earlier.as_ref().map(std::path::absolute).transpose()?,
    );

    // If a row fails, the others still run.
    let mut status = ExitCode::SUCCESS;
    let mut print = |header: Option<&str>, name: &str, line: Result<String>| {
        header.inspect(|header| println!("\n{header}"));
        match line {
            Ok(line) => println!("{line}"),
            Err(error) => {
                eprintln!("error in the row `{name}`: {error:#}");
                status = ExitCode::FAILURE;
            }
        }
    };
    for (index, row) in peers::ROWS.iter().filter(|row| is_chosen(row.name)).enumerate() {
        let line = (row.run)(&fixtures).map(|samples| table::peers_line(row, &samples));
        print((index == 0).then_some(table::PEERS_HEADER), row.name, line);
    }
    for (index, row) in
        yardsticks::ROWS.iter().filter(can_run).filter(|row| is_chosen(row.name)).enumerate()
    {
        let line = (row.run)(&fixtures).map(|samples| table::yardstick_line(row, samples));
        print((index == 0).then_some(table::YARDSTICKS_HEADER), row.name, line);
    }
    let mut contest = None;
    for (index, row) in engine::ROWS.iter().filter(|row| is_chosen(row.name)).enumerate() {
        let line =
            row.measure(&fixtures, settings, &mut contest).map(|it| table::engine_line(row, &it));
        print((index == 0).then_some(table::ENGINE_HEADER), row.name, line);
    }
    drop(contest);
    for (index, row) in growth::ROWS.iter().filter(|row| is_chosen(row.name)).enumerate() {
        let run = |which: usize| (row.run)(&fixtures, row.sizes[which]);
        let line = run(0).and_then(|small| Ok(table::growth_line(row, [small, run(1)?])));
        print((index == 0).then_some(table::GROWTH_HEADER), row.name, line);
    }
    for (index, row) in constructs::ROWS.iter().filter(|row| is_chosen(row.name)).enumerate() {
        let line = (row.run)(&fixtures).map(|result| table::constructs_line(row, &result));
        print((index == 0).then_some(table::CONSTRUCTS_HEADER), row.name, line);
    }
    if is_chosen(own_resources::NAME) {
        print(Some(own_resources::HEADER), own_resources::NAME, own_resources::lines(&fixtures));
    }
    Ok(status)
}
