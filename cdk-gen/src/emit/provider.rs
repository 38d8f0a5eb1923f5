//! The bindings of one provider.

use std::collections::HashMap;
use std::rc::Rc;

use cdk_project::providers::without_default_host;

use super::code::{Code, Place, identity, put};
use super::constants::Constants;
use super::objects::{Homes, Objects, find_homes, reference_type, rust_type};
use super::{docs, tables};
use crate::model::values::ValuesId;
use crate::model::{Element, Function, Kind, Object, Provider, ShapeId, names};

/// The module of a provider's functions.
const FUNCTIONS: &str = "functions";

/// The text of a `lib.rs` that has all of `provider`.
pub fn provider_code(provider: &Provider) -> String {
    provider_code_in(provider, &Place::Crate)
}

/// The text of one file that has all of `provider`.
pub fn provider_code_in(provider: &Provider, place: &Place) -> String {
    let (all, root) = (Members::all(provider), place.root());
    let homes = find_homes(provider, all.objects(&root), Homes::new());
    let mut out = file_starter(provider, &root)(homes);
    header(&mut out.code, provider);
    put!(out.code, "{}", description(provider, place));
    all.write(&mut out, provider, &root);
    out.finish()
}

/// A function that starts a file of `provider`. `common` is the path of the module with `missing`.
pub(super) fn file_starter<'a>(
    provider: &'a Provider,
    common: &str,
) -> impl Fn(Homes<'a>) -> Objects<'a> {
    let (only_blocks, pages) = (Rc::new(provider.only_blocks()), Rc::new(nested_pages(provider)));
    move |homes| {
        let mut out = Objects::new(provider, provider.request.docs, homes, common);
        out.constants = Constants::new(&provider.values);
        (out.only_blocks, out.pages) = (only_blocks.clone(), pages.clone());
        out
    }
}

/// Some of a provider's types and functions.
#[derive(Default)]
pub(super) struct Members<'a> {
    /// Ordered by kind.
    pub elements: Vec<&'a Element>,
    pub functions: &'a [Function],
}

impl<'a> Members<'a> {
    pub fn all(provider: &'a Provider) -> Self {
        Self { elements: provider.elements.iter().collect(), functions: &provider.functions }
    }

    /// The outermost nested objects, each with the path of its module below `root`.
    pub fn objects(&self, root: &str) -> impl Iterator<Item = (String, &'a Object)> {
        let in_elements = self.elements.iter().flat_map(move |element| {
            let module = format!("{}::{}", module_of(element.kind, root), element.names.module);
            element.shape.objects().into_iter().map(move |object| (module.clone(), object))
        });
        let in_functions = self.functions.iter().flat_map(|function| function.returns.objects());
        in_elements.chain(in_functions.map(move |object| (format!("{root}::{FUNCTIONS}"), object)))
    }

    pub fn write(&self, out: &mut Objects<'a>, provider: &Provider, root: &str) {
        for elements in self.elements.chunk_by(|a, b| a.kind == b.kind) {
            let kind = elements[0].kind;
            if let Some(module) = kind.module() {
                open_module(&mut out.code, module, kind.noun());
                out.code.import_binding();
            }
            elements.iter().for_each(|one| element(out, provider, one, root));
            if kind.module().is_some() {
                out.code.close();
            }
        }
        if !self.functions.is_empty() {
            open_module(&mut out.code, FUNCTIONS, "function");
            out.code.import_binding();
            self.functions.iter().for_each(|one| function(out, provider, one, root));
            out.code.close();
        }
    }
}

/// Starts the module that has all that is called `noun`.
pub(super) fn open_module(code: &mut Code, module: &str, noun: &str) {
    put!(code, "/// The provider's {noun}s.");
    code.open(format_args!("pub mod {module}"));
}

fn module_of(kind: Kind, root: &str) -> String {
    kind.module().map_or_else(|| root.into(), |module| format!("{root}::{module}"))
}

/// A saved schema does not tell its version, so the user's constraint is all that can hold
/// Terraform to it.
fn required_version(Provider { request, version, .. }: &Provider) -> Option<&str> {
    version.as_deref().or(request.schema.as_ref().and(request.version.as_deref()))
}

pub(super) fn header(code: &mut Code, provider: &Provider) {
    let (source, version) = (&provider.request.source, required_version(provider));
    let title = docs::code_span(format!("{source} {}", version.unwrap_or_default()).trim_end());
    put!(code, "//! The Terraform provider {title}. Configure it with [`Provider`].");
    code.file_header();
}

/// The static item that tells synthesis which provider this is.
pub(super) fn description(provider: &Provider, place: &Place) -> String {
    let (request, version) = (&provider.request, required_version(provider));
    let (name, source, fingerprint) = (&request.name, &request.source, request.fingerprint());
    let library = match place {
        Place::Crate => "None".into(),
        Place::Library(_) => format!(
            "Some(b::Library {{ name: env!(\"CARGO_PKG_NAME\"), range: {:?} }})",
            request.version
        ),
    };
    format!(
        "static PROVIDER: b::ProviderSchema = b::ProviderSchema {{ name: {name:?}, \
         source: {source:?}, version: {version:?}, request: {fingerprint:?}, library: {library} }};"
    )
}

fn element<'a>(out: &mut Objects<'a>, provider: &Provider, element: &'a Element, root: &str) {
    let Element { kind, type_name, names, shape, .. } = element;
    out.document(&summary(kind.noun(), type_name, element_page(provider, element)), &element.docs);
    out.alias(type_name, &names.handle);
    out.define(&module_of(*kind, root), names, shape, element.values);

    let arguments = tables::arguments(shape);
    let secrets = tables::paths(provider, shape, |field| field.sensitive);
    let write_only = tables::paths(provider, shape, |field| field.write_only);
    // A provider's configuration has the name that the project gave it.
    let name = if *kind == Kind::Provider { "" } else { type_name };
    let identity = identity(&[without_default_host(&provider.request.source), kind.noun(), name]);
    let common = &out.common;
    put!(
        out.code,
        "::cdk_core::element_type!({}, {}, {kind:?}, b::Schema {{ type_name: {type_name:?}, \
         provider: &{common}::PROVIDER, arguments: {arguments:?}, secrets: {secrets:?}, \
         write_only: {write_only:?} }}, {identity});",
        names.handle,
        names.builder
    );
}

fn function(
    out: &mut Objects<'_>,
    provider: &Provider,
    function @ Function { name, ident, .. }: &Function,
    root: &str,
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
    let page = page(provider, &format!("/functions/{name}"));
    out.document(&summary("function", name, page), &described);
    out.alias(name, ident);
    let (parameters, fixed, returned) =
        (parameters.join(", "), fixed.join(", "), reference_type(&function.returns, "self"));
    put!(
        out.code,
        "#[track_caller] pub fn {ident}({parameters}) -> {returned} {{ b::call(&{}::PROVIDER, \
         {name:?}, [{fixed}]{rest}) }}",
        out.common
    );
    let module = format!("{root}::{FUNCTIONS}");
    function
        .returns
        .objects()
        .into_iter()
        .for_each(|object| out.nested(&module, object, ValuesId::NONE));
}

/// Names the item, linked to its `page` of the provider's manual.
fn summary(noun: &str, name: &str, page: Option<String>) -> String {
    let name = docs::code_span(name);
    match page {
        Some(page) => format!("The [{name}]({page}) {noun}."),
        None => format!("The {name} {noun}."),
    }
}

fn element_page(provider: &Provider, Element { kind, type_name, .. }: &Element) -> Option<String> {
    let section = match kind {
        Kind::Provider => return page(provider, ""),
        Kind::Resource => "resources",
        Kind::DataSource => "data-sources",
        Kind::Ephemeral => "ephemeral-resources",
        Kind::Action => "actions",
    };
    let name = names::without_prefix(type_name, provider.request.type_name());
    page(provider, &format!("/{section}/{name}"))
}

/// The address of a page of the provider's manual, if `docs` is on and that is on the public
/// registry.
fn page(provider: &Provider, below: &str) -> Option<String> {
    let source = without_default_host(&provider.request.source);
    let path = format!("{source}/{}/docs{below}", provider.version.as_deref().unwrap_or("latest"));
    let is_public = source.split('/').count() == 2
        && path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    (provider.request.docs && is_public)
        .then(|| format!("https://registry.terraform.io/providers/{path}"))
}

/// For each nested shape, the page of the first type that uses it.
fn nested_pages(provider: &Provider) -> HashMap<ShapeId, String> {
    let mut pages = HashMap::new();
    for element in &provider.elements {
        let Some(page) = element_page(provider, element) else { continue };
        let mut pending = element.shape.objects();
        while let Some(object) = pending.pop() {
            pages.entry(object.shape).or_insert_with(|| {
                pending.extend(provider[object.shape].objects());
                page.clone()
            });
        }
    }
    pages
}
