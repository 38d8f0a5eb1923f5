//! Types as the engine is told of them.

use cdk_core::binding::Mode;
use cdk_plugin::server::messages::{Attribute, Block, NestedType, Schema};
use serde_json::{Value, json};

use crate::registry::Signature;
use crate::value::{Field, Presence, Shape};

/// Who gives a field its value.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Argument,
    /// A write-only argument, a part of one, or a provider's setting. No plan shows its default.
    Unplanned,
    Output,
}

pub fn of_type(&Signature { description, version, arguments, outputs, .. }: &Signature) -> Schema {
    let attributes = [attributes(arguments, Role::Argument), attributes(outputs, Role::Output)];
    let block = Block { attributes: attributes.concat(), description: description.into() };
    Schema { version: version.into(), block: Some(block) }
}

pub fn of_provider(description: &str, fields: &[Field]) -> Schema {
    let attributes = attributes(fields, Role::Unplanned);
    Schema { version: 0, block: Some(Block { attributes, description: description.into() }) }
}

/// The schema of a type that has left the program. Its version is above that of any state, so the
/// engine asks us to upgrade, and we can say what is wrong.
pub fn of_former_type() -> Schema {
    Schema { version: i64::from(u32::MAX) + 1, block: Some(Block::default()) }
}

fn attributes(fields: &[Field], role: Role) -> Vec<Attribute> {
    fields.iter().map(|field| attribute(field, role)).collect()
}

fn attribute(field: &Field, role: Role) -> Attribute {
    let role = if field.write_only { Role::Unplanned } else { role };
    let nested_type = field.shape.nesting().map(|(mode, fields)| NestedType {
        attributes: attributes(fields, role),
        nesting: match mode {
            Mode::Single => NestedType::SINGLE,
            Mode::List => NestedType::LIST,
            Mode::Set => NestedType::SET,
            Mode::Map => NestedType::MAP,
        },
    });
    let is_required = matches!(field.presence, Presence::Required);
    let has_default = matches!(field.presence, Presence::Default(_));
    let mut attribute = Attribute {
        name: field.name.into(),
        type_json: if nested_type.is_some() {
            String::new()
        } else {
            type_of(field.shape).to_string()
        },
        description: field.description.into(),
        required: role != Role::Output && is_required,
        optional: role != Role::Output && !is_required,
        computed: role == Role::Output || role == Role::Argument && has_default,
        sensitive: field.is_wholly_sensitive(),
        nested_type,
        write_only: false,
    };
    if field.write_only {
        mark_write_only(&mut attribute);
    }
    attribute
}

fn mark_write_only(attribute: &mut Attribute) {
    attribute.write_only = true;
    attribute.nested_type.iter_mut().flat_map(|it| &mut it.attributes).for_each(mark_write_only);
}

fn type_of(shape: Shape) -> Value {
    match shape {
        Shape::Bool => json!("bool"),
        Shape::Number => json!("number"),
        Shape::Text => json!("string"),
        Shape::List(item) => json!(["list", type_of(*item)]),
        Shape::Set(item) => json!(["set", type_of(*item)]),
        Shape::Map(item) => json!(["map", type_of(*item)]),
        Shape::Object(fields) => {
            json!([
                "object",
                Value::from_iter(fields.iter().map(|it| (it.name, type_of(it.shape))))
            ])
        }
    }
}
