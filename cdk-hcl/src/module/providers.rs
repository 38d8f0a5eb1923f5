//! Which providers a configuration needs, whether or not it says so.

use std::collections::{BTreeMap, BTreeSet};

use cdk_project::ProviderRequest;

use super::{Address, Item, ItemKind, Module};
use crate::syntax::{Expr, Kind};
use crate::{Checked, Location};

/// The local name of the provider that is part of the engine.
pub const BUILT_IN_PROVIDER: &str = "terraform";

/// What a module needs of one provider.
#[derive(Default)]
pub struct Requirement {
    source: Option<String>,
    constraints: Vec<String>,
    /// The types of resources, data sources and others that are used.
    pub types: BTreeSet<String>,
    /// Its `configuration_aliases`: the configurations that a caller must pass.
    pub aliases: Vec<Address>,
    /// Where it is first named.
    pub at: Location,
}

impl Requirement {
    /// The entry of `cdktf.json` that asks for this provider under the local name `name`.
    pub fn request(&self, name: &str) -> Checked<ProviderRequest> {
        let source = self.source.as_deref().unwrap_or(name);
        let source = source.strip_prefix("registry.terraform.io/").unwrap_or(source);
        let request =
            format!("{source}@{}", self.constraints.join(", ")).parse::<ProviderRequest>();
        request.and_then(|request| request.named(name)).map_err(|cause| self.at.fault(cause))
    }

    /// Adds a version constraint.
    pub fn constrain(&mut self, constraint: &str) {
        if !constraint.trim().is_empty()
            && !self.constraints.iter().any(|known| known == constraint)
        {
            self.constraints.push(constraint.into());
        }
    }
}

impl Item {
    /// The local name of the provider of a resource, a data source, an ephemeral resource or an
    /// action.
    pub fn provider_name(&self) -> Checked<&str> {
        match self.attribute("provider") {
            Some(provider) => Ok(provider.dotted()?[0]),
            None => Ok(self.labels[0].split('_').next().unwrap_or_default()),
        }
    }

    /// The data sources inside it, if it is a `check`.
    pub fn scoped_data(&self) -> Checked<Vec<Self>> {
        let blocks = self.blocks("data").filter(|_| self.kind == ItemKind::Check);
        blocks.cloned().map(Self::of_block).collect()
    }
}

/// The addresses of the provider configurations that an argument names.
pub fn configurations(argument: &str, value: &Expr) -> Vec<Address> {
    let named = match (argument, &value.kind) {
        ("provider", _) => vec![value],
        ("providers", Kind::Object(entries)) => {
            entries.iter().map(|(_, provider)| provider).collect()
        }
        _ => Vec::new(),
    };
    named.into_iter().filter_map(|name| Address::of_provider(name).ok()).collect()
}

impl Module {
    /// The providers by local name, without the built-in one.
    pub fn requirements(&self) -> Checked<BTreeMap<String, Requirement>> {
        fn named<'a>(
            all: &'a mut BTreeMap<String, Requirement>,
            name: &str,
            at: Location,
        ) -> &'a mut Requirement {
            all.entry(name.to_lowercase())
                .or_insert_with(|| Requirement { at, ..Requirement::default() })
        }
        let mut all = BTreeMap::new();
        for list in self.settings("required_providers") {
            list.only(&Vec::from_iter(list.attributes().map(|entry| &*entry.name)), &[])?;
            for entry in list.attributes() {
                declare(named(&mut all, &entry.name, entry.at), &entry.value)?;
            }
        }
        let scoped = self.items.iter().map(Item::scoped_data).collect::<Checked<Vec<_>>>()?;
        for item in
            self.items.iter().zip(&scoped).flat_map(|(item, data)| [item].into_iter().chain(data))
        {
            match (item.kind, item.attribute("version"), item.attribute("providers")) {
                (ItemKind::Provider, version, _) => {
                    let version = version.map(Expr::constant_text).transpose()?;
                    named(&mut all, &item.labels[0], item.at)
                        .constrain(version.unwrap_or_default());
                }
                (kind, ..) if kind.has_type() => {
                    named(&mut all, item.provider_name()?, item.at)
                        .types
                        .insert(item.labels[0].clone());
                }
                (ItemKind::Module, _, Some(passed)) => {
                    for (_, provider) in passed.entries()? {
                        named(&mut all, provider.dotted()?[0], provider.at);
                    }
                }
                _ => {}
            }
        }
        all.remove(BUILT_IN_PROVIDER);
        Ok(all)
    }
}

fn declare(requirement: &mut Requirement, value: &Expr) -> Checked<()> {
    if let Some(constraint) = value.as_text() {
        requirement.constrain(constraint);
        return Ok(());
    }
    for (key, value) in value.entries()? {
        match key.constant_text()? {
            "source" => requirement.source = Some(value.constant_text()?.into()),
            "version" => requirement.constrain(value.constant_text()?),
            "configuration_aliases" => {
                for alias in value.items()? {
                    requirement.aliases.push(Address::of_provider(alias)?);
                }
            }
            other => return key.at.refuse(format!("a required provider has no `{other}`")),
        }
    }
    Ok(())
}
