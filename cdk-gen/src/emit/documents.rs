//! The bindings of one file of JSON Schemas.

use super::code::{Place, put};
use super::constants::Constants;
use super::docs;
use super::objects::{Homes, Objects, find_homes};
use crate::model::documents::{Document, Documents};
use crate::schema::json::Purpose;

/// The code for the `documents` of the file at `source`.
pub fn documents_code(documents: &Documents, source: &str, place: &Place) -> String {
    let root = place.root();
    let path_of =
        |module: &str| if module.is_empty() { root.clone() } else { format!("{root}::{module}") };
    let nested =
        documents.modules.iter().flat_map(|(module, all)| all.iter().map(move |one| (module, one)));
    let nested = nested.flat_map(|(module, document)| {
        let home = format!("{}::{}", path_of(module), document.names.module);
        document.shape.objects().into_iter().map(move |object| (home.clone(), object))
    });
    let mut out = Objects::new(documents, true, find_homes(documents, nested, Homes::new()), &root);
    out.converts_values = true;
    out.constants = Constants::new(&documents.values);
    out.constants.lists_values = false;
    put!(out.code, "//! Builders for what {} describes.", docs::code_span(source));
    out.code.file_header();

    for (module, all) in &documents.modules {
        if !module.is_empty() {
            put!(out.code, "/// The custom resources of this version.");
            out.code.open(format_args!("pub mod {module}"));
            out.code.import_binding();
        }
        all.iter().for_each(|one| document(&mut out, &path_of(module), one));
        if !module.is_empty() {
            out.code.close();
        }
    }
    out.finish()
}

fn document<'a>(
    out: &mut Objects<'a>,
    module: &str,
    Document { name, names, purpose, shape, docs, values }: &'a Document,
) {
    let (summary, constants) = match purpose {
        Purpose::Plain => ("A document that follows the schema.".into(), vec![]),
        Purpose::HelmValues => (
            "The values of a chart. `fns::yamlencode` makes them text for `helm_release`.".into(),
            vec![],
        ),
        Purpose::CustomResource { group, version } => {
            let api_version = format!("{group}/{version}");
            let summary = format!(
                "A {} of {}, for `kubernetes_manifest`.",
                docs::code_span(name),
                docs::code_span(&api_version)
            );
            (summary, vec![("apiVersion", api_version), ("kind", name.clone())])
        }
    };
    out.document(&summary, docs);
    out.define(module, names, shape, *values);
    let (handle, builder) = (&names.handle, &names.builder);
    out.code.open(format_args!("impl<S> {builder}<S>"));
    put!(out.code, "/// The finished value, which has only the fields that were set.");
    put!(
        out.code,
        "#[inline] #[track_caller] pub fn build(self) -> {handle} where S: b::IsGiven {{ \
         {handle}(self.0.into_object(&{constants:?})) }}"
    );
    out.code.close();
}
