//! Working out the configuration of objects that exist already.
//!
//! A schema does not say what an argument's default is, nor which arguments exclude each other.
//! Only the provider knows, so it is asked through plans, none of which is applied or takes a lock.
//!
//! | File | Job |
//! |---|---|
//! | `schema` | The arguments of a resource type |
//! | `draft` | Which of them one object's configuration sets |
//! | `fitting` | The plans that read the objects, and that try the drafts |
//! | `references` | Which texts stand for another of the objects |
//! | `configuration` | The result, with names, references, and variables for secrets |

mod configuration;
mod draft;
mod fitting;
mod references;
mod schema;

use std::collections::BTreeSet;

use cdk_hcl::syntax::escape_template as literal;
use cdk_project::json::entries;
use serde_json::Value;

use self::draft::Draft;
use crate::config::Config;
use crate::context::Context;
use crate::rollout::{present_state, with_each_session};
use crate::secrets::{Redact, Secrets};
use crate::survey::Survey;
use crate::{Deployer, Error, Result, Stack};

/// An object that exists, and that no stack manages yet.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Existing {
    /// Its resource type, such as `aws_vpc`.
    pub kind: String,
    /// Its import id, as the provider's documentation describes it.
    pub id: String,
    /// The stack's provider configuration that reaches it, such as `aws` or `aws.west`.
    pub provider: String,
}

/// The configuration that would adopt some objects. It holds no secret.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Adoption {
    /// In Terraform's JSON syntax: a `resource` and an `import` for each object, and a `variable`
    /// for each value that is a secret or that the provider does not tell.
    pub configuration: Value,
    /// What needs the user's attention before a deploy.
    pub notes: Vec<String>,
}

impl Existing {
    /// An object of the provider with whose name its type starts.
    pub fn new(kind: &str, id: &str) -> Self {
        let provider = kind.split('_').next().unwrap_or(kind).into();
        Self { kind: kind.into(), id: id.into(), provider }
    }

    /// The provider's name, without any alias.
    fn provider_name(&self) -> &str {
        self.provider.split('.').next().unwrap_or_default()
    }
}

impl Deployer<'_> {
    /// Reads `objects` through the providers of `stack`, and works out the least configuration with
    /// which a plan imports them and changes nothing. This changes no state.
    ///
    /// `cdk_convert::ResourceTypes` turns the result into Rust.
    pub fn describe_existing(&self, stack: &str, objects: &[Existing]) -> Result<Adoption> {
        let (stack, mut seen) = (self.assembly.select_one(Some(stack))?, BTreeSet::new());
        let objects = Vec::from_iter(objects.iter().filter(|object| seen.insert(*object)));
        if objects.is_empty() || objects.iter().any(|object| object.id.is_empty()) {
            return Err(Error::refused("an id to import is missing", "give each type an id"));
        }
        objects.iter().try_for_each(|object| check_provider(stack, stack.config()?, object))?;
        Context::run(self, |context| {
            context.variables.check_declared(&[stack])?;
            let survey = Survey::new(context, &[stack])?;
            let mut adoptions = with_each_session(&survey, &[stack], |session| {
                let state = present_state(&survey, stack)?;
                let drafts = fitting::fit(session, &objects)?;
                let secrets = context.gate.secrets();
                for draft in &drafts {
                    draft.check_id_is_public(&secrets)?;
                }
                let tracked = Vec::from_iter(state.iter().flat_map(|state| state.objects()));
                if let Some(twin) = tracked
                    .iter()
                    .find(|one| drafts.iter().any(|it| it.is(&one.kind, &one.attributes)))
                {
                    return Err(Error::refused(
                        format_args!(
                            "{} manages one of these objects already, and deleting either \
                             resource would delete it",
                            session.sources.name(&twin.address)
                        ),
                        "leave that object out; to give it another name, use `moved_from`",
                    ));
                }
                check_each_is_imported_once(&drafts, session.config)?;
                Ok(configuration::write(&drafts, &tracked, session, &secrets))
            })?;
            Ok(adoptions.remove(0))
        })
    }
}

/// Fails if two ids lead to one object, or if the program imports one of them already.
fn check_each_is_imported_once(drafts: &[Draft<'_>], config: &Config) -> Result<()> {
    for (index, draft) in drafts.iter().enumerate() {
        let Existing { kind, id, .. } = draft.object;
        let is_its_block = |block: &Value| {
            block["id"] == literal(id)
                && block["to"].as_str().is_some_and(|to| to.starts_with(&format!("{kind}.")))
        };
        if config.tree["import"].as_array().is_some_and(|blocks| blocks.iter().any(is_its_block))
            || drafts[..index].iter().any(|other| other.is(kind, &draft.values))
        {
            return Err(Error::refused(
                format_args!(
                    "the {kind} {id} would be imported twice, and deleting either resource would \
                     delete it"
                ),
                "leave that id out",
            ));
        }
    }
    Ok(())
}

/// Without this, the engine would make up an empty configuration, for any account or region.
fn check_provider(stack: &Stack, config: &Config, object: &Existing) -> Result<()> {
    let name = object.provider_name();
    let blocks = entries(&config.tree["provider"]).filter(|(known, _)| *known == name);
    let blocks = blocks.flat_map(|(_, it)| it.as_array().map_or(vec![it], Vec::from_iter));
    let address = |block: &Value| match block["alias"].as_str() {
        Some(alias) => format!("{name}.{alias}"),
        None => name.to_owned(),
    };
    let known = Vec::from_iter(blocks.map(address));
    if known.contains(&object.provider) {
        return Ok(());
    }
    let cause = format!("stack {} does not configure the provider {}", stack.name, object.provider);
    Err(Error::refused(
        cause,
        match known.join(", ") {
            none if none.is_empty() => {
                format!("add `{}::Provider::builder().add_to(&stack);`", name.replace('-', "_"))
            }
            known => format!("pass `--provider` with one of {known}"),
        },
    ))
}

impl Redact for Adoption {
    fn redact(&mut self, secrets: &Secrets) {
        // Each text in the configuration was searched, and one with a secret became a variable.
        let Self { configuration: _, notes } = self;
        notes.iter_mut().for_each(|note| *note = secrets.hide(note));
    }
}
