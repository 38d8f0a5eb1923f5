//! What `cdk-core` must know of an element at run time, as strings of words: a table of them would
//! cost far more to compile.

use crate::model::{Field, Form, Presence, Provider, Shape, Type};

/// `name=type` for each argument that can be set.
pub fn arguments(shape: &Shape) -> String {
    let settable = shape
        .fields
        .iter()
        .filter(|field| field.presence != Presence::Computed && is_word(&field.name));
    let describe = |field: &Field| match field.form {
        Form::Block { .. } => format!("{}=block", field.name),
        _ if field.ty.to_string().contains("tuple") => format!("{}=any", field.name),
        _ => format!("{}={}", field.name, field.ty),
    };
    Vec::from_iter(settable.map(describe)).join(" ")
}

/// The paths of the fields that are `marked`, such as `master_auth.*.client_key`.
pub fn paths(provider: &Provider, shape: &Shape, marked: fn(&Field) -> bool) -> String {
    Vec::from_iter(in_shape(provider, shape, marked).into_iter().filter(|path| !path.is_empty()))
        .join(" ")
}

fn in_shape(provider: &Provider, shape: &Shape, marked: fn(&Field) -> bool) -> Vec<String> {
    let mut paths = Vec::new();
    for field in &shape.fields {
        let below =
            if marked(field) { vec![String::new()] } else { in_type(provider, &field.ty, marked) };
        if is_word(&field.name) {
            paths.extend(below.iter().map(|path| join(&field.name, path)));
        } else if !below.is_empty() {
            // The path cannot be spelt, so the whole object counts as marked.
            paths.push(String::new());
        }
    }
    paths
}

fn in_type(provider: &Provider, ty: &Type, marked: fn(&Field) -> bool) -> Vec<String> {
    match ty {
        Type::Object(object) => in_shape(provider, &provider[object.shape], marked),
        Type::List(item) | Type::Set(item) | Type::Map(item) => {
            in_type(provider, item, marked).iter().map(|path| join("*", path)).collect()
        }
        // The objects of a tuple are plain types, whose fields carry no marks.
        _ => Vec::new(),
    }
}

fn join(step: &str, rest: &str) -> String {
    if rest.is_empty() { step.to_owned() } else { format!("{step}.{rest}") }
}

fn is_word(name: &str) -> bool {
    !name.is_empty() && !name.contains(|c: char| c.is_whitespace() || ".=*".contains(c))
}
