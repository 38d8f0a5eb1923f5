//! The benchmark behind docs/performance.md. `scripts/bench.sh` installs what it needs and starts it.

mod agreement;
mod growth;
mod lab;
mod measure;
mod peers;
mod project;
mod table;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use clap::builder::{PossibleValue, PossibleValuesParser};

use crate::lab::Lab;

/// Times cdktf-rs beside CDK Terrain and terrars, and prints Markdown tables.
#[derive(Parser)]
#[command(bin_name = "scripts/bench.sh")]
struct Args {
    /// Where projects are made and built
    #[arg(long, hide = true)]
    folder: PathBuf,
    /// The rows to run [default: all]
    #[arg(value_parser = row_names())]
    rows: Vec<String>,
}

fn row_names() -> PossibleValuesParser {
    let peers = peers::ROWS.iter().map(|row| PossibleValue::new(row.name).help(row.title));
    let growth = growth::ROWS.iter().map(|row| PossibleValue::new(row.name).help(row.title));
    PossibleValuesParser::new(peers.chain(growth))
}

fn main() -> Result<()> {
    let Args { folder, rows } = Args::parse();
    let is_chosen = |name: &str| rows.is_empty() || rows.iter().any(|chosen| chosen == name);
    let lab = Lab::new(std::path::absolute(folder)?);

    for (index, row) in peers::ROWS.iter().filter(|row| is_chosen(row.name)).enumerate() {
        let samples = (row.run)(&lab, row.target).with_context(|| format!("in the row `{}`", row.name))?;
        print_line(index, table::PEERS_HEADER, &table::peers_line(row, &samples));
    }
    for (index, row) in growth::ROWS.iter().filter(|row| is_chosen(row.name)).enumerate() {
        let run = |size| (row.run)(&lab, size).with_context(|| format!("in the row `{}`, with N = {size}", row.name));
        print_line(index, table::GROWTH_HEADER, &table::growth_line(row, [run(row.sizes[0])?, run(row.sizes[1])?]));
    }
    Ok(())
}

fn print_line(index: usize, header: &str, line: &str) {
    if index == 0 {
        println!("\n{header}");
    }
    println!("{line}");
}
