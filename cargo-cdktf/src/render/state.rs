//! What states track.

use cdk_deploy::Tracked;

use crate::ui::{FAINT, STRONG};

/// A line for each object: its name, and then its address.
pub fn state_list(all: &[Tracked]) -> String {
    const WIDEST_COLUMN: usize = 60;
    let widths = all.iter().map(|one| one.name.chars().count());
    let width = widths.filter(|width| *width <= WIDEST_COLUMN).max().unwrap_or_default();
    let line = |one: &Tracked| format!("{:width$}  {FAINT}{}{FAINT:#}", one.name, place(one));
    Vec::from_iter(all.iter().map(line)).join("\n")
}

/// Each object's name, and a line for each of its values.
pub fn state_values(all: &[Tracked]) -> String {
    let object = |one: &Tracked| {
        let title = format!("{STRONG}{}{STRONG:#} {FAINT}({}){FAINT:#}", one.name, place(one));
        let values = one.attributes.iter().map(|(path, value)| format!("\n  {path} = {value}"));
        title + &values.collect::<String>()
    };
    Vec::from_iter(all.iter().map(object)).join("\n\n")
}

/// What the name of an object does not say.
fn place(one: &Tracked) -> String {
    if one.name == one.address { format!("in stack {}", one.stack) } else { one.address.clone() }
}
