use std::collections::BTreeMap;

use anyhow::Result;
use cdk_deploy::{Assets, Graph, Stack};

use crate::args::SourceArgs;
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    /// Names of stacks, or globs
    #[arg(value_name = "STACK", default_value = "*")]
    patterns: Vec<String>,
    /// Draw the resources inside the stacks
    #[arg(long)]
    resources: bool,
    /// The language of the drawing
    #[arg(long, value_enum, default_value_t = Format::Mermaid)]
    format: Format,
    #[command(flatten)]
    source: SourceArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Mermaid,
    Dot,
}

/// Nodes are numbered, so that only their labels need escaping. An arrow points to what is depended
/// on.
struct Drawing {
    /// The stack's box that each node is in, if any, and the lines of its label.
    nodes: Vec<(Option<String>, Vec<String>)>,
    arrows: Vec<(usize, usize)>,
}

pub fn run(args: Args) -> Result<()> {
    let assembly = args.source.assembly(Assets::None)?;
    let stacks = assembly.select(&args.patterns)?;
    let drawing = if args.resources {
        of_resources(&Graph::of_resources(&stacks)?)
    } else {
        of_stacks(&stacks)
    };
    ui::print(args.format.draw(&drawing));
    Ok(())
}

fn of_stacks(stacks: &[&Stack]) -> Drawing {
    let numbers: BTreeMap<_, _> = stacks.iter().map(|stack| &stack.name).zip(0..).collect();
    let edges = stacks
        .iter()
        .flat_map(|stack| stack.dependencies.iter().map(|dependency| (&stack.name, dependency)));
    Drawing {
        nodes: stacks.iter().map(|stack| (None, vec![stack.name.clone()])).collect(),
        arrows: edges.filter_map(|(from, to)| Some((numbers[from], *numbers.get(to)?))).collect(),
    }
}

fn of_resources(graph: &Graph) -> Drawing {
    let numbers: BTreeMap<_, _> = graph.nodes.keys().zip(0..).collect();
    let node = |((stack, address), path): (&(String, String), &String)| {
        let path = path.strip_prefix(&format!("{stack}/")).unwrap_or(path);
        let kind = address.rsplit_once('.').map_or("", |(kind, _)| kind);
        (Some(stack.clone()), vec![path.to_owned(), kind.to_owned()])
    };
    Drawing {
        nodes: graph.nodes.iter().map(node).collect(),
        arrows: graph.edges.iter().map(|(from, to)| (numbers[from], numbers[to])).collect(),
    }
}

impl Format {
    fn draw(self, drawing: &Drawing) -> String {
        let pick =
            |mermaid: String, dot: String| if let Self::Mermaid = self { mermaid } else { dot };
        let mut lines =
            vec![pick("flowchart RL".into(), "digraph {\n  rankdir=RL\n  node [shape=box]".into())];
        let mut number = 0;
        for group in drawing.nodes.chunk_by(|a, b| a.0 == b.0) {
            let title = group[0].0.as_ref().map(|stack| self.label(std::slice::from_ref(stack)));
            lines.extend(title.iter().map(|title| {
                pick(
                    format!("  subgraph s{number}[{title}]"),
                    format!("  subgraph cluster_{number} {{ label={title}"),
                )
            }));
            for (_, label) in group {
                let (indent, label) =
                    (if title.is_some() { "    " } else { "  " }, self.label(label));
                lines.push(pick(
                    format!("{indent}n{number}[{label}]"),
                    format!("{indent}n{number} [label={label}]"),
                ));
                number += 1;
            }
            lines.extend(title.map(|_| pick("  end".into(), "  }".into())));
        }
        lines.extend(
            drawing
                .arrows
                .iter()
                .map(|(a, b)| pick(format!("  n{a} --> n{b}"), format!("  n{a} -> n{b}"))),
        );
        lines.join("\n") + &pick(String::new(), "\n}".into())
    }

    fn label(self, lines: &[String]) -> String {
        let escape = |c: char| match self {
            _ if c.is_alphanumeric() || " _-./".contains(c) => c.to_string(),
            Self::Mermaid => format!("#{};", u32::from(c)),
            Self::Dot if c == '\\' => r"\\".into(),
            Self::Dot => format!("&#{};", u32::from(c)),
        };
        let lines: Vec<String> =
            lines.iter().map(|line| line.chars().map(escape).collect()).collect();
        format!("\"{}\"", lines.join(if let Self::Mermaid = self { "<br>" } else { r"\n" }))
    }
}
