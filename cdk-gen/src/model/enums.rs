//! The strings that a JSON Schema's `enum` and `const` allow.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::values::Source;
use super::{Field, Object, Type};
use crate::schema::allowed::Allowed;
use crate::schema::structure::{allowed, merged_parts, pointer, values_of_map};

/// All the schemas that apply to one value.
pub struct Schemas<'a> {
    root: &'a Value,
    parts: Vec<&'a Value>,
}

impl<'a> Schemas<'a> {
    pub fn of(root: &'a Value) -> Self {
        Self::resolve(root, vec![root])
    }

    /// `pending`, with all that they refer to or are merged with.
    fn resolve(root: &'a Value, mut pending: Vec<&'a Value>) -> Self {
        let (mut parts, mut seen) = (Vec::new(), HashSet::new());
        while let Some(schema) = pending.pop() {
            if schema.is_object() && seen.insert(std::ptr::from_ref(schema)) {
                let target = schema["$ref"].as_str().and_then(|to| root.pointer(&pointer(to)?));
                pending.extend(merged_parts(schema).chain(target));
                parts.push(schema);
            }
        }
        Self { root, parts }
    }

    fn step(&self, to: impl Fn(&'a Value) -> &'a Value) -> Self {
        Self::resolve(self.root, self.parts.iter().map(|part| to(part)).collect())
    }

    /// The schemas of `field`, or of its items if it is a collection.
    fn innermost(&self, field: &Field) -> Self {
        let (mut schemas, mut ty) = (self.step(|part| &part["properties"][&field.name]), &field.ty);
        loop {
            (schemas, ty) = match ty {
                Type::List(item) => (schemas.step(|part| &part["items"]), item),
                Type::Map(item) => (schemas.step(values_of_map), item),
                _ => return schemas,
            };
        }
    }
}

impl Source for Schemas<'_> {
    fn key(&self) -> Vec<usize> {
        self.parts.iter().map(|part| std::ptr::from_ref(*part).addr()).collect()
    }

    fn allowed(&self, field: &Field) -> Option<Allowed> {
        let parts = self.innermost(field).parts;
        let lists = parts.into_iter().map(allowed).filter(|list| !list.is_empty());
        let strings = |list: &[Value]| {
            BTreeSet::from_iter(list.iter().filter_map(Value::as_str).map(str::to_owned))
        };
        let strings = lists.map(strings).reduce(|a, b| &a & &b)?;
        (!strings.is_empty()).then(|| Allowed { strings, ..Allowed::default() })
    }

    fn inside(&self, field: &Field, _: &Object) -> Self {
        self.innermost(field)
    }
}
