//! The procedural macros of cdktf-rs. `cdk-core` re-exports and documents them.

mod build_notes;
mod collection;
mod derive;
mod number;
mod object;
mod template;
mod tokens;

use proc_macro::TokenStream;

/// The syntax is that of `format!`, without format specifiers.
#[proc_macro]
pub fn template(input: TokenStream) -> TokenStream {
    template::expand(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The syntax is that of `serde_json::json!`.
#[proc_macro]
pub fn object(input: TokenStream) -> TokenStream {
    object::expand(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// What `list!` stands for, once it has parsed its items.
#[doc(hidden)]
#[proc_macro]
pub fn list_of(input: TokenStream) -> TokenStream {
    collection::expand(input.into(), false).into()
}

/// What `map!` stands for, once it has parsed its entries.
#[doc(hidden)]
#[proc_macro]
pub fn map_of(input: TokenStream) -> TokenStream {
    collection::expand(input.into(), true).into()
}

/// Its helper attribute is `#[value(..)]`.
#[proc_macro_derive(Value, attributes(value))]
pub fn derive_value(input: TokenStream) -> TokenStream {
    syn::parse(input)
        .and_then(|input| derive::expand(&input))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Where this package was built from. `cargo-cdktf` embeds the sources there.
#[doc(hidden)]
#[proc_macro]
pub fn package_dir(_: TokenStream) -> TokenStream {
    proc_macro::TokenTree::from(proc_macro::Literal::string(env!("CARGO_MANIFEST_DIR"))).into()
}
