//! What each derive writes. The items that the code uses are in `cdk_provider::derived`.

use heck::ToSnakeCase;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Error, Fields, Result};

use crate::builder;
use crate::model::{Field, Kind, Options, is_terraform_name};

pub fn derive(kind: Kind, input: &DeriveInput) -> Result<TokenStream> {
    if !input.generics.params.is_empty() {
        let message = "a Terraform type cannot be generic; for borrowed text use `String`";
        return Err(Error::new(input.generics.span(), message));
    }
    let options = Options::parse(&input.attrs, kind.options())?;
    if let (Kind::PlainValue, Data::Enum(data)) = (kind, &input.data) {
        return choice(input, data);
    }
    let all = Field::all(kind, input)?;
    let fields = Vec::from_iter(all.iter().filter(|field| !field.options.skip));
    let parts = [
        builder::handle(input, &fields),
        builder::builder(input, &fields),
        conversions(input, &fields, &all),
        match kind {
            Kind::PlainValue => object(input),
            _ => element(kind, input, options)?,
        },
    ];
    Ok(parts.into_iter().collect())
}

/// Implements `Fields`.
fn conversions(input: &DeriveInput, fields: &[&Field<'_>], all: &[Field<'_>]) -> TokenStream {
    let (target, derived) = (&input.ident, quote!(::cdk_provider::derived));
    let descriptions = fields.iter().map(|field| describe(field));
    let (idents, names): (Vec<_>, Vec<_>) = fields.iter().map(|it| (it.ident, &it.name)).unzip();
    let skipped = all.iter().filter(|field| field.options.skip).map(|field| field.ident);
    let indexes = 0..fields.len();
    quote! {
        impl #derived::Fields for #target {
            const FIELDS: &'static [#derived::Field] = &[#(#descriptions),*];

            fn from_object(_object: &#derived::Data) -> ::cdk_provider::Result<Self> {
                ::core::result::Result::Ok(Self {
                    #(#idents: <Self as #derived::Fields>::FIELDS[#indexes].read(_object)?,)*
                    #(#skipped: ::core::default::Default::default(),)*
                })
            }

            fn to_object(&self) -> #derived::Data {
                #derived::Data::object([
                    #((#names, ::cdk_provider::PlainValue::to_data(&self.#idents))),*
                ])
            }
        }
    }
}

/// A `Field`.
fn describe(field @ Field { name, ty, options, .. }: &Field<'_>) -> TokenStream {
    let Options { description, sensitive, write_only, replace, .. } = options;
    let derived = quote!(::cdk_provider::derived);
    let plain = quote_spanned!(ty.span()=> <#ty as ::cdk_provider::PlainValue>);
    let presence = match &options.default {
        Some(value) => quote!(Default(|| #plain::to_data(&{ let it: #ty = #value; it }))),
        None if field.is_required() => quote!(Required),
        None => quote!(Optional),
    };
    let changes_with = match &options.changes_with {
        Some(names) => quote!(Some(&[#(#names),*])),
        None => quote!(None),
    };
    let given = field.inside_option.unwrap_or(ty);
    let validate = options.validate.iter();
    quote! {
        #derived::Field {
            name: #name,
            description: #description,
            shape: #plain::SHAPE,
            presence: #derived::Presence::#presence,
            sensitive: #sensitive,
            write_only: #write_only,
            replace: #replace,
            changes_with: ::core::option::Option::#changes_with,
            check: |data| {
                let _value = <#given as ::cdk_provider::PlainValue>::from_data(data)?;
                #(let () = #validate(&_value).map_err(#derived::rejection)?;)*
                ::core::result::Result::Ok(())
            },
        }
    }
}

/// Makes a struct a value inside a resource, or the outputs of one.
fn object(input: &DeriveInput) -> TokenStream {
    let (handle, builder) = (builder::handle_name(input), builder::builder_name(input));
    let target = &input.ident;
    quote!(::cdk_provider::plain_object!(#target, #handle, #builder);)
}

/// Makes a struct a resource, a data source or a provider.
fn element(kind: Kind, input: &DeriveInput, options: Options) -> Result<TokenStream> {
    let Options { name, description, provider, version, .. } = options;
    let (handle, builder) = (builder::handle_name(input), builder::builder_name(input));
    let target = &input.ident;
    let refuse = |rule: &str| {
        let message = format!("{rule}; choose another with `#[resource(name = \"..\")]`");
        Err(Error::new(target.span(), message))
    };
    if kind == Kind::Provider {
        let name = name.unwrap_or_else(|| target.unraw().to_string().to_lowercase());
        // Terraform takes what stands before a type's first `_` for its provider.
        if !is_terraform_name(&name) || name.contains('_') {
            return refuse("a provider's name has only a to z and digits");
        }
        return Ok(quote_spanned! {target.span()=>
            ::cdk_provider::provider_type!(#target, #handle, #builder, #name, #description);
        });
    }
    let name = name.unwrap_or_else(|| target.unraw().to_string().to_snake_case());
    if !is_terraform_name(&name) {
        return refuse("a type's name has only a to z, digits and `_`");
    }
    let provider = provider.map_or(quote!(::cdk_provider::DefaultProvider), |it| quote!(#it));
    let (kind, code) = match kind {
        Kind::Resource => (quote!(Resource), quote!(Lifecycle::State)),
        _ => (quote!(DataSource), quote!(Lookup::Output)),
    };
    Ok(quote_spanned! {target.span()=>
        ::cdk_provider::declared_type!(
            #kind, #code, #target, #handle, #builder, #provider, #name, #description, #version
        );
    })
}

/// An enum is a string that must be one of its variants.
fn choice(input: &DeriveInput, data: &DataEnum) -> Result<TokenStream> {
    let mut texts = Vec::new();
    for variant in &data.variants {
        let refuse = |message| Err(Error::new(variant.ident.span(), message));
        let text = Options::parse(&variant.attrs, "rename")?.name;
        let text = text.unwrap_or_else(|| variant.ident.unraw().to_string().to_snake_case());
        if !matches!(variant.fields, Fields::Unit) {
            return refuse("an enum is a Terraform string, so a variant cannot hold data");
        }
        if texts.contains(&text) {
            return refuse("this name is used twice");
        }
        texts.push(text);
    }
    let (target, variants) = (&input.ident, data.variants.iter().map(|variant| &variant.ident));
    Ok(quote!(::cdk_provider::plain_choice!(#target, #(#variants = #texts)*);))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_in_a_struct_is_named() {
        use Kind::*;
        for (kind, code, expected) in [
            (Resource, "struct A { count: u8 }", "keeps this name"),
            (Resource, "struct A { camelCase: u8 }", "only a to z"),
            (Resource, "struct A { a: u8, #[resource(rename = \"a\")] b: u8 }", "used twice"),
            (Resource, "struct A { #[resource(write_only)] a: u8 }", "must be an `Option`"),
            (Resource, "struct A { #[resource(default)] a: Option<u8> }", "always has a value"),
            (Resource, "struct A { #[resource(write_only, replace)] a: Option<u8> }", "no change"),
            (Resource, "struct A { #[resource(stable)] a: u8 }", "expected one of: rename,"),
            (Resource, "struct A<T> { a: T }", "cannot be generic"),
            (Resource, "struct A(u8);", "named fields"),
            (DataSource, "#[resource(version = 1)] struct A {}", "one of: name, provider"),
            (Provider, "#[resource(name = \"a_b\")] struct A;", "only a to z and digits"),
            (PlainValue, "struct A { #[resource(write_only)] a: Option<u8> }", "expected one of"),
            (PlainValue, "enum A { B(u8) }", "cannot hold data"),
        ] {
            let error = derive(kind, &syn::parse_str(code).unwrap()).unwrap_err().to_string();
            assert!(error.contains(expected), "{code}: {error}");
        }
    }
}
