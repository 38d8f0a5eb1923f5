//! A struct's builder and handle, in the shape that generated bindings have.

use heck::ToSnakeCase;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::DeriveInput;
use syn::spanned::Spanned;

use crate::model::Field;

pub fn handle_name(input: &DeriveInput) -> Ident {
    format_ident!("{}Ref", input.ident)
}

pub fn builder_name(input: &DeriveInput) -> Ident {
    format_ident!("{}Builder", input.ident)
}

pub fn handle(input: &DeriveInput, fields: &[&Field<'_>]) -> TokenStream {
    let (vis, handle) = (&input.vis, handle_name(input));
    let getter = |field: &&Field<'_>| {
        let (Field { ident, name, .. }, ty, doc) = (field, terraform_type(field), doc(field));
        quote! {
            #[doc = #doc]
            pub fn #ident(&self) -> <#ty as ::cdk_provider::derived::core::Type>::Ref {
                self.0.get(#name)
            }
        }
    };
    let getters = fields.iter().filter(|field| !field.options.write_only).map(getter);
    let doc = format!("A [`{}`] that only Terraform knows.", input.ident);
    quote! {
        #[doc = #doc]
        #[repr(transparent)]
        #vis struct #handle(::cdk_provider::derived::Term);

        ::cdk_provider::derived::core::object_type!(#handle);

        #[allow(dead_code, private_interfaces, clippy::all)]
        impl #handle { #(#getters)* }
    }
}

pub fn builder(input: &DeriveInput, fields: &[&Field<'_>]) -> TokenStream {
    let DeriveInput { ident: target, vis, .. } = input;
    let (handle, builder) = (handle_name(input), builder_name(input));
    let missing = format_ident!("{}_missing", target.to_string().to_snake_case());
    let required = Vec::from_iter(fields.iter().filter(|it| it.is_required()).map(|it| it.ident));
    let unset = state(&Vec::from_iter(required.iter().map(|ident| quote!(#missing::#ident))));
    let slots = (0..required.len()).map(|index| format_ident!("__S{index}"));
    let slots = Vec::from_iter(slots.map(|slot| quote!(#slot)));
    let setters = fields.iter().map(|field| {
        let mut next = slots.clone();
        if let Some(index) = required.iter().position(|ident| *ident == field.ident) {
            next[index] = quote!(::cdk_provider::derived::core::binding::Given);
        }
        setter(&builder, field, &state(&next))
    });
    let (current, doc) = (state(&slots), format!("Builds a [`{target}`]."));
    quote! {
        #[doc(hidden)]
        #[allow(dead_code, non_camel_case_types)]
        #vis mod #missing { #(pub struct #required;)* }

        #[doc = #doc]
        #[must_use]
        #vis struct #builder<S = #unset>(::cdk_provider::derived::Draft<S>);

        ::cdk_provider::derived::core::builder_type!(#builder, #handle);

        #[allow(dead_code, private_bounds, private_interfaces, clippy::all)]
        impl<#(#slots),*> #builder<#current> { #(#setters)* }

        #[allow(dead_code)]
        impl #target {
            /// Starts one, whose arguments may be values that only Terraform knows.
            pub fn builder() -> #builder {
                #builder(::cdk_provider::derived::Draft::EMPTY)
            }
        }
    }
}

/// `next` is the builder's state after the call.
fn setter(builder: &Ident, field: &Field<'_>, next: &TokenStream) -> TokenStream {
    let Field { ident, name, ty, .. } = field;
    let (core, accepted) = (quote!(::cdk_provider::derived::core), terraform_type(field));
    let (parameters, call) = if field.options.nested {
        let nested = quote_spanned!(ty.span()=> <#ty as ::cdk_provider::derived::Nested>);
        let parameters = quote! {
            <__R: #core::Block<#nested::Handle>>
            (self, build: impl ::core::ops::FnOnce(#nested::Builder) -> __R)
        };
        (parameters, quote!(object(#name, #nested::MODE, "", build)))
    } else if field.is_required() {
        (quote!((self, value: impl #core::IntoExpr<#accepted>)), quote!(require(#name, value)))
    } else {
        (quote!((self, value: impl #core::IntoOptional<#accepted>)), quote!(set(#name, value)))
    };
    let doc = doc(field);
    quote! {
        #[doc = #doc]
        #[track_caller]
        pub fn #ident #parameters -> #builder<#next> { #builder(self.0.#call) }
    }
}

fn terraform_type(Field { ty, .. }: &Field<'_>) -> TokenStream {
    quote_spanned!(ty.span()=> <#ty as ::cdk_provider::PlainValue>::Ty)
}

/// The field's own text is not copied, or its examples would be tested three times.
fn doc(field: &Field<'_>) -> String {
    format!("The attribute `{}`.", field.name)
}

/// The type that records which required arguments a builder has, with one slot for each. It is a
/// tree of pairs, so that it does not matter how long a tuple `cdk-core` can check.
fn state(slots: &[TokenStream]) -> TokenStream {
    if slots.len() <= 2 {
        return quote!((#(#slots,)*));
    }
    let (first, second) = slots.split_at(slots.len() / 2);
    let (first, second) = (state(first), state(second));
    quote!((#first, #second))
}
