//! Gives a number literal its type at once.
//!
//! The compiler otherwise keeps the question open to the end of the function, and looks at every
//! open question after each expression. That takes quadratic time in a long collection.

use proc_macro2::{Delimiter, Group, Literal, TokenStream, TokenTree};
use syn::Lit;

use crate::tokens::is_mark;

/// `value` with suffixes, if it is a number or an array of numbers that have none.
pub fn fix(value: TokenStream) -> TokenStream {
    with_suffixes(value.clone()).unwrap_or(value)
}

fn with_suffixes(value: TokenStream) -> Option<TokenStream> {
    let convert = |token| match token {
        TokenTree::Literal(literal) => Some(with_suffix(literal)?.into()),
        TokenTree::Group(group)
            if matches!(group.delimiter(), Delimiter::None | Delimiter::Bracket) =>
        {
            let mut fixed = Group::new(group.delimiter(), with_suffixes(group.stream())?);
            fixed.set_span(group.span());
            Some(fixed.into())
        }
        mark => (is_mark(&mark, '-') || is_mark(&mark, ',')).then_some(mark),
    };
    value.into_iter().map(convert).collect()
}

fn with_suffix(literal: Literal) -> Option<Literal> {
    let span = literal.span();
    let mut fixed = match Lit::new(literal) {
        Lit::Int(number) if number.suffix().is_empty() => {
            Literal::i64_suffixed(number.base10_parse().ok()?)
        }
        Lit::Float(number) if number.suffix().is_empty() => {
            Literal::f64_suffixed(number.base10_parse().ok().filter(|it: &f64| it.is_finite())?)
        }
        _ => return None,
    };
    fixed.set_span(span);
    Some(fixed)
}
