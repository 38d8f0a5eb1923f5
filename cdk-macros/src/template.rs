//! `template!`

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::{Error, LitStr, Result};

use crate::tokens::{is_joined, is_mark, split_at_commas};

enum Piece {
    Text(String),
    /// What stands between the braces.
    Hole(String),
}

struct Argument {
    name: Option<String>,
    value: TokenStream,
    span: Span,
    used: bool,
}

pub fn expand(input: TokenStream) -> Result<TokenStream> {
    let mut pieces = split_at_commas(input)?.into_iter();
    let format: LitStr = syn::parse2(pieces.next().into_iter().flatten().collect())?;
    let mut arguments: Vec<Argument> = pieces.map(|tokens| argument(&tokens)).collect();
    let variable = |index: usize| format_ident!("part{index}", span = Span::mixed_site());
    let error = |message: String| Error::new(format.span(), message);

    let mut next_position = 0;
    let mut parts = Vec::new();
    for piece in parse(&format.value()).map_err(error)? {
        let hole = match piece {
            Piece::Text(text) => {
                parts.push(quote!(::cdk_core::binding::text(#text)));
                continue;
            }
            Piece::Hole(hole) => hole,
        };
        let index = if hole.is_empty() {
            next_position += 1;
            Some(next_position - 1)
        } else {
            hole.parse().ok().or_else(|| {
                arguments.iter().position(|argument| argument.name.as_ref() == Some(&hole))
            })
        };
        if let Some(index) = index {
            let missing = || {
                error(format!("the template needs at least {} arguments", index.saturating_add(1)))
            };
            arguments.get_mut(index).ok_or_else(missing)?.used = true;
            let variable = variable(index);
            parts.push(quote!(::core::clone::Clone::clone(&#variable)));
        } else {
            let captured = captured(&hole, format.span()).map_err(error)?;
            parts.push(quote_spanned!(format.span()=> ::cdk_core::binding::text_at(&#captured)));
        }
    }

    if let Some(unused) = arguments.iter().find(|argument| !argument.used) {
        return Err(Error::new(unused.span, "the template has no `{}` for this argument"));
    }
    let variables = (0..arguments.len()).map(variable);
    let values = arguments
        .iter()
        .map(|Argument { value, span, .. }| {
 quote_spanned!(*span=> ::cdk_core::binding::text_at(&(#value)))
});
    Ok(quote!({
        #(let #variables = #values;)*
        ::cdk_core::binding::template(::std::vec![#(#parts),*])
    }))
}

fn argument(tokens: &[TokenTree]) -> Argument {
    let (name, value) = match tokens {
        [TokenTree::Ident(name), equals, value @ ..]
            if is_mark(equals, '=') && !is_joined(equals, '=', value.first()) =>
        {
            (Some(name.unraw().to_string()), value)
        }
        _ => (None, tokens),
    };
    Argument { name, value: value.iter().cloned().collect(), span: tokens[0].span(), used: false }
}

/// The variable that a hole names. It has the span of the literal, so that it resolves in the
/// caller's scope.
fn captured(hole: &str, span: Span) -> std::result::Result<Ident, String> {
    match Ident::parse_any.parse_str(hole) {
        Ok(mut name) if hole == hole.trim() => {
            name.set_span(span);
            Ok(name)
        }
        _ => Err(format!(
            "`{{{hole}}}` is not a variable's name: write `{{}}` and pass the value as an \
             argument, or `{{{{` and `}}}}` for literal braces; `fns::format` pads and rounds"
        )),
    }
}

fn parse(format: &str) -> std::result::Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    let mut text = String::new();
    let mut rest = format;
    while let Some(brace) = rest.find(['{', '}']) {
        text.push_str(&rest[..brace]);
        rest = &rest[brace..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            text.push_str(&rest[..1]);
            rest = &rest[2..];
        } else if let Some((hole, after)) =
            rest.strip_prefix('{').and_then(|open| open.split_once('}'))
        {
            pieces.extend((!text.is_empty()).then(|| Piece::Text(std::mem::take(&mut text))));
            pieces.push(Piece::Hole(hole.to_owned()));
            rest = after;
        } else {
            return Err(format!(
                "unmatched `{0}` in the template: write `{0}{0}` for a literal brace",
                &rest[..1]
            ));
        }
    }
    text.push_str(rest);
    pieces.extend((!text.is_empty()).then_some(Piece::Text(text)));
    Ok(pieces)
}
