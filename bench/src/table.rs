//! Results as Markdown.

use crate::measure::Sample;
use crate::{growth, peers};

pub const PEERS_HEADER: &str = "\
| Row | Step | cdktf-rs | CDK Terrain | terrars | Times faster | Share of its memory |
|---|---|---|---|---|---|---|";

pub const GROWTH_HEADER: &str = "\
| Row | Work | Small N | Took | Large N | Took | N grew | Time grew |
|---|---|---|---|---|---|---|---|";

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

fn cell(Sample { seconds, bytes, stopped }: Sample) -> String {
    let (over, megabytes) = (if stopped { "over " } else { "" }, bytes as f64 / 1e6);
    let decimals = [10.0, 1.0].into_iter().filter(|bound| seconds < *bound).count() + 1;
    format!("{over}{seconds:.decimals$} s, {megabytes:.0} MB")
}
