//! Results as Markdown.

use crate::measure::Sample;
use crate::{constructs, engine, growth, peers, yardsticks};

pub const PEERS_HEADER: &str = "\
| Row | Step | cdktf-rs | CDK Terrain | terrars | Times faster | Share of its memory |
|---|---|---|---|---|---|---|";

pub const ENGINE_HEADER: &str = "\
| Row | Step | cdktf-rs | Terraform | CDK Terrain | Times faster | Share of its memory | Load |
|---|---|---|---|---|---|---|---|";

pub const YARDSTICKS_HEADER: &str = "\
| Row | Step | cdktf-rs | Yardstick | Times its time | Share of its memory |
|---|---|---|---|---|---|";

pub const GROWTH_HEADER: &str = "\
| Row | Work | Small N | Took | Large N | Took | N grew | Time grew |
|---|---|---|---|---|---|---|---|";

pub const CONSTRUCTS_HEADER: &str = "\
| Row | Step | With | Without | |
|---|---|---|---|---|";

/// Both ratios are to the faster peer.
pub fn peers_line(peers::Row { name, title, .. }: &peers::Row, samples: &peers::Samples) -> String {
    let peers::Samples { ours, cdktn, terrars } = *samples;
    let faster = cdktn.into_iter().chain(terrars).min_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let faster = faster.expect("every row has a peer");
    let (ratio, share) =
        (faster.seconds / ours.seconds, 100.0 * ours.bytes as f64 / faster.bytes as f64);
    let (over, under) = if faster.stopped { ("over ", "under ") } else { ("", "") };
    let [ours, cdktn, terrars] =
        [Some(ours), cdktn, terrars].map(|sample| sample.map(cell).unwrap_or_default());
    format!(
        "| `{name}` | {title} | {ours} | {cdktn} | {terrars} | {over}{ratio:.1}× | \
         {under}{share:.0}% |"
    )
}

/// Both ratios are to plain Terraform. The load is the machine's, over the last minute.
pub fn engine_line(engine::Row { name, title, .. }: &engine::Row, samples: &[Sample]) -> String {
    let (ours, plain) = (samples[0], samples[1]);
    let (ratio, share) =
        (plain.seconds / ours.seconds, 100.0 * ours.bytes as f64 / plain.bytes as f64);
    let [ours, plain, cdktn] =
        [0, 1, 2].map(|index| samples.get(index).copied().map(cell).unwrap_or_default());
    let load = sysinfo::System::load_average().one;
    format!(
        "| `{name}` | {title} | {ours} | {plain} | {cdktn} | {ratio:.1}× | {share:.0}% | \
         {load:.1} |"
    )
}

pub fn yardstick_line(row: &yardsticks::Row, samples @ [ours, theirs]: [Sample; 2]) -> String {
    let (ratio, share) =
        (ours.seconds / theirs.seconds, 100.0 * ours.bytes as f64 / theirs.bytes as f64);
    let [ours, theirs] = samples.map(cell);
    format!("| `{}` | {} | {ours} | {theirs} | {ratio:.2}× | {share:.0}% |", row.name, row.title)
}

pub fn growth_line(
    growth::Row { name, title, sizes: [few, many], .. }: &growth::Row,
    samples: [Sample; 2],
) -> String {
    let (size_growth, time_growth) =
        (*many as f64 / *few as f64, samples[1].seconds / samples[0].seconds);
    let [small, large] = samples.map(cell);
    format!(
        "| `{name}` | {title} | {few} | {small} | {many} | {large} | \
         {size_growth:.0}× | {time_growth:.1}× |"
    )
}

pub fn constructs_line(
    constructs::Row { name, title, .. }: &constructs::Row,
    constructs::Comparison { with, without, note }: &constructs::Comparison,
) -> String {
    format!("| `{name}` | {title} | {} | {} | {note} |", cell(*with), cell(*without))
}

pub fn cell(Sample { seconds, bytes, stopped }: Sample) -> String {
    let (over, megabytes) = (if stopped { "over " } else { "" }, bytes as f64 / 1e6);
    let decimals = [10.0, 1.0].into_iter().filter(|bound| seconds < *bound).count() + 1;
    format!("{over}{seconds:.decimals$} s, {megabytes:.0} MB")
}
