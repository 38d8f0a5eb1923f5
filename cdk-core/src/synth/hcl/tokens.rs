//! Splits HCL as finely as its layout needs. Nothing is lost but the white space between tokens,
//! whatever the input.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    LineBreak,
    Name,
    Number,
    /// `(`, `[` or `{`.
    Open,
    Close,
    /// From a quote, or from the end of an interpolation, up to the next quote or into the next
    /// interpolation.
    Text {
        leaves: bool,
        enters: bool,
    },
    /// A comment, or a whole heredoc.
    Opaque,
    Operator,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
}

impl Token<'_> {
    /// How many brackets it opens.
    pub fn depth_change(&self) -> isize {
        match self.class {
            Class::Open => 1,
            Class::Close => -1,
            Class::Text { leaves, enters } => isize::from(enters) - isize::from(leaves),
            _ => 0,
        }
    }
}

pub(super) fn tokens(code: &str) -> impl Iterator<Item = Token<'_>> {
    // For each open brace, whether it began an interpolation.
    let mut braces = Vec::new();
    let mut rest = code;
    std::iter::from_fn(move || {
        while let [b' ' | b'\t' | b'\r', ..] = rest.as_bytes() {
            rest = &rest[1..];
        }
        let (class, length) = match rest.as_bytes() {
            [] => return None,
            [b'\n', ..] => (Class::LineBreak, 1),
            [b'"', ..] => text(rest, 1, false),
            [b'}', ..] if braces.pop() == Some(true) => text(rest, 1, true),
            [b'~', b'}', ..] if braces.pop() == Some(true) => text(rest, 2, true),
            [b'(' | b'[' | b'{', ..] => (Class::Open, 1),
            [b')' | b']' | b'}', ..] => (Class::Close, 1),
            [b'#', ..] | [b'/', b'/', ..] => (Class::Opaque, rest.find('\n').unwrap_or(rest.len())),
            [b'/', b'*', ..] => {
                (Class::Opaque, rest[2..].find("*/").map_or(rest.len(), |end| end + 4))
            }
            [b'<', b'<', ..] => (Class::Opaque, heredoc(rest)),
            [b'.', b'.', b'.', ..] => (Class::Operator, 3),
            [b'=' | b'!' | b'<' | b'>', b'=', ..] | [b'=', b'>', ..] => (Class::Operator, 2),
            [first @ (b'&' | b'|' | b':'), second, ..] if first == second => (Class::Operator, 2),
            [b'0'..=b'9', ..] => (Class::Number, number(rest.as_bytes())),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.., ..] => (Class::Name, name(rest.as_bytes())),
            _ => (Class::Operator, 1),
        };
        let text;
        (text, rest) = rest.split_at(length);
        match class {
            Class::Text { enters: true, .. } => braces.push(true),
            Class::Open if text == "{" => braces.push(false),
            _ => {}
        }
        Some(Token { class, text })
    })
}

/// Whether `code` stays on its line and closes no bracket but its own.
pub(super) fn is_self_contained(code: &str) -> bool {
    let with_end = format!("{code}\n");
    let depth = tokens(&with_end).try_fold(0, |depth, token| {
        let is_plain = token.class == Class::LineBreak
            || token.class != Class::Opaque && !token.text.contains('\n');
        Some(depth + token.depth_change()).filter(|depth| is_plain && *depth >= 0)
    });
    depth == Some(0) && !code.contains('\n') && !code.trim().is_empty()
}

fn text(code: &str, mut end: usize, leaves: bool) -> (Class, usize) {
    let (enters, length) = loop {
        end += match code.as_bytes()[end..] {
            [] => break (false, 0),
            [b'"', ..] => break (false, 1),
            [b'\\', _, ..] => 2,
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => 3,
            [b'$' | b'%', b'{', b'~', ..] => break (true, 3),
            [b'$' | b'%', b'{', ..] => break (true, 2),
            _ => 1,
        };
    };
    (Class::Text { leaves, enters }, end + length)
}

fn heredoc(code: &str) -> usize {
    let mut lines = code.split_inclusive('\n');
    let opening = lines.next().unwrap_or_default();
    let marker = opening.trim_start_matches(['<', '-']).trim();
    let mut end = opening.len();
    for line in lines {
        if line.trim() == marker {
            return end + line.trim_end().len();
        }
        end += line.len();
    }
    end
}

fn number(code: &[u8]) -> usize {
    let mut end = 0;
    loop {
        end += match code[end..] {
            [b'0'..=b'9', ..] => 1,
            [b'.' | b'e' | b'E', b'0'..=b'9', ..] => 2,
            [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 3,
            _ => return end,
        };
    }
}

fn name(code: &[u8]) -> usize {
    let mut end = 0;
    while let [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-' | 0x80.., ..] = code[end..] {
        end += 1;
    }
    end
}
