//! The fields of a provider's types, as far as is needed to write a configuration for one.
//!
//! A block is decoded only when its fields are asked for, since a few types have megabytes of them.

use std::collections::BTreeMap;

use bytes::Bytes;
use prost::Message;

use crate::Protocol;
use crate::grpc::Status;
use crate::schema::Schema;

/// What a type is to the engine.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The provider's own configuration.
    Provider,
    /// A managed resource.
    Resource,
    /// A data source.
    DataSource,
    /// An ephemeral resource.
    Ephemeral,
    /// An action.
    Action,
}

/// Something that a provider takes a configuration for.
#[derive(Debug, Clone)]
pub struct Type {
    /// What it is.
    pub kind: Kind,
    /// Such as `aws_instance`. It is empty for the provider's own configuration.
    pub name: String,
    /// Its fields.
    pub body: Body,
}

/// The fields of a block, or of an attribute with nested attributes.
#[derive(Debug, Clone)]
pub struct Body {
    protocol: Protocol,
    is_block: bool,
    encoded: Bytes,
}

/// An attribute or a nested block.
#[derive(Debug)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Whether a configuration may set it.
    pub is_argument: bool,
    /// Whether the provider may set it.
    pub is_computed: bool,
    /// What it holds.
    pub content: Content,
}

/// What a [`Field`] holds.
#[derive(Debug)]
pub enum Content {
    /// A value of this type, which is in Terraform's JSON notation.
    Plain(Bytes),
    /// Objects with these fields.
    Nested(Nesting, Body),
}

/// How nested objects are collected. A set is sent like a list.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nesting {
    /// There is one.
    Single,
    /// In a list or a set.
    Sequence,
    /// Each under a key.
    Map,
}

impl Schema {
    /// Every type, ordered by kind and then by name.
    pub fn outlines(&self) -> Result<Vec<Type>, Status> {
        let answer: wire::Answer = decode(&self.types)?;
        let actions = answer.actions.into_iter();
        let kinds = [
            (Kind::Provider, answer.provider.map(|it| (String::new(), it)).into_iter().collect()),
            (Kind::Resource, answer.resources),
            (Kind::DataSource, answer.data_sources),
            (Kind::Ephemeral, answer.ephemerals),
            (Kind::Action, actions.filter_map(|(name, it)| Some((name, it.schema?))).collect()),
        ];
        let mut types = Vec::new();
        for (kind, schemas) in kinds {
            types.extend(schemas.into_iter().map(|(name, schema)| {
                let body = Body { protocol: self.protocol, is_block: true, encoded: schema.block };
                Type { kind, name, body }
            }));
        }
        Ok(types)
    }
}

impl Body {
    /// Whether it is written as a block. Where there are none, the engine sends an empty collection
    /// of blocks, but null for an attribute.
    pub fn is_block(&self) -> bool {
        self.is_block
    }

    /// How many bytes its schema has, with all that is nested in it.
    pub fn size(&self) -> usize {
        self.encoded.len()
    }

    /// Its fields, by name.
    pub fn fields(&self) -> Result<Vec<Field>, Status> {
        let (attributes, blocks) = if self.is_block {
            let block: wire::Block = decode(&self.encoded)?;
            (block.attributes, block.blocks)
        } else {
            (decode::<wire::Object>(&self.encoded)?.attributes, Vec::new())
        };
        let blocks = blocks.into_iter().map(|nested| {
            let content = self.nested(nested.nesting, true, nested.block);
            Ok(Field { name: nested.name, is_argument: true, is_computed: false, content })
        });
        let fields = attributes.iter().map(|encoded| self.attribute(encoded)).chain(blocks);
        let mut fields = fields.collect::<Result<Vec<_>, _>>()?;
        fields.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(fields)
    }

    fn attribute(&self, encoded: &Bytes) -> Result<Field, Status> {
        let wire::Attribute { name, type_json, required, optional, computed } = decode(encoded)?;
        let content = if self.protocol == Protocol::V6 && type_json.is_empty() {
            let object = decode::<wire::NestedAttribute>(encoded)?.object;
            self.nested(decode::<wire::Object>(&object)?.nesting, false, object)
        } else {
            Content::Plain(type_json)
        };
        Ok(Field { name, is_argument: required || optional, is_computed: computed, content })
    }

    fn nested(&self, nesting: i32, is_block: bool, encoded: Bytes) -> Content {
        use crate::messages::NestedType;
        let nesting = match nesting {
            NestedType::LIST | NestedType::SET => Nesting::Sequence,
            NestedType::MAP => Nesting::Map,
            _ => Nesting::Single,
        };
        Content::Nested(nesting, Self { protocol: self.protocol, is_block, encoded })
    }
}

fn decode<T: Message + Default>(encoded: &Bytes) -> Result<T, Status> {
    T::decode(encoded.clone()).map_err(Status::internal)
}

/// Unlike [`crate::messages`], these fit both versions, and leave what is nested as bytes.
mod wire {
    use super::*;

    #[derive(Message)]
    pub struct Answer {
        #[prost(message, optional, tag = "1")]
        pub provider: Option<TypeSchema>,
        #[prost(btree_map = "string, message", tag = "2")]
        pub resources: BTreeMap<String, TypeSchema>,
        #[prost(btree_map = "string, message", tag = "3")]
        pub data_sources: BTreeMap<String, TypeSchema>,
        #[prost(btree_map = "string, message", tag = "8")]
        pub ephemerals: BTreeMap<String, TypeSchema>,
        #[prost(btree_map = "string, message", tag = "11")]
        pub actions: BTreeMap<String, ActionSchema>,
    }

    #[derive(PartialEq, Message)]
    pub struct ActionSchema {
        #[prost(message, optional, tag = "1")]
        pub schema: Option<TypeSchema>,
    }

    #[derive(PartialEq, Message)]
    pub struct TypeSchema {
        #[prost(bytes = "bytes", tag = "2")]
        pub block: Bytes,
    }

    #[derive(Message)]
    pub struct Block {
        #[prost(bytes = "bytes", repeated, tag = "2")]
        pub attributes: Vec<Bytes>,
        #[prost(message, repeated, tag = "3")]
        pub blocks: Vec<NestedBlock>,
    }

    #[derive(Message)]
    pub struct NestedBlock {
        #[prost(string, tag = "1")]
        pub name: String,
        #[prost(bytes = "bytes", tag = "2")]
        pub block: Bytes,
        #[prost(int32, tag = "3")]
        pub nesting: i32,
    }

    #[derive(Message)]
    pub struct Attribute {
        #[prost(string, tag = "1")]
        pub name: String,
        #[prost(bytes = "bytes", tag = "2")]
        pub type_json: Bytes,
        #[prost(bool, tag = "4")]
        pub required: bool,
        #[prost(bool, tag = "5")]
        pub optional: bool,
        #[prost(bool, tag = "6")]
        pub computed: bool,
    }

    /// The rest of an attribute in version 6. Version 5 has a flag under this number.
    #[derive(Message)]
    pub struct NestedAttribute {
        #[prost(bytes = "bytes", tag = "10")]
        pub object: Bytes,
    }

    #[derive(Message)]
    pub struct Object {
        #[prost(bytes = "bytes", repeated, tag = "1")]
        pub attributes: Vec<Bytes>,
        #[prost(int32, tag = "3")]
        pub nesting: i32,
    }
}
