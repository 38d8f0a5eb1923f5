//! `object!`

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::{Error, Result};

use crate::tokens::{is_joined, is_mark, split_at_commas};

/// Takes both `object!({"a": 1})` and `object! {"a": 1}`.
pub fn expand(input: TokenStream) -> Result<TokenStream> {
    let pieces = split_at_commas(input.clone())?;
    let term = match &pieces[..] {
        [only] if key_end(only).is_none() => value(only)?,
        _ => object(input)?,
    };
    Ok(quote!(::cdk_core::binding::dynamic(#term)))
}

fn value(tokens: &[TokenTree]) -> Result<TokenStream> {
    Ok(match tokens {
        [TokenTree::Ident(word)] if word == "null" => quote!(::cdk_core::binding::Term::Null),
        [TokenTree::Group(group)] if group.delimiter() == Delimiter::Brace => {
            object(group.stream())?
        }
        [TokenTree::Group(group)] if group.delimiter() == Delimiter::Bracket => {
            let items = split_at_commas(group.stream())?
                .iter()
                .map(|item| value(item))
                .collect::<Result<Vec<_>>>()?;
            quote!(::cdk_core::binding::list(::std::vec![#(#items),*]))
        }
        _ => quote_spanned!(tokens[0].span()=> ::cdk_core::binding::nullable(&(#(#tokens)*))),
    })
}

fn object(input: TokenStream) -> Result<TokenStream> {
    let entry = |tokens: &Vec<TokenTree>| {
        let colon = key_end(tokens).filter(|colon| (1..tokens.len() - 1).contains(colon));
        let colon = colon.ok_or_else(|| Error::new(tokens[0].span(), "expected `key: value`"))?;
        let (key, value) = (&tokens[..colon], value(&tokens[colon + 1..])?);
        let key = quote_spanned!(key[0].span()=> ::cdk_core::binding::text_at(&#(#key)*));
        Ok(quote!((#key, #value)))
    };
    let entries = split_at_commas(input)?.iter().map(entry).collect::<Result<Vec<_>>>()?;
    Ok(quote!(::cdk_core::binding::entries(::std::vec![#(#entries),*])))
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
