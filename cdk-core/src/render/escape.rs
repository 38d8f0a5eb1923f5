//! Writing text so that Terraform reads it back unchanged.

use std::fmt::Write;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// How a `$` or `%` must be escaped.
#[derive(PartialEq)]
enum Marker {
    Nothing,
    /// It stands alone before `{`, so Terraform's own escape works: `$${`.
    Doubling,
    /// It is in a run of markers before `{`, or just before an interpolation, where it would merge
    /// with what follows into an escape.
    CodePoint,
}

/// Splits `text` into pieces that are plain or one run of markers, with what each piece needs.
fn pieces(text: &str, interpolation_follows: bool) -> impl Iterator<Item = (&str, Marker)> {
    let is_marker = |byte: &u8| matches!(byte, b'$' | b'%');
    let mut rest = text;
    std::iter::from_fn(move || {
        let in_run = is_marker(rest.as_bytes().first()?);
        let length =
            rest.as_bytes().iter().position(|byte| is_marker(byte) != in_run).unwrap_or(rest.len());
        let piece;
        (piece, rest) = rest.split_at(length);
        let need = match rest.as_bytes().first() {
            Some(b'{') if in_run && length == 1 => Marker::Doubling,
            Some(b'{') if in_run => Marker::CodePoint,
            None if in_run && interpolation_follows => Marker::CodePoint,
            _ => Marker::Nothing,
        };
        Some((piece, need))
    })
}

/// Appends `text` as it must stand between the quotes of a string in Terraform's native syntax.
pub(crate) fn push_quoted(out: &mut String, text: &str, interpolation_follows: bool) {
    for (piece, need) in pieces(text, interpolation_follows) {
        if need == Marker::Doubling {
            out.push_str(piece);
        }
        for letter in piece.chars() {
            match letter {
                '"' => out.push_str("\\\""),
                '\\' => out.push_str("\\\\"),
                '\n' => out.push_str("\\n"),
                '\r' => out.push_str("\\r"),
                '\t' => out.push_str("\\t"),
                _ if need == Marker::CodePoint
                    || letter.is_control()
                    || letter == BYTE_ORDER_MARK =>
                {
                    let _ = write!(out, "\\u{:04x}", u32::from(letter));
                }
                _ => out.push(letter),
            }
        }
    }
}

/// Whether `text` can stand in a template as it is. Most can, and this is the quick way to tell.
pub(crate) fn is_plain(text: &str, interpolation_follows: bool) -> bool {
    let mut rest = text.as_bytes();
    loop {
        rest = match rest {
            [] => return true,
            // The last is the first byte of a byte order mark.
            [b'{' | b'\r' | 0xef, ..] => return false,
            [b'$' | b'%'] => return !interpolation_follows,
            [_, after @ ..] => after,
        };
    }
}

/// Appends `text` as it must stand in the template that a JSON string holds.
///
/// Such a template has no backslash escapes, drops a leading byte order mark and misreads what
/// follows a lone carriage return. Text that needs more than doubling therefore goes into a quoted
/// string: `${"…"}`.
pub(crate) fn push_template_text(out: &mut String, text: &str, interpolation_follows: bool) {
    if is_plain(text, interpolation_follows) {
        return out.push_str(text);
    }
    if text.contains(['\r', BYTE_ORDER_MARK])
        || pieces(text, interpolation_follows).any(|(_, need)| need == Marker::CodePoint)
    {
        out.push_str("${\"");
        push_quoted(out, text, false);
        out.push_str("\"}");
        return;
    }
    for (piece, need) in pieces(text, interpolation_follows) {
        if need == Marker::Doubling {
            out.push_str(piece);
        }
        out.push_str(piece);
    }
}
