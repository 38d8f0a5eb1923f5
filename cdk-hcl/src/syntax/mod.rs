//! One syntax tree for both of Terraform's syntaxes, with the line of every part.

mod block;
mod comments;
mod expr;
mod interface;
pub mod json;
mod lines;
pub(crate) mod native;
pub(crate) mod number;
mod print;
mod scan;
mod template;

use std::path::Path;

pub use block::{Attribute, Block, Body, Entry};
pub use comments::Comments;
pub use expr::{Call, Expr, For, ForResult, Kind, Step, object};
pub(crate) use interface::Parts;
use lines::Lines;
pub use print::escape_template;

use crate::Checked;

/// Whether Terraform takes `text` as the name of a block or an argument.
pub fn is_identifier(text: &str) -> bool {
    hcl_edit::Ident::try_new(text).is_ok()
}

/// Parses the file with the number `index`, and adds its comments to `comments`.
pub(crate) fn parse(
    (path, text): (&Path, &str),
    index: usize,
    parts: Parts,
    comments: &mut Comments,
) -> Checked<Body> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    if crate::file::is_json(path) {
        return json::parse(text, &Lines::of(text, index), parts);
    }
    let (text, lines) = match parts {
        Parts::All => Lines::without_carriage_returns(text, index),
        Parts::Interface => Lines::without_carriage_returns(&interface::only(text), index),
    };
    native::parse(&text, &lines, comments)
}

/// Parses a file that stands alone, such as a lock file.
pub(crate) fn parse_alone(path: &Path, text: &str) -> crate::Result<Body> {
    parse((path, text), 0, Parts::All, &mut Comments::default())
        .map_err(|fault| fault.locate(&[path]))
}
