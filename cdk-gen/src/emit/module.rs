//! The bindings of one Terraform module.

use super::code::{Place, identity, put};
use super::docs;
use super::objects::{Homes, Objects, find_homes};
use crate::model::values::ValuesId;
use crate::model::{Field, Module, Shape};

/// The code for `module`, whose calls ask Terraform for exactly `source` and `version`.
pub fn module_code(module: &Module, source: &str, version: Option<&str>, place: &Place) -> String {
    let Module { request, names, inputs, outputs, provider_aliases, .. } = module;
    let shape = Shape { fields: [&inputs.fields[..], &outputs.fields].concat(), writable: true };
    let root = place.root();
    let home = format!("{root}::{}", names.module);
    let nested = shape.objects().into_iter().map(|object| (home.clone(), object));
    let mut out = Objects::new(module, true, find_homes(module, nested, Homes::new()), &root);

    let title = docs::code_span(format!("{source} {}", version.unwrap_or_default()).trim_end());
    put!(out.code, "//! The Terraform module {title}. Call it with [`{}::builder`].", names.handle);
    out.code.file_header();
    put!(
        out.code,
        "/// A call of the module. Its builder sets the inputs, and its getters read the outputs."
    );
    if !provider_aliases.is_empty() {
        let aliases =
            Vec::from_iter(provider_aliases.iter().map(|alias| docs::code_span(alias))).join(", ");
        out.code.doc(&format!("\nIt needs `pass_provider` for {aliases}."));
    }
    out.define(&root, names, &shape, ValuesId::NONE);

    let tags =
        module.default_tags.as_ref().map_or("None".into(), |tags| format!("Some(&{tags:?})"));
    let listed = |shape: &Shape, is_marked: fn(&Field) -> bool| {
        Vec::from_iter(
            shape.fields.iter().filter(|field| is_marked(field)).map(|field| field.name.as_str()),
        )
        .join(" ")
    };
    put!(
        out.code,
        "::cdk_core::module_type!({}, {}, b::ModuleSchema {{ name: {:?}, request: {:?}, \
         source: {source:?}, version: {version:?}, secrets: {:?}, sensitive_inputs: {:?}, \
         ephemeral_inputs: {:?}, provider_aliases: {:?}, tags: {tags} }}, {});",
        names.handle,
        names.builder,
        request.name,
        (*place == Place::Crate).then(|| request.fingerprint()),
        listed(outputs, |output| output.sensitive),
        listed(inputs, |input| input.sensitive),
        listed(inputs, |input| input.write_only),
        provider_aliases.join(" "),
        identity(&["module", source]),
    );
    out.finish()
}
