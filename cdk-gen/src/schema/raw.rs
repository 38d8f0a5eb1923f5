//! The JSON of `terraform providers schema -json`, as it is.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, IgnoredAny, SeqAccess, Visitor};
use serde_json::value::RawValue;

pub type Unparsed = BTreeMap<String, Box<RawValue>>;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Provider {
    pub provider: Option<Box<RawValue>>,
    pub resource_schemas: Unparsed,
    pub data_source_schemas: Unparsed,
    pub ephemeral_resource_schemas: Unparsed,
    pub action_schemas: Unparsed,
    pub functions: Unparsed,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Element {
    pub block: Block,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Block {
    pub attributes: BTreeMap<String, Attribute>,
    pub block_types: BTreeMap<String, NestedBlock>,
    pub description: String,
    pub deprecated: bool,
    pub deprecation_message: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Attribute {
    #[serde(rename = "type")]
    pub ty: Type,
    pub nested_type: Option<NestedType>,
    pub description: String,
    pub required: bool,
    pub optional: bool,
    pub computed: bool,
    pub sensitive: bool,
    pub write_only: bool,
    pub deprecated: bool,
    pub deprecation_message: String,
}

#[derive(Deserialize)]
pub struct NestedType {
    #[serde(default)]
    pub attributes: BTreeMap<String, Attribute>,
    pub nesting_mode: Nesting,
}

#[derive(Deserialize)]
pub struct NestedBlock {
    #[serde(default)]
    pub block: Block,
    pub nesting_mode: Nesting,
    #[serde(default)]
    pub min_items: u32,
    #[serde(default)]
    pub max_items: u32,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Nesting {
    /// A group differs from a single block only in what it reads as when left out.
    #[serde(alias = "group")]
    Single,
    List,
    Set,
    Map,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Function {
    pub description: String,
    pub summary: String,
    pub deprecation_message: String,
    pub return_type: Type,
    pub parameters: Vec<Parameter>,
    pub variadic_parameter: Option<Parameter>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Parameter {
    pub name: String,
    pub description: String,
    #[serde(rename = "type")]
    pub ty: Type,
}

/// A type in Terraform's JSON notation: `"string"`, `["list", "bool"]` or
/// `["object", { "a": "number" }]`.
#[derive(Default)]
pub enum Type {
    String,
    Number,
    Bool,
    #[default]
    Dynamic,
    Collection(Nesting, Box<Type>),
    Tuple(Vec<Type>),
    Object(BTreeMap<String, Type>),
}

impl<'de> Deserialize<'de> for Type {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TypeVisitor)
    }
}

struct TypeVisitor;

impl<'de> Visitor<'de> for TypeVisitor {
    type Value = Type;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a Terraform type")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Type, E> {
        match name {
            "string" => Ok(Type::String),
            "number" => Ok(Type::Number),
            "bool" => Ok(Type::Bool),
            "dynamic" => Ok(Type::Dynamic),
            _ => Err(E::unknown_variant(name, &["string", "number", "bool", "dynamic"])),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Type, A::Error> {
        fn next<'de, T: Deserialize<'de>, A: SeqAccess<'de>>(items: &mut A) -> Result<T, A::Error> {
            items.next_element()?.ok_or_else(|| de::Error::custom("a type is incomplete"))
        }
        let ty = match next::<String, A>(&mut items)?.as_str() {
            "list" => Type::Collection(Nesting::List, next(&mut items)?),
            "set" => Type::Collection(Nesting::Set, next(&mut items)?),
            "map" => Type::Collection(Nesting::Map, next(&mut items)?),
            "tuple" => Type::Tuple(next(&mut items)?),
            "object" => Type::Object(next(&mut items)?),
            name => {
                return Err(de::Error::unknown_variant(
                    name,
                    &["list", "set", "map", "tuple", "object"],
                ));
            }
        };
        // An object may go on to list its optional fields. Every field may be null, so all are
        // optional to us.
        items.next_element::<IgnoredAny>()?;
        Ok(ty)
    }
}
