//! `object!`

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::{Error, Result};

use crate::number;
use crate::tokens::{is_joined, is_mark, split_at_commas};

/// Takes both `object!({"a": 1})` and `object! {"a": 1}`.
pub fn expand(input: TokenStream) -> Result<TokenStream> {
    let pieces = split_at_commas(input.clone())?;
    let value = match &pieces[..] {
        [only] if key_end(only).is_none() => value(only)?,
        _ => object(input)?,
    };
    Ok(quote!(::cdk_core::binding::dynamic(#value)))
}

/// A reference to the value that `tokens` stand for.
fn value(tokens: &[TokenTree]) -> Result<TokenStream> {
    Ok(match tokens {
        [TokenTree::Ident(word)] if word == "null" => quote!(&::cdk_core::Null),
        [TokenTree::Group(group)] if group.delimiter() == Delimiter::Brace => {
            object(group.stream())?
        }
        [TokenTree::Group(group)] if group.delimiter() == Delimiter::Bracket => {
            let add = |item: &Vec<TokenTree>| {
                let (parts, value) = (parts(), value(item)?);
                Ok(
                    quote_spanned!(item[0].span()=> ::cdk_core::binding::add_any(&mut #parts, #value)),
                )
            };
            collection(quote!(any_list), split_at_commas(group.stream())?.iter().map(add))?
        }
        _ => {
            let value = number::fix(tokens.iter().cloned().collect());
            quote_spanned!(tokens[0].span()=> &(#value))
        }
    })
}

fn object(input: TokenStream) -> Result<TokenStream> {
    let add = |tokens: &Vec<TokenTree>| {
        let colon = key_end(tokens).filter(|colon| (1..tokens.len() - 1).contains(colon));
        let colon = colon.ok_or_else(|| Error::new(tokens[0].span(), "expected `key: value`"))?;
        let (parts, key, value) = (parts(), &tokens[..colon], value(&tokens[colon + 1..])?);
        Ok(quote_spanned!(key[0].span()=>
            ::cdk_core::binding::add_field(&mut #parts, &#(#key)*, #value)
        ))
    };
    collection(quote!(any_object), split_at_commas(input)?.iter().map(add))
}

/// A reference to what the function `finish` makes of the `additions`. Each is a statement, for the
/// same reason as in a long `list!`.
fn collection(
    finish: TokenStream,
    additions: impl Iterator<Item = Result<TokenStream>>,
) -> Result<TokenStream> {
    let (parts, additions) = (parts(), additions.collect::<Result<Vec<_>>>()?);
    Ok(quote!(&{
        let mut #parts = ::std::vec::Vec::new();
        #(#additions;)*
        ::cdk_core::binding::#finish(#parts)
    }))
}

/// The variable with the parts of the innermost collection, which the user's code cannot see.
fn parts() -> Ident {
    Ident::new("parts", Span::mixed_site())
}

/// The position of the first `:` that is not part of a `::`.
fn key_end(tokens: &[TokenTree]) -> Option<usize> {
    let starts_path_separator =
        |index: usize| is_joined(&tokens[index], ':', tokens.get(index + 1));
    (0..tokens.len()).find(|&index| {
        is_mark(&tokens[index], ':')
            && !starts_path_separator(index)
            && !(index > 0 && starts_path_separator(index - 1))
    })
}
