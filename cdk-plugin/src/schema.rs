//! A provider's schema, as it is sent. Versions 5 and 6 number these fields alike.
//!
//! Nothing here decodes the schema of a type, and a field that it does not know is kept.

use bytes::Bytes;
use prost::Message;

use crate::grpc::{Channel, Status};
use crate::{Method, Protocol};

/// The maps by type name in the answer to `GetProviderSchema`: resources, data sources, ephemeral
/// resources, lists and actions.
const TYPE_MAPS: [usize; 5] = [2, 3, 8, 9, 11];

/// The one in the answer to `GetResourceIdentitySchemas`.
const IDENTITY_MAPS: [usize; 1] = [1];

/// Everything that the engine asks a provider about its types.
#[derive(Debug, Clone, PartialEq)]
pub struct Schema {
    /// The version in which the answers are written.
    pub protocol: Protocol,
    /// The answer to `GetProviderSchema`.
    pub types: Bytes,
    /// The answer to `GetResourceIdentitySchemas`, which is empty if the provider has none.
    pub identities: Bytes,
}

#[derive(Message)]
struct TypesSummary {
    #[prost(bytes = "bytes", repeated, tag = "4")]
    diagnostics: Vec<Bytes>,
    #[prost(message, optional, tag = "6")]
    capabilities: Option<Capabilities>,
}

#[derive(Message)]
struct IdentitiesSummary {
    #[prost(bytes = "bytes", repeated, tag = "2")]
    diagnostics: Vec<Bytes>,
}

#[derive(Message)]
struct Capabilities {
    #[prost(bool, tag = "2")]
    get_provider_schema_optional: bool,
}

#[derive(Message)]
struct MapEntry {
    #[prost(string, tag = "1")]
    key: String,
}

impl Schema {
    /// Asks a provider. An answer with a diagnostic is a failure, since it may not be the whole
    /// schema.
    pub async fn ask(channel: &Channel, protocol: Protocol) -> Result<Self, Status> {
        let types = Self::ask_types(channel, protocol).await?.types;
        let path = protocol.path(Method::GetResourceIdentitySchemas);
        let identities = match channel.ask(&path, &[]).await {
            Err(status) if status.code == Status::UNIMPLEMENTED => Bytes::new(),
            answer => answer?,
        };
        let diagnostics = [
            TypesSummary::decode(&*types).map_err(Status::internal)?.diagnostics,
            IdentitiesSummary::decode(&*identities).map_err(Status::internal)?.diagnostics,
        ];
        if diagnostics.iter().any(|list| !list.is_empty()) {
            return Err(Status::internal("the provider's schema comes with diagnostics"));
        }
        Ok(Self { protocol, types, identities })
    }

    /// Asks a provider for its types alone, and takes whatever it answers.
    pub async fn ask_types(channel: &Channel, protocol: Protocol) -> Result<Self, Status> {
        let types = channel.ask(&protocol.path(Method::GetProviderSchema), &[]).await?;
        Ok(Self { protocol, types, identities: Bytes::new() })
    }

    /// Whether each process of the provider has to be asked for its schema before any other call.
    pub fn must_be_asked(&self) -> bool {
        let capabilities = TypesSummary::decode(&*self.types).ok().and_then(|it| it.capabilities);
        !capabilities.is_some_and(|it| it.get_provider_schema_optional)
    }

    /// The schema with only the types that `keep` accepts by name. The provider's own settings and
    /// its functions stay. Returns `None` if the answers are malformed.
    pub fn cut_down(&self, keep: impl Fn(&str) -> bool) -> Option<Self> {
        Some(Self {
            protocol: self.protocol,
            types: filter_maps(&self.types, &TYPE_MAPS, &keep)?,
            identities: filter_maps(&self.identities, &IDENTITY_MAPS, &keep)?,
        })
    }
}

/// Copies a message, but for those entries of the fields in `maps` whose keys are not kept.
fn filter_maps(mut message: &[u8], maps: &[usize], keep: impl Fn(&str) -> bool) -> Option<Bytes> {
    let varint = |bytes: &mut &[u8]| prost::decode_length_delimiter(bytes).ok();
    let mut kept = Vec::new();
    while !message.is_empty() {
        let start = message;
        let key = varint(&mut message)?;
        let (number, wire_type) = (key >> 3, key & 7);
        let length = match wire_type {
            0 => varint(&mut message).map(|_| 0)?,
            1 => 8,
            2 => varint(&mut message)?,
            5 => 4,
            _ => return None,
        };
        let value = message.split_off(..length)?;
        if !maps.contains(&number) || keep(&MapEntry::decode(value).ok()?.key) {
            kept.extend_from_slice(&start[..start.len() - message.len()]);
        }
    }
    Some(kept.into())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[derive(Message)]
    struct Answer {
        #[prost(btree_map = "string, string", tag = "2")]
        resources: BTreeMap<String, String>,
        #[prost(btree_map = "string, string", tag = "7")]
        functions: BTreeMap<String, String>,
        #[prost(uint64, tag = "99")]
        from_a_later_version: u64,
    }

    #[test]
    fn cutting_down_drops_only_types_and_refuses_a_truncated_answer() {
        let map = |names: &[&str]| names.iter().map(|it| (it.to_string(), it.repeat(99))).collect();
        let schema = |resources| {
            let answer =
                Answer { resources, functions: map(&["parse"]), from_a_later_version: 300 };
            let types = answer.encode_to_vec().into();
            Schema { protocol: Protocol::V5, types, identities: Bytes::new() }
        };
        let mut whole = schema(map(&["a_one", "a_two"]));
        assert_eq!(whole.cut_down(|name| name == "a_two"), Some(schema(map(&["a_two"]))));
        assert!(whole.must_be_asked());
        whole.types.truncate(100);
        assert_eq!(whole.cut_down(|_| true), None);
    }
}
