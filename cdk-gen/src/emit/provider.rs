//! The crate of one provider.

use super::code::put;
use super::objects::{Objects, reference_type, rust_type};
use super::{docs, tables};
use crate::model::{Element, Function, Kind, Provider, names};
use crate::schema::without_default_host;

const FUNCTIONS: &str = "crate::functions";

/// The text of `lib.rs` for `provider`.
pub fn provider_code(provider: &Provider) -> String {
    let in_elements = provider.elements.iter().flat_map(|element| {
        let module = format!("{}::{}", module_of(element.kind), element.names.module);
        element.shape.objects().into_iter().map(move |object| (module.clone(), object))
    });
    let in_functions = provider
        .functions
        .iter()
        .flat_map(|function| function.returns.objects())
        .map(|object| (FUNCTIONS.to_owned(), object));
    let mut out = Objects::new(provider, provider.request.docs, in_elements.chain(in_functions));
    header(&mut out, provider);

    for elements in provider.elements.chunk_by(|a, b| a.kind == b.kind) {
        let kind = elements[0].kind;
        if let Some(module) = kind.module() {
            put!(out.code, "/// The provider's {}s.", kind.noun());
            out.code.open(format_args!("pub mod {module}"));
            out.code.import_binding();
        }
        elements.iter().for_each(|one| element(&mut out, provider, one));
        if kind.module().is_some() {
            out.code.close();
        }
    }
    if !provider.functions.is_empty() {
        put!(out.code, "/// The provider's functions.");
        out.code.open(format_args!("pub mod functions"));
        out.code.import_binding();
        provider.functions.iter().for_each(|one| function(&mut out, provider, one));
        out.code.close();
    }
    out.finish()
}

fn module_of(kind: Kind) -> String {
    kind.module().map_or_else(|| "crate".into(), |module| format!("crate::{module}"))
}

fn header(out: &mut Objects<'_>, provider: &Provider) {
    let request = &provider.request;
    let (name, source, fingerprint) = (&request.name, &request.source, request.fingerprint());
    // A saved schema does not tell its version, so the user's constraint is all that can hold
    // Terraform to it.
    let version =
        provider.version.as_deref().or(request.schema.as_ref().and(request.version.as_deref()));
    let title = docs::code_span(format!("{source} {}", version.unwrap_or_default()).trim_end());
    put!(out.code, "//! The Terraform provider {title}. Configure it with [`Provider`].");
    out.code.crate_header();
    put!(
        out.code,
        "static PROVIDER: b::ProviderSchema = \
         b::ProviderSchema {{ name: {name:?}, source: {source:?}, version: {version:?}, request: \
         {fingerprint:?} }};"
    );
}

fn element<'a>(out: &mut Objects<'a>, provider: &Provider, element: &'a Element) {
    let Element { kind, type_name, names, shape, .. } = element;
    let section = match kind {
        Kind::Provider => None,
        Kind::Resource => Some("resources"),
        Kind::DataSource => Some("data-sources"),
        Kind::Ephemeral => Some("ephemeral-resources"),
        Kind::Action => Some("actions"),
    };
    let page = section.map(|section| {
        format!("/{section}/{}", names::without_prefix(type_name, provider.request.type_name()))
    });
    out.document(
        &summary(provider, kind.noun(), type_name, &page.unwrap_or_default()),
        &element.docs,
    );
    out.alias(type_name, &names.handle);
    out.define(&module_of(*kind), names, shape);

    let arguments = tables::arguments(shape);
    let secrets = tables::paths(provider, shape, |field| field.sensitive);
    let write_only = tables::paths(provider, shape, |field| field.write_only);
    put!(
        out.code,
        "::cdk_core::element_type!({}, {}, {kind:?}, b::Schema {{ type_name: {type_name:?}, \
         provider: &crate::PROVIDER, \
         arguments: {arguments:?}, secrets: {secrets:?}, write_only: {write_only:?} }});",
        names.handle,
        names.builder
    );
}

fn function(
    out: &mut Objects<'_>,
    provider: &Provider,
    function @ Function { name, ident, .. }: &Function,
) {
    let mut described = function.docs.clone();
    let (mut parameters, mut fixed, mut rest) = (Vec::new(), Vec::new(), String::new());
    for parameter in &function.parameters {
        let (ident, accepts) =
            (&parameter.ident, format!("impl b::IntoExpr<{}>", rust_type(&parameter.ty, "self")));
        if parameter.variadic {
            parameters.push(format!("{ident}: impl IntoIterator<Item = {accepts}>"));
            rest = format!(".into_iter().chain({ident}.into_iter().map(b::argument))");
        } else {
            parameters.push(format!("{ident}: {accepts}"));
            fixed.push(format!("b::argument({ident})"));
        }
        if !parameter.description.is_empty() {
            described.description += &format!("\n\n- `{ident}`: {}", parameter.description);
        }
    }
    out.document(&summary(provider, "function", name, &format!("/functions/{name}")), &described);
    out.alias(name, ident);
    let (parameters, fixed, returned) =
        (parameters.join(", "), fixed.join(", "), reference_type(&function.returns, "self"));
    put!(
        out.code,
        "#[track_caller] pub fn {ident}({parameters}) -> {returned} {{ b::call(&crate::PROVIDER, \
         {name:?}, [{fixed}]{rest}) }}"
    );
    function.returns.objects().into_iter().for_each(|object| out.nested(FUNCTIONS, object));
}

/// Names the item, linked to its `page` of the provider's manual if that is on the public registry.
fn summary(provider: &Provider, noun: &str, name: &str, page: &str) -> String {
    let (name, source) = (docs::code_span(name), without_default_host(&provider.request.source));
    let path = format!("{source}/{}/docs{page}", provider.version.as_deref().unwrap_or("latest"));
    let is_public = source.split('/').count() == 2
        && path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    if provider.request.docs && is_public {
        format!("The [{name}](https://registry.terraform.io/providers/{path}) {noun}.")
    } else {
        format!("The {name} {noun}.")
    }
}
