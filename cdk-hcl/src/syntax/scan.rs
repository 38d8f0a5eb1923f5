//! A first pass over native syntax, which finds the comments and readies the text for the parser.
//!
//! The parser refuses some of what Terraform takes, such as a line break inside a `for` in braces.
//! All of that is overwritten here, byte for byte, so that the parser's spans still point into the
//! original.

use super::{Comments, Lines};
use crate::Checked;

/// No whole number of this many digits is too large for the parser.
const SAFE_DIGITS: usize = 18;

/// No power of ten with this many digits is too large for it.
const SAFE_EXPONENT_DIGITS: usize = 2;

/// What the text is inside of.
#[derive(Clone, Copy, PartialEq)]
enum Inside<'a> {
    /// Braces with nothing in them so far.
    NewBraces,
    /// A body or an object, in which a line break ends an entry.
    Braces,
    /// Any other brackets, in which it means nothing.
    Brackets,
    Quotes,
    /// A heredoc, with the word that ends it.
    Heredoc(&'a str),
    /// A template that is the whole text.
    Template,
}

pub(super) struct Scanner<'a> {
    text: &'a str,
    offset: usize,
    /// Innermost last.
    inside: Vec<Inside<'a>>,
    ready: Vec<u8>,
}

/// One step of a [`Scanner`].
pub(super) struct Token<'a> {
    pub start: usize,
    pub first: char,
    /// How many brackets and strings were open before it.
    pub depth: usize,
    /// Whether it is inside a string or a heredoc.
    pub is_text: bool,
    /// Its text, if it is a comment.
    pub comment: Option<&'a str>,
}

/// The text for the parser. It adds the comments to `comments`.
pub(super) fn prepare(text: &str, lines: &Lines, comments: &mut Comments) -> Checked<String> {
    let mut scanner = Scanner::of_body(text);
    let (mut last_code_line, mut waiting) = (0, Vec::new());
    for token in scanner.by_ref().filter(|token| !token.is_text && !token.first.is_whitespace()) {
        if token.comment.is_none() && text[token.start..].starts_with("/*") {
            return lines.at(token.start..token.start).refuse("this comment is never closed");
        }
        let line = lines.line(token.start);
        waiting.extend(token.comment);
        last_code_line = if token.comment.is_none() { line } else { last_code_line };
        if line == last_code_line {
            comments.add(lines.file, line, waiting.drain(..));
        }
    }
    comments.add(lines.file, usize::MAX, waiting.drain(..));
    Ok(scanner.finish())
}

impl<'a> Iterator for Scanner<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let (start, depth) = (self.offset, self.inside.len());
        let first = self.text[start..].chars().next()?;
        let is_text = matches!(
            self.inside.last(),
            Some(Inside::Quotes | Inside::Heredoc(_) | Inside::Template)
        );
        let comment = if is_text { self.text(first) } else { self.code(first) };
        Some(Token { start, first, depth, is_text, comment })
    }
}

fn digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

/// The name that `text` starts with.
pub(super) fn word(text: &str) -> &str {
    let is_part = |letter: char| letter.is_alphanumeric() || "_-".contains(letter);
    &text[..text.find(|letter| !is_part(letter)).unwrap_or(text.len())]
}

fn line(text: &str) -> &str {
    text.split('\n').next().unwrap_or(text)
}

impl<'a> Scanner<'a> {
    pub fn of_body(text: &'a str) -> Self {
        Self { text, offset: 0, inside: Vec::new(), ready: text.into() }
    }

    pub fn of_expression(text: &'a str) -> Self {
        Self { inside: vec![Inside::Brackets], ..Self::of_body(text) }
    }

    pub fn of_template(text: &'a str) -> Self {
        Self { inside: vec![Inside::Template], ..Self::of_body(text) }
    }

    /// Scans what is left, and returns the text for the parser.
    pub fn finish(mut self) -> String {
        self.by_ref().for_each(drop);
        String::from_utf8_lossy(&self.ready).into_owned()
    }

    /// Takes a run of digits, and the exponent after it.
    fn number(&mut self) {
        let (start, length) = (self.offset, digits(&self.text[self.offset..]));
        self.offset += length;
        if length > SAFE_DIGITS {
            // Each gets other digits, or the parser would take two keys of an object for one.
            let unique = format!("9{start:00$}", SAFE_DIGITS - 1);
            self.ready[start..self.offset].fill(b'0');
            self.ready[self.offset - SAFE_DIGITS..self.offset].copy_from_slice(unique.as_bytes());
        }
        let Some(signed) = self.text[self.offset..].strip_prefix(['e', 'E']) else { return };
        let exponent = signed.strip_prefix(['+', '-']).unwrap_or(signed);
        if digits(exponent) > SAFE_EXPONENT_DIGITS {
            self.offset = self.text.len() - exponent.len();
            self.overwrite(digits(exponent), b'0');
        }
    }

    fn enter(&mut self, inside: Inside<'a>, length: usize) {
        self.inside.push(inside);
        self.offset += length;
    }

    fn leave(&mut self, length: usize) {
        self.inside.pop();
        self.offset += length;
    }

    fn overwrite(&mut self, length: usize, with: u8) {
        self.ready[self.offset..self.offset + length].fill(with);
        self.offset += length;
    }

    /// Takes one token of code. Returns its text if it is a comment.
    fn code(&mut self, first: char) -> Option<&'a str> {
        let rest = &self.text[self.offset..];
        if first == '#' || rest.starts_with("//") {
            self.overwrite(line(rest).len(), b' ');
            return Some(line(rest).trim_start_matches(first).trim_end_matches('#'));
        }
        if let Some((comment, _)) = rest.strip_prefix("/*").and_then(|open| open.split_once("*/")) {
            self.overwrite(comment.len() + 4, b' ');
            return Some(comment.trim_matches('*').trim());
        }
        if let Some(inside @ Inside::NewBraces) =
            self.inside.last_mut().filter(|_| !first.is_whitespace())
        {
            *inside = if word(rest) == "for" { Inside::Brackets } else { Inside::Braces };
        }
        match (
            first,
            rest.strip_prefix("<<").map(|start| word(start.strip_prefix('-').unwrap_or(start))),
        ) {
            ('\n', _) if self.inside.last() == Some(&Inside::Brackets) => self.overwrite(1, b' '),
            ('(' | '[', _) => self.enter(Inside::Brackets, 1),
            ('{', _) => self.enter(Inside::NewBraces, 1),
            (')' | ']' | '}', _) => self.leave(1),
            ('"', _) => self.enter(Inside::Quotes, 1),
            (_, Some(end)) if !end.is_empty() => self.enter(Inside::Heredoc(end), line(rest).len()),
            // A comment that never ends takes all that is left.
            _ if rest.starts_with("/*") => self.offset = self.text.len(),
            _ if first.is_ascii_digit() => self.number(),
            _ if first.is_alphabetic() || first == '_' => self.offset += word(rest).len(),
            _ => self.offset += first.len_utf8(),
        }
        None
    }

    /// Takes one step in a string or a heredoc, which has no comments.
    fn text(&mut self, first: char) -> Option<&'a str> {
        let rest = &self.text[self.offset..];
        match (self.inside.last()?, rest.as_bytes()) {
            (_, [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..]) => self.offset += 3,
            (_, [b'$' | b'%', b'{', ..]) => self.enter(Inside::Brackets, 2),
            (Inside::Quotes, [b'\\', b'"' | b'\\', ..]) => self.offset += 2,
            (Inside::Quotes, [b'"' | b'\n', ..]) => self.leave(1),
            (&Inside::Heredoc(end), [b'\n', ..]) => {
                let next = line(&rest[1..]);
                self.offset += 1 + next.len() - next.trim_start().len();
                if next.trim() == end {
                    self.leave(end.len());
                } else if next.trim_start().starts_with(end) {
                    // The parser would take the first word of this line for the end.
                    self.overwrite(end.len(), b'.');
                }
            }
            _ => self.offset += first.len_utf8(),
        }
        None
    }
}
