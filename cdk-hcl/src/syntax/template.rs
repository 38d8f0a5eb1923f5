//! Templates, with `~` and `<<-` worked out.
//!
//! Terraform strips and unindents line by line, across directives, and in that order. The parser
//! does neither in that way, so the text is taken from the source again.

use std::ops::Range;

use hcl_edit::Span;
use hcl_edit::template::{Directive, Element, Strip, Template};

use super::native::Reader;
use super::{Expr, For, ForResult, Kind};
use crate::{Checked, Location};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Quoted,
    /// A heredoc or a JSON string, which has no backslash escapes.
    Lines,
    /// A `<<-` heredoc.
    Indented,
}

enum Token {
    /// At most one line of the literal with this number.
    Text(usize, String),
    /// An interpolation, or one tag of a directive.
    Tag(Strip),
}

impl Reader<'_> {
    pub(super) fn template(
        &mut self,
        elements: Vec<&Element>,
        style: Style,
        at: Location,
    ) -> Checked<Expr> {
        if let [Element::Interpolation(only)] = elements[..] {
            return self.expr(&only.expr);
        }
        let (mut tokens, mut texts) = (Vec::new(), Vec::new());
        self.tokenize(elements.clone(), style, &mut tokens, &mut texts);
        strip(&mut tokens);
        if style == Style::Indented {
            unindent(&mut tokens);
        }
        for token in tokens {
            if let Token::Text(literal, text) = token {
                texts[literal].push_str(&text);
            }
        }
        self.assemble(elements, &mut texts.into_iter(), at)
    }

    /// Adds an empty string to `texts` for each literal.
    fn tokenize(
        &self,
        elements: Vec<&Element>,
        style: Style,
        tokens: &mut Vec<Token>,
        texts: &mut Vec<String>,
    ) {
        for element in elements {
            let (sections, end) = match element {
                Element::Literal(literal) => {
                    let pieces = match literal.span().filter(|_| style != Style::Quoted) {
                        Some(span) => self.literal_lines(span),
                        None => vec![literal.value().clone()],
                    };
                    tokens.extend(pieces.into_iter().map(|text| Token::Text(texts.len(), text)));
                    texts.push(String::new());
                    continue;
                }
                Element::Interpolation(interpolation) => (Vec::new(), interpolation.strip),
                Element::Directive(directive) => match &**directive {
                    Directive::If(branch) => {
                        let otherwise = branch
                            .else_expr
                            .iter()
                            .map(|section| (section.strip, &section.template));
                        let then = (branch.if_expr.strip, &branch.if_expr.template);
                        ([then].into_iter().chain(otherwise).collect(), branch.endif_expr.strip)
                    }
                    Directive::For(each) => (
                        vec![(each.for_expr.strip, &each.for_expr.template)],
                        each.endfor_expr.strip,
                    ),
                },
            };
            for (start, template) in sections {
                tokens.push(Token::Tag(start));
                self.tokenize(template.iter().collect(), style, tokens, texts);
            }
            tokens.push(Token::Tag(end));
        }
    }

    /// The lines of a literal that has no backslash escapes, each with the ending that it had.
    fn literal_lines(&self, span: Range<usize>) -> Vec<String> {
        let first_line = self.lines.map_or(0, |lines| lines.line(span.start));
        let unescaped = self.text[span].replace("$${", "${").replace("%%{", "%{");
        let restore = |(number, line): (usize, &str)| {
            let had_crlf = self.lines.is_some_and(|lines| lines.ended_in_crlf(number));
            if had_crlf { line.replace('\n', "\r\n") } else { line.into() }
        };
        (first_line..).zip(unescaped.split_inclusive('\n')).map(restore).collect()
    }

    fn assemble(
        &mut self,
        elements: Vec<&Element>,
        texts: &mut dyn Iterator<Item = String>,
        at: Location,
    ) -> Checked<Expr> {
        let (mut parts, mut interpolates) = (Vec::new(), false);
        for element in elements {
            match element {
                Element::Literal(_) => {
                    parts.extend(
                        texts
                            .next()
                            .filter(|text| !text.is_empty())
                            .map(|text| Expr::text(text, at)),
                    );
                }
                Element::Interpolation(interpolation) => {
                    interpolates = true;
                    parts.push(self.expr(&interpolation.expr)?);
                }
                Element::Directive(directive) => {
                    parts.push(Expr { kind: self.directive(directive, texts, at)?, at })
                }
            }
        }
        // Text and directives are strings already.
        Ok(match parts.len() {
            0 => Expr::text("", at),
            1 if !interpolates => parts.remove(0),
            _ => Expr { kind: Kind::Template(parts), at },
        })
    }

    fn directive(
        &mut self,
        directive: &Directive,
        texts: &mut dyn Iterator<Item = String>,
        at: Location,
    ) -> Checked<Kind> {
        let mut section = |reader: &mut Self, template: Option<&Template>| {
            reader.assemble(template.into_iter().flat_map(Template::iter).collect(), texts, at)
        };
        Ok(match directive {
            Directive::If(branch) => Kind::Conditional(Box::new([
                self.expr(&branch.if_expr.cond_expr)?,
                section(self, Some(&branch.if_expr.template))?,
                section(self, branch.else_expr.as_ref().map(|otherwise| &otherwise.template))?,
            ])),
            Directive::For(each) => Kind::For(Box::new(For {
                key_name: each.for_expr.key_var.as_ref().map(|name| name.as_str().into()),
                value_name: each.for_expr.value_var.as_str().into(),
                collection: self.expr(&each.for_expr.collection_expr)?,
                result: ForResult::Text,
                value: section(self, Some(&each.for_expr.template))?,
                filter: None,
            })),
        })
    }
}

fn strip(tokens: &mut [Token]) {
    for index in 1..tokens.len() {
        match &mut tokens[index - 1..=index] {
            [Token::Text(_, text), Token::Tag(tag)] if tag.strip_start() => {
                text.truncate(text.trim_end().len())
            }
            [Token::Tag(tag), Token::Text(_, text)] if tag.strip_end() => {
                *text = text.trim_start().into()
            }
            _ => {}
        }
    }
}

/// Removes the indentation that all lines share, blank ones aside.
fn unindent(tokens: &mut [Token]) {
    let (mut shared, mut starts_line, mut indented) = (usize::MAX, true, Vec::new());
    for token in tokens {
        let Token::Text(_, text) = token else {
            shared = if std::mem::take(&mut starts_line) { 0 } else { shared };
            continue;
        };
        let ends_line = text.ends_with('\n');
        if std::mem::replace(&mut starts_line, ends_line) && !(ends_line && text.trim().is_empty())
        {
            shared = shared.min(text.chars().take_while(|letter| letter.is_whitespace()).count());
            indented.push(text);
        }
    }
    indented.into_iter().for_each(|text| *text = text.chars().skip(shared).collect());
}
