//! What `cdk-core` must know of an element at run time, in the form of
//! [`cdk_project::schema_table`].

use cdk_project::schema_table::{self, Step, can_hold};

use crate::model::{Field, Form, Presence, Provider, Shape, Type};

type Path<'a> = Vec<Step<'a>>;

/// The name and the type of each argument that can be set.
pub fn arguments(shape: &Shape) -> String {
    let is_listed = |field: &&Field| field.presence != Presence::Computed && can_hold(&field.name);
    let type_of = |field: &Field| match (&field.form, field.ty.to_string()) {
        (Form::Block { .. }, _) => schema_table::BLOCK.to_owned(),
        (_, ty) if ty.contains("tuple") => "any".to_owned(),
        (_, ty) => ty,
    };
    let listed = shape.fields.iter().filter(is_listed);
    schema_table::write_arguments(listed.map(|field| (&*field.name, type_of(field))))
}

/// The paths of the fields that are `marked`, such as `master_auth.*.client_key`.
pub fn paths(provider: &Provider, shape: &Shape, marked: fn(&Field) -> bool) -> String {
    let paths = in_shape(provider, shape, marked);
    schema_table::write_paths(paths.into_iter().filter(|path| !path.is_empty()))
}

fn in_shape<'a>(
    provider: &'a Provider,
    shape: &'a Shape,
    marked: fn(&Field) -> bool,
) -> Vec<Path<'a>> {
    let mut paths = Vec::new();
    for field in &shape.fields {
        let below =
            if marked(field) { vec![Path::new()] } else { in_type(provider, &field.ty, marked) };
        if can_hold(&field.name) {
            paths.extend(after(Step::Field(&field.name), below));
        } else if !below.is_empty() {
            // The path cannot be written, so the whole object counts as marked.
            paths.push(Path::new());
        }
    }
    paths
}

fn in_type<'a>(provider: &'a Provider, ty: &Type, marked: fn(&Field) -> bool) -> Vec<Path<'a>> {
    match ty {
        Type::Object(object) => in_shape(provider, &provider[object.shape], marked),
        Type::List(item) | Type::Map(item) => after(Step::Item, in_type(provider, item, marked)),
        Type::Set(item) => after(Step::SetItem, in_type(provider, item, marked)),
        // The objects of a tuple are plain types, whose fields carry no marks.
        _ => Vec::new(),
    }
}

fn after<'a>(first: Step<'a>, mut paths: Vec<Path<'a>>) -> Vec<Path<'a>> {
    paths.iter_mut().for_each(|path| path.insert(0, first));
    paths
}
