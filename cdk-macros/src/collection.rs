//! The body of `list!` and `map!`.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

use crate::number;

/// Up to this many items, the type of a collection can still change from item to item.
const LONGEST_CHAIN: usize = 32;

/// Takes the path of the `binding` module, and then each item's `(value)` or `((key) (value))`. All
/// stand in parentheses, so that no comma has to be understood.
pub fn expand(input: TokenStream, has_keys: bool) -> TokenStream {
    let mut groups = input.into_iter();
    let binding = groups.next().map(content).unwrap_or_default();
    let arguments = |item| {
        let mut parts = content(item).into_iter();
        let key = match has_keys {
            true => parts.next().map(content).map(|key| quote!(#binding::text(&#key))),
            false => Some(quote!(())),
        };
        let value = match has_keys {
            true => parts.next().map(content).unwrap_or_default(),
            false => parts.collect(),
        };
        let span = value.clone().into_iter().next().map_or_else(Span::call_site, |it| it.span());
        let value = number::fix(value);
        let value = quote_spanned!(span.resolved_at(Span::mixed_site())=> &#value);
        quote!(#key, #value)
    };
    let mut items = groups.map(arguments);
    let (first, rest) = (items.next(), Vec::from_iter(items));
    let finish = if has_keys { quote!(into_map) } else { quote!(into_list) };
    if rest.len() < LONGEST_CHAIN {
        return quote!({
            #[allow(unused_imports)]
            use #binding::Extend as _;
            #binding::Parts::new(#first) #(.with(#rest))* .#finish()
        });
    }
    // With a statement for each item, its temporaries end there. In one expression they would take
    // the compiler quadratic time and memory.
    let parts = Ident::new("parts", Span::mixed_site());
    quote!({
        let mut #parts = #binding::Parts::new(#first);
        #(#binding::Parts::push(&mut #parts, #rest);)*
        #parts.#finish()
    })
}

fn content(token: TokenTree) -> TokenStream {
    match token {
        TokenTree::Group(group) => group.stream(),
        other => other.into(),
    }
}
