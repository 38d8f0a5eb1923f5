//! Which providers a configuration needs, whether or not it says so.

use std::collections::{BTreeMap, BTreeSet};

use cdk_project::ProviderRequest;

use super::{Config, block_of};
use crate::syntax::{At, Block, Checked, Expr, Kind};

/// The local name of the provider that is part of the engine.
pub const BUILT_IN: &str = "terraform";

#[derive(Default)]
pub struct Requirement {
    source: Option<String>,
    pub constraints: Vec<String>,
    /// The resources, data sources and others that are used.
    pub types: BTreeSet<String>,
    aliases: Vec<String>,
    /// Where it is first named.
    pub at: At,
}

impl Requirement {
    pub fn request(&self, name: &str) -> Checked<ProviderRequest> {
        let source = self.source.as_deref().unwrap_or(name);
        let source = source.strip_prefix("registry.terraform.io/").unwrap_or(source);
        let request =
            format!("{source}@{}", self.constraints.join(", ")).parse::<ProviderRequest>();
        request.and_then(|request| request.named(name)).map_err(|cause| self.at.fault(cause))
    }

    pub fn constrain(&mut self, constraint: &str) {
        if !constraint.trim().is_empty()
            && !self.constraints.iter().any(|known| known == constraint)
        {
            self.constraints.push(constraint.into());
        }
    }
}

/// The local name of the provider of a resource, a data source, an ephemeral resource or an action.
pub fn provider_of(item: &Block) -> Checked<&str> {
    match item.attribute("provider") {
        Some(provider) => Ok(provider.dotted()?[0]),
        None => Ok(item.labels[0].split('_').next().unwrap_or_default()),
    }
}

/// The addresses of the provider configurations that an argument names.
pub fn configurations(argument: &str, value: &Expr) -> Vec<String> {
    let named = match (argument, &value.kind) {
        ("provider", _) => vec![value],
        ("providers", Kind::Object(entries)) => {
            entries.iter().map(|(_, provider)| provider).collect()
        }
        _ => Vec::new(),
    };
    named
        .into_iter()
        .filter_map(|name| Some(format!("provider {}", name.dotted().ok()?.join("."))))
        .collect()
}

impl Config {
    /// The providers by local name, without the built-in one.
    pub fn requirements(&self) -> Checked<BTreeMap<String, Requirement>> {
        fn named<'a>(
            all: &'a mut BTreeMap<String, Requirement>,
            name: &str,
            at: At,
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
        for item in self.items.iter().flat_map(|item| [item].into_iter().chain(scoped_data(item))) {
            match (&*item.keyword, item.attribute("version"), item.attribute("providers")) {
                ("provider", version, _) => {
                    let version = version.map(Expr::constant_text).transpose()?;
                    named(&mut all, &item.labels[0], item.at)
                        .constrain(version.unwrap_or_default());
                }
                ("resource" | "data" | "ephemeral" | "action", ..) => {
                    item.expect_labels(2)?;
                    named(&mut all, provider_of(item)?, item.at)
                        .types
                        .insert(item.labels[0].clone());
                }
                ("module", _, Some(passed)) => {
                    for (_, provider) in passed.entries()? {
                        named(&mut all, provider.dotted()?[0], provider.at);
                    }
                }
                _ => {}
            }
        }
        all.remove(BUILT_IN);
        Ok(all)
    }

    /// Spells out the empty configurations that Terraform assumes, since a stack has only those
    /// that it is given.
    pub fn imply_providers(&mut self, requirements: &BTreeMap<String, Requirement>) {
        let mut items = Vec::new();
        for (name, Requirement { aliases, at, .. }) in requirements {
            // At no line, it takes no comment.
            let at = At { file: at.file, ..At::default() };
            let is_missing = |address: String| self.find(&format!("provider {address}")).is_none();
            items.extend(is_missing(name.clone()).then(|| block_of("provider", name, [], at)));
            for alias in aliases.iter().filter(|alias| is_missing(format!("{name}.{alias}"))) {
                items.push(block_of("provider", name, [("alias", Expr::text(alias, at))], at));
            }
        }
        items.append(&mut self.items);
        items.sort_by_key(|item| item.keyword != "terraform");
        self.set_items(items);
    }
}

fn scoped_data(item: &Block) -> impl Iterator<Item = &Block> {
    item.blocks("data").filter(|_| item.keyword == "check")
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
                    requirement.aliases.extend(alias.dotted()?.get(1).map(ToString::to_string));
                }
            }
            other => return key.at.refuse(format!("a required provider has no `{other}`")),
        }
    }
    Ok(())
}
