//! Getting a provider's schema once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;
use std::rc::Rc;

use cdk_plugin::schema::Schema;
use cdk_plugin::{Bytes, Protocol};
use tokio::sync::OnceCell;

use super::pool::{Instance, Launch, Pool};
use crate::providers::Memo;

/// A smaller schema is quick to ask for, so it is asked for in every command and is never stale.
const WORTH_KEEPING: usize = 1 << 20;

/// How the names of variables start that belong to a shell, to Cargo, to the engine or to us.
const UNRELATED: [&str; 8] =
    ["_", "SHLVL", "OLDPWD", "CARGO", "RUST", "CDKTF_", "TF_VAR_", "TF_WORKSPACE"];

/// The values of a variable that switches a feature.
const SWITCHES: [&str; 11] = ["", "0", "1", "t", "f", "true", "false", "on", "off", "yes", "no"];

/// The schemas that this process has seen, by [`key`].
#[derive(Default)]
pub struct Schemas(RefCell<HashMap<String, Rc<OnceCell<Schema>>>>);

impl Schemas {
    /// The whole schema of the pool's provider, or `None` if it gives none.
    pub async fn get(&self, pool: &Pool, cache: Option<&Path>) -> Option<Schema> {
        let (key, memo) = (key(&pool.launch), Memo::new(cache, "wire-schemas", 24));
        let known = self.0.borrow_mut().entry(key.clone()).or_default().clone();
        let load = async || {
            if let Some(schema) = memo.read(&key).and_then(decode) {
                return Ok(schema);
            }
            let ask = async |spare: &Instance| {
                let provider = spare.provider().await?;
                Schema::ask(provider.channel(), provider.protocol()).await
            };
            pool.borrow(ask).await.inspect(|schema| {
                if schema.types.len() >= WORTH_KEEPING {
                    memo.write(&key, &encode(schema));
                }
            })
        };
        known.get_or_try_init(load).await.ok().cloned()
    }
}

/// What a schema depends on. Besides the package, that is the environment: a required argument
/// becomes optional when the variable with its default is set, and switches such as
/// `ARM_FIVEPOINTZERO_BETA` change whole types. Other values, such as credentials, do not count.
fn key(launch: &Launch) -> String {
    let mut key = format!("1 {}", launch.checksum);
    for (name, value) in &launch.place.env {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy().to_lowercase());
        if !UNRELATED.iter().any(|start| name.starts_with(start)) {
            let _ = write!(key, "\n{name} {:?}", SWITCHES.iter().find(|switch| **switch == value));
        }
    }
    key
}

/// A line with the protocol and two lengths, and then the two answers.
fn encode(Schema { protocol, types, identities }: &Schema) -> Vec<u8> {
    let head = format!("{} {} {}\n", protocol.number(), types.len(), identities.len());
    [head.as_bytes(), types, identities].concat()
}

fn decode(stored: Vec<u8>) -> Option<Schema> {
    let mut rest = Bytes::from(stored);
    let head = rest.split_to(rest.iter().position(|byte| *byte == b'\n')? + 1);
    let mut numbers = str::from_utf8(&head).ok()?.split_whitespace().map(str::parse::<usize>);
    let mut number = || numbers.next()?.ok();
    let protocol = Protocol::from_number(number()?.try_into().ok()?)?;
    let (types, identities) = (number()?, number()?);
    (rest.len().checked_sub(types) == Some(identities)).then(|| Schema {
        protocol,
        types: rest.split_to(types),
        identities: rest,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::front::request::Place;

    #[test]
    fn a_stored_schema_is_read_only_when_whole() {
        let schema =
            Schema { protocol: Protocol::V6, types: "a\nb".into(), identities: "c".into() };
        let stored = encode(&schema);
        assert!((0..stored.len()).all(|length| decode(stored[..length].to_vec()).is_none()));
        assert_eq!(decode(stored), Some(schema));
    }

    #[test]
    fn a_new_variable_or_a_switch_changes_the_key_and_a_new_credential_does_not() {
        let key = |env: &[(&str, &str)]| {
            let env = env.iter().map(|(name, value)| (name.into(), value.into())).collect();
            let place = Place { folder: "/".into(), env };
            key(&Launch::new("program".into(), "h1:a".into(), place, Path::new("/")).unwrap())
        };
        assert_eq!(key(&[("TOKEN", "abc")]), key(&[("TOKEN", "def"), ("TF_VAR_size", "1")]));
        assert_ne!(key(&[("TOKEN", "abc")]), key(&[]));
        assert_ne!(key(&[("BETA", "True")]), key(&[("BETA", "false")]));
    }
}
