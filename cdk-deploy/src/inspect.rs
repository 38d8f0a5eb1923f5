//! Looking into states: `state list` and `state show`.

use std::collections::HashMap;

use cdk_engine::State;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::context::Context;
use crate::plan::{attributes, is_inside};
use crate::rollout::{present_state, with_each_session};
use crate::secrets::{Redact, Secrets};
use crate::session::Session;
use crate::survey::Survey;
use crate::{Deployer, Error, Result, Shown};

/// One real object that a stack's state tracks.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Tracked {
    /// The stack.
    pub stack: String,
    /// The construct path followed by any instance key, or the address if the path is not known.
    pub name: String,
    /// The Terraform address.
    pub address: String,
    /// Each value that is not null, by a path such as `ingress[0].from_port`. A mere list of the
    /// objects has none.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_map")]
    pub attributes: Vec<(String, Shown)>,
}

impl Deployer<'_> {
    /// The objects in the states of the chosen stacks. This starts no provider. A stack that has
    /// left the program is chosen only by its exact name.
    pub fn list_state(&self, patterns: &[impl AsRef<str>]) -> Result<Vec<Tracked>> {
        Context::run(self, |context| {
            let known = Survey::new(context, &[])?;
            let (mut all, mut live) = (Vec::new(), Vec::new());
            for pattern in patterns.iter().map(AsRef::as_ref) {
                let left = known.inventory.left().iter().filter(|one| one.entry.stack == pattern);
                let left = Vec::from_iter(left);
                live.extend(left.is_empty().then_some(pattern));
                for earlier in left {
                    let state = earlier.store.read(&context.workspace(&earlier.stack))?;
                    all.extend(listed(pattern, state.as_ref(), str::to_owned));
                }
            }
            if live.is_empty() && !patterns.is_empty() {
                return Ok(all);
            }
            let stacks = self.assembly.select(&live)?;
            let survey = Survey::new(context, &stacks)?;
            let lists = with_each_session(&survey, &stacks, |session| list(&survey, session))?;
            survey.check_workspace_exists(&stacks, false)?;
            Ok(all.into_iter().chain(lists.into_iter().flatten()).collect())
        })
    }

    /// The objects of the chosen stacks that `name` means, with their values. It is a construct
    /// path or an address, of one instance or of anything that holds some.
    pub fn show_state(&self, patterns: &[impl AsRef<str>], name: &str) -> Result<Vec<Tracked>> {
        let (name, mut stacks) = (name.trim_end_matches('/'), self.assembly.select(patterns)?);
        // A path starts with its stack's name, and the other stacks may need other credentials.
        let owner = name.split('/').next();
        if stacks.iter().any(|stack| Some(&*stack.name) == owner) {
            stacks.retain(|stack| Some(&*stack.name) == owner);
        }
        Context::run(self, |context| {
            let survey = Survey::new(context, &stacks)?;
            let found =
                with_each_session(&survey, &stacks, |session| show(&survey, session, name))?;
            survey.check_workspace_exists(&stacks, false)?;
            let found = Vec::from_iter(found.into_iter().flatten());
            if found.is_empty() {
                return Err(Error::refused(
                    format_args!("nothing that is deployed has the path or address `{name}`"),
                    format_args!("{} shows what there is", context.command_line("state list")),
                ));
            }
            Ok(found)
        })
    }
}

fn list(survey: &Survey<'_>, session: &Session<'_>) -> Result<Vec<Tracked>> {
    let state = present_state(survey, session.stack)?;
    Ok(listed(&session.stack.name, state.as_deref(), |address| session.sources.name(address)))
}

fn listed(stack: &str, state: Option<&State>, name: impl Fn(&str) -> String) -> Vec<Tracked> {
    let objects = state.into_iter().flat_map(State::objects);
    let mut all = Vec::from_iter(objects.map(|one| Tracked {
        stack: stack.into(),
        name: name(&one.address),
        address: one.address,
        attributes: Vec::new(),
    }));
    // The state has the instances of each block in the order of their keys.
    all.sort_by(|a, b| a.name.split('[').next().cmp(&b.name.split('[').next()));
    // A deposed object has the address of the one that replaces it.
    all.dedup();
    all
}

fn show(survey: &Survey<'_>, session: &Session<'_>, name: &str) -> Result<Vec<Tracked>> {
    let mut found = list(survey, session)?;
    found.retain(|one| {
        let is_in_scope = one.name.strip_prefix(name).is_some_and(|rest| rest.starts_with('/'));
        is_in_scope || is_inside(&one.name, name) || is_inside(&one.address, name)
    });
    if found.is_empty() {
        return Ok(found);
    }
    // Only the engine knows what the providers' schemas call sensitive.
    let document = session.shown_state()?;
    let current = instances(&document["values"]["root_module"]);
    let current = current.into_iter().filter(|instance| instance["deposed_key"].is_null());
    let by_address: HashMap<_, _> =
        current.map(|instance| (instance["address"].as_str(), instance)).collect();
    for one in &mut found {
        let Some(instance) = by_address.get(&Some(&*one.address)) else { continue };
        let as_new =
            json!({"after": instance["values"], "after_sensitive": instance["sensitive_values"]});
        let mut values = attributes::changed("", &as_new, |_| true);
        values.redact(&survey.context.gate.secrets());
        one.attributes.extend(values.into_iter().filter_map(|one| Some((one.path, one.after?))));
    }
    Ok(found)
}

/// The instances in a module of `show -json`, and in the modules inside it.
pub(crate) fn instances(module: &Value) -> Vec<&Value> {
    let items = |key| module[key].as_array().into_iter().flatten();
    items("resources").chain(items("child_modules").flat_map(instances)).collect()
}

fn as_map<S: Serializer>(
    all: &[(String, Shown)],
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_map(all.iter().map(|(path, value)| (path, value)))
}

impl Redact for Tracked {
    fn redact(&mut self, secrets: &Secrets) {
        let Self { stack: _, name, address, attributes } = self;
        (*name, *address) = (secrets.hide_in_keys(name), secrets.hide_in_keys(address));
        attributes.iter_mut().for_each(|(_, value)| value.redact(secrets));
    }
}
