//! Text of several lines as a heredoc, wherever that has exactly the same value.

use crate::model::body::Context;
use crate::render::{Rendered, TemplatePart, push_template_text};

/// The heredoc for `value`, if it is such text. Nothing may follow it on its last line.
///
/// It is not indented, because Terraform would also take the text's own indentation away.
pub(super) fn of(value: &Rendered, context: Context) -> Option<String> {
    let mut body = String::new();
    match value {
        _ if matches!(context, Context::Address | Context::Setting) => return None,
        Rendered::Text(text) if text.ends_with('\n') => push_template_text(&mut body, text, false),
        Rendered::Template(parts) => {
            for (index, part) in parts.iter().enumerate() {
                match part {
                    TemplatePart::Text(text) => {
                        push_template_text(&mut body, text, index + 1 < parts.len())
                    }
                    TemplatePart::Code(code) if code.contains('\n') => return None,
                    TemplatePart::Code(code) => body.extend(["${", code, "}"]),
                }
            }
        }
        _ => return None,
    }
    // A heredoc always ends in a line break, and has no escape for what cannot be seen. After a `$`
    // or a `%`, the engines' scanner misses the end of a line.
    let is_hidden = |letter: char| letter.is_control() && !"\n\t".contains(letter);
    let is_exact = body.ends_with('\n')
        && !body.contains(is_hidden)
        && !body.lines().any(|line| line.ends_with(['$', '%']));
    if !is_exact || body.lines().nth(1).is_none() {
        return None;
    }
    let mut marker = "EOT".to_owned();
    while body.contains(&marker) {
        marker.push('_');
    }
    Some(format!("<<{marker}\n{body}{marker}"))
}
