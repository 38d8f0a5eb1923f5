//! `#[derive(Value)]`

use heck::ToSnakeCase;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Attribute, Data, DataEnum, DeriveInput, Error, Fields, FieldsNamed, LitStr, Result};

use crate::tokens::{is_mark, split_at_commas};

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let unsupported = |what: &str| {
        Err(Error::new(input.ident.span(), format!("a Terraform type cannot be {what}")))
    };
    if !input.generics.params.is_empty() {
        return unsupported("generic; for borrowed text use `String` or `&'static str`");
    }
    let specific = match &input.data {
        Data::Struct(data) => match &data.fields {
            Fields::Named(fields) => object(input, fields)?,
            _ => return unsupported("a struct without named fields"),
        },
        Data::Enum(data) => choice(&input.ident, data)?,
        Data::Union(_) => return unsupported("a union"),
    };
    let name = &input.ident;
    Ok(quote! {
        impl ::cdk_core::Fits<#name> for #name {}
        impl ::cdk_core::Fits<::cdk_core::Dynamic> for #name {}
        #specific
    })
}

/// A struct is an object, and gains a `…Ref` struct with a getter for each field.
fn object(input: &DeriveInput, fields: &FieldsNamed) -> Result<TokenStream> {
    let DeriveInput { ident: name, vis, .. } = input;
    let reference = format_ident!("{name}Ref");
    let (mut entries, mut constraints, mut getters, mut keys) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for field in &fields.named {
        let (ident, ty) = (field.ident.as_ref().expect("the fields are named"), &field.ty);
        let options = Options::parse(&field.attrs)?;
        let key =
            unique(options.rename.unwrap_or_else(|| ident.unraw().to_string()), ident, &mut keys)?;
        let field_type = quote_spanned!(ty.span()=> <#ty as ::cdk_core::OptionalValue>::Ty);
        let default = match options.default {
            Some(value) => quote!(Some(::cdk_core::binding::argument::<#field_type>(#value))),
            None => quote!(None),
        };
        let doc = format!("The attribute `{key}`.");
        entries.push(quote!((
            ::cdk_core::binding::text(#key),
            ::cdk_core::binding::field(&self.#ident, #default),
        )));
        constraints.push(quote!(::cdk_core::binding::Field::of::<#ty>(#key, #default)));
        getters.push(quote! {
            #[doc = #doc]
            pub fn #ident(&self) -> <#field_type as ::cdk_core::Type>::Ref {
                self.0.get(#key)
            }
        });
    }
    let doc = format!("A [`{name}`] that only Terraform knows.");
    Ok(quote! {
        #[doc = #doc]
        #[derive(Clone)]
        #vis struct #reference(::cdk_core::binding::Term);

        #[allow(dead_code, private_interfaces)]
        #[allow(clippy::wrong_self_convention, clippy::should_implement_trait)]
        impl #reference { #(#getters)* }

        impl ::cdk_core::Ref for #reference {
            fn from_term(term: ::cdk_core::binding::Term) -> Self { Self(term) }
        }
        impl ::cdk_core::Value for #reference {
            type Ty = #name;
            fn to_term(&self) -> ::cdk_core::binding::Term { ::core::clone::Clone::clone(&self.0) }
        }
        impl ::cdk_core::Value for #name {
            type Ty = Self;
            fn to_term(&self) -> ::cdk_core::binding::Term {
                ::cdk_core::binding::entries(::std::vec![#(#entries),*])
            }
        }
        impl ::cdk_core::Type for #name {
            type Ref = #reference;
            type Leaf = Self;
            fn constraint() -> ::cdk_core::binding::Constraint {
                ::cdk_core::binding::Constraint::Object(::std::vec![#(#constraints),*])
            }
        }
    })
}

/// An enum is a string that must be one of its variants.
fn choice(name: &Ident, data: &DataEnum) -> Result<TokenStream> {
    let mut texts = Vec::new();
    for variant in &data.variants {
        let options = Options::parse(&variant.attrs)?;
        if !matches!(variant.fields, Fields::Unit) || options.default.is_some() {
            let message =
                "an enum is a Terraform string, so a variant cannot hold data or have a default";
            return Err(Error::new(variant.ident.span(), message));
        }
        let text =
            options.rename.unwrap_or_else(|| variant.ident.unraw().to_string().to_snake_case());
        unique(text, &variant.ident, &mut texts)?;
    }
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    Ok(quote! {
        impl ::cdk_core::Fits<::std::string::String> for #name {}
        impl ::cdk_core::binding::Textual for #name {}
        impl ::cdk_core::Value for #name {
            type Ty = Self;
            fn to_term(&self) -> ::cdk_core::binding::Term {
                ::cdk_core::binding::text(match *self { #(Self::#variants => #texts),* })
            }
        }
        impl ::cdk_core::Type for #name {
            type Ref = ::cdk_core::Expr<Self>;
            type Leaf = Self;
            fn constraint() -> ::cdk_core::binding::Constraint {
                // Terraform's callers may pick any variant, so none is dead code.
                #(let _ = Self::#variants;)*
                ::cdk_core::binding::Constraint::OneOf(&[#(#texts),*])
            }
        }
    })
}

fn unique(name: String, owner: &Ident, taken: &mut Vec<String>) -> Result<String> {
    if taken.contains(&name) {
        return Err(Error::new(owner.span(), format!("the Terraform name `{name}` is used twice")));
    }
    taken.push(name.clone());
    Ok(name)
}

/// The content of `#[value(..)]`.
#[derive(Default)]
struct Options {
    rename: Option<String>,
    default: Option<TokenStream>,
}

impl Options {
    fn parse(attributes: &[Attribute]) -> Result<Self> {
        let mut options = Self::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("value")) {
            for option in split_at_commas(attribute.meta.require_list()?.tokens.clone())? {
                let value = || option.iter().skip(2).cloned().collect();
                match &option[..] {
                    [TokenTree::Ident(key), equals, _, ..]
                        if is_mark(equals, '=') && key == "rename" =>
                    {
                        options.rename = Some(syn::parse2::<LitStr>(value())?.value());
                    }
                    [TokenTree::Ident(key), equals, _, ..]
                        if is_mark(equals, '=') && key == "default" =>
                    {
                        options.default = Some(value());
                    }
                    _ => {
                        return Err(Error::new(
                            option[0].span(),
                            "expected `rename = \"name\"` or `default = value`",
                        ));
                    }
                }
            }
        }
        Ok(options)
    }
}
