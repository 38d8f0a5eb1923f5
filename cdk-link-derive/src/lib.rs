//! The derive macro of `cdk-link`, which documents it.

mod parse;

use parse::{Field, Struct};
use proc_macro::{Group, Literal, Span, TokenStream, TokenTree};

/// See the crate `cdk-link`.
#[proc_macro_derive(Links)]
pub fn derive_links(input: TokenStream) -> TokenStream {
    match Struct::parse(input) {
        Ok(item) => [reader(&item), builder(&item)].into_iter().collect(),
        Err((span, message)) => code(&format!("::core::compile_error!({message:?});"), span),
    }
}

/// Where this package was built from. `cargo-cdktf` embeds the sources there.
#[doc(hidden)]
#[proc_macro]
pub fn package_dir(_: TokenStream) -> TokenStream {
    TokenTree::from(Literal::string(env!("CARGO_MANIFEST_DIR"))).into()
}

/// `text` as tokens, for which the compiler's messages point to `span`.
fn code(text: &str, span: Span) -> TokenStream {
    fn located(tokens: TokenStream, span: Span) -> TokenStream {
        let locate = |mut token: TokenTree| {
            if let TokenTree::Group(group) = &token {
                token = Group::new(group.delimiter(), located(group.stream(), span)).into();
            }
            token.set_span(span);
            token
        };
        tokens.into_iter().map(locate).collect()
    }
    located(text.parse().expect("the macro writes valid tokens"), span)
}

/// The text that `write` gives for each field and its position, joined.
fn each(item: &Struct, write: impl Fn(usize, &Field) -> String) -> String {
    item.fields.iter().enumerate().map(|(at, field)| write(at, field)).collect()
}

/// What the deployed program calls.
fn reader(item: &Struct) -> TokenStream {
    let Struct { visibility, name, .. } = item;
    let reads = each(item, |_, field| {
        format!(
            "{}: ::cdk_link::Kind::read(&::cdk_link::Variables::new({:?}, &lookup))?,",
            field.name,
            field.link_name(),
        )
    });
    let result = "::core::result::Result<Self, ::cdk_link::Error>";
    let text = format!(
        "#[allow(dead_code, unused_variables)]
        impl {name} {{
            /// Reads every link from the environment.
            {visibility} fn from_env() -> {result} {{
                Self::from_variables(|name| ::std::env::var(name).ok())
            }}

            /// Reads every link from the variables that `lookup` knows.
            {visibility} fn from_variables(
                lookup: impl ::core::ops::Fn(&str) -> ::core::option::Option<::std::string::String>,
            ) -> {result} {{
                ::core::result::Result::Ok(Self {{ {reads} }})
            }}
        }}"
    );
    code(&text, Span::call_site())
}

/// What the infrastructure calls: a builder whose type says which fields have a resource.
fn builder(item: &Struct) -> TokenStream {
    let Struct { visibility, name, .. } = item;
    let (builder, module) = (format!("{name}Links"), format!("fields_of_{name}"));
    let states = each(item, |at, _| format!("Field{at},"));
    let linked = "::cdk_link::derived::Linked";
    // With a trait for each field, the compiler's message can name the one that is missing.
    let traits = each(item, |at, Field { name: field, .. }| {
        format!(
            "#[diagnostic::on_unimplemented(
                message = \"the link `{field}` of `{name}` is missing\",
                label = \"call `.{field}(..)` on these links\",
            )]
            pub trait HasField{at}<L> {{ fn into_link(self) -> L; }}

            #[diagnostic::do_not_recommend]
            impl<L> HasField{at}<L> for {linked}<L> {{ fn into_link(self) -> L {{ self.0 }} }}"
        )
    });
    let unlinked = each(item, |_, _| "::cdk_link::derived::Missing,".into());
    let setters = each(item, |own, Field { name, kind }| {
        let provides = format!("::cdk_link::Provides<{kind}>");
        let states = each(item, |at, _| match at == own {
            true => format!("{linked}<Resource::Link>,"),
            false => format!("Field{at},"),
        });
        let values = each(item, |at, _| match at == own {
            true => format!("{linked}(<Resource as {provides}>::provide(resource)),"),
            false => format!("self.{at},"),
        });
        format!(
            "/// Links this field to `resource`.
            pub fn {name}<Resource: {provides}>(self, resource: &Resource) -> {builder}<{states}> {{
                {builder}({values})
            }}"
        )
    });
    let bounds = each(item, |at, _| format!("Field{at}: {module}::HasField{at}<AnyLink>,"));
    let links =
        each(item, |at, field| format!("({:?}, self.{at}.into_link()),", field.link_name()));
    let text = format!(
        "#[doc(hidden)]
        #[allow(nonstandard_style)]
        {visibility} mod {module} {{ {traits} }}

        /// The links of a [`{name}`], as the infrastructure fills them in.
        #[must_use]
        {visibility} struct {builder}<{states}>({states});

        #[allow(dead_code)]
        impl {name} {{
            /// Starts the links, for the infrastructure. Each field needs a call.
            {visibility} fn links() -> {builder}<{unlinked}> {{
                {builder}({unlinked})
            }}
        }}

        #[allow(dead_code, clippy::wrong_self_convention)]
        impl<{states}> {builder}<{states}> {{ {setters} }}

        impl<AnyLink, {bounds}> ::cdk_link::LinkSet<AnyLink> for {builder}<{states}> {{
            fn into_links(self) -> ::std::vec::Vec<(&'static str, AnyLink)> {{
                ::std::vec![{links}]
            }}
        }}"
    );
    code(&text, Span::call_site())
}
