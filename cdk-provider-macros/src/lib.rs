//! The derives for resources written in Rust. `cdk-provider` re-exports and documents them.

mod builder;
mod expand;
mod model;

use proc_macro::TokenStream;

use crate::model::Kind;

fn derive(kind: Kind, input: TokenStream) -> TokenStream {
    syn::parse(input)
        .and_then(|input| expand::derive(kind, &input))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Its helper attribute is `#[resource(..)]`.
#[proc_macro_derive(Resource, attributes(resource))]
pub fn derive_resource(input: TokenStream) -> TokenStream {
    derive(Kind::Resource, input)
}

/// Its helper attribute is `#[resource(..)]`.
#[proc_macro_derive(DataSource, attributes(resource))]
pub fn derive_data_source(input: TokenStream) -> TokenStream {
    derive(Kind::DataSource, input)
}

/// Its helper attribute is `#[resource(..)]`.
#[proc_macro_derive(Provider, attributes(resource))]
pub fn derive_provider(input: TokenStream) -> TokenStream {
    derive(Kind::Provider, input)
}

/// Its helper attribute is `#[resource(..)]`.
#[proc_macro_derive(PlainValue, attributes(resource))]
pub fn derive_plain_value(input: TokenStream) -> TokenStream {
    derive(Kind::PlainValue, input)
}

/// Where this package was built from. `cargo-cdktf` embeds the sources there.
#[doc(hidden)]
#[proc_macro]
pub fn package_dir(_: TokenStream) -> TokenStream {
    proc_macro::TokenTree::from(proc_macro::Literal::string(env!("CARGO_MANIFEST_DIR"))).into()
}
