//! The bindings that the program needs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;

use cdk_gen::model::{self, names};
use cdk_gen::schema::Schema;
use cdk_hcl::syntax::{Block, Expr};
use cdk_hcl::{Checked, Location, Module, ProviderLocks};
use cdk_project::{LockFile, LockedProvider, ModuleRequest, ProviderRequest};
use serde_json::{Value, json};

use crate::folder::{self, Child};
use crate::names::PRELUDE_MODULES;
use crate::paths::Paths;

/// A provider with more types than this gets bindings for those in use only, which build much
/// sooner.
const MANY_TYPES: usize = 100;

/// A provider whose schema [`Source::convert`](crate::Source::convert) needs.
#[derive(Debug, Clone)]
pub struct NeededProvider {
    /// Its name, source and version constraint.
    pub request: ProviderRequest,
    /// The version in the source folder's lock file, which the project keeps.
    pub locked: Option<String>,
    types: BTreeSet<String>,
    pub(crate) at: Location,
}

#[derive(Default)]
pub struct Bindings {
    /// By local name.
    pub providers: BTreeMap<String, model::Provider>,
    /// All types of those providers, whether or not they are in use.
    pub type_names: BTreeSet<String>,
    /// By the name of a call. A module that is not on this machine has none.
    pub modules: BTreeMap<String, Rc<model::Module>>,
}

/// The providers of `root`, with the versions that `locks` has for them.
pub fn providers(
    root: &Module,
    children: &[Child],
    locks: Option<&ProviderLocks>,
) -> Checked<Vec<NeededProvider>> {
    // The project pins one version, which must suit the modules too. Terraform reports their
    // faults.
    let of_children = children.iter().flat_map(|child| child.module.requirements()).flatten();
    let of_children =
        Vec::from_iter(of_children.filter_map(|(name, other)| other.request(&name).ok()));
    let mut needed = Vec::new();
    for (name, mut requirement) in root.requirements()? {
        let source = requirement.request(&name)?.source;
        let constraints = of_children
            .iter()
            .filter(|other| other.source == source)
            .flat_map(|other| &other.version);
        constraints.for_each(|constraint| requirement.constrain(constraint));
        let locked = locks.and_then(|locks| locks.version_of(&source)).map(Into::into);
        needed.push(NeededProvider {
            request: requirement.request(&name)?,
            locked,
            at: requirement.at,
            types: requirement.types,
        });
    }
    Ok(needed)
}

impl Bindings {
    pub fn add_provider(&mut self, needed: &NeededProvider, schema: &Schema) -> Checked<()> {
        let all = std::cell::RefCell::new(BTreeSet::new());
        let is_used = |name: &str| {
            all.borrow_mut().insert(name.to_owned());
            needed.types.contains(name)
        };
        let provider = model::Provider::with_types(&needed.request, schema, is_used);
        let mut provider = provider.map_err(|cause| needed.at.fault(cause.to_string()))?;
        let mut all = all.into_inner();
        provider.request.include =
            (all.len() > MANY_TYPES).then(|| needed.types.iter().cloned().collect());
        self.type_names.append(&mut all);
        self.providers.insert(needed.request.name.clone(), provider);
        Ok(())
    }

    /// Adds the module that `call` calls from `folder`, if it is there or `init` has put it there.
    pub fn add_module(&mut self, call: &Block, folder: &Path, paths: &Paths) -> Checked<()> {
        let (source, version, home) =
            match (folder::local_source(call), folder::installed_module(folder, &call.labels[0])) {
                (Some(source), _) => {
                    let is_inside = paths.modules_stay && !source.starts_with("../");
                    let path = if is_inside {
                        format!("{}{}", paths.outside, &source[2..])
                    } else {
                        paths.in_project(&source)
                    };
                    (
                        if path.starts_with("../") { path } else { format!("./{path}") },
                        None,
                        folder.join(source),
                    )
                }
                (None, Some((home, installed))) => {
                    let constraint =
                        call.attribute("version").map(Expr::constant_text).transpose()?;
                    (
                        call.required("source")?.constant_text()?.into(),
                        installed.or(constraint.map(Into::into)),
                        home,
                    )
                }
                (None, None) => return Ok(()),
            };
        let is_same = |module: &&Rc<model::Module>| {
            module.request.source == source && module.request.version == version
        };
        let module = match self.modules.values().find(is_same) {
            Some(module) => module.clone(),
            None => {
                let stem =
                    source.parse().map_or("module".into(), |request: ModuleRequest| request.name);
                let numbered = (2..).map(|number| format!("{stem}-{number}"));
                let taken = self.crates();
                let is_free = |name: &String| {
                    let is_prelude = PRELUDE_MODULES.contains(&&**name) || name.starts_with("cdk-");
                    !is_prelude && !taken.contains(&names::package(name).replace('-', "_"))
                };
                let name = [stem.clone(), format!("{stem}-module")]
                    .into_iter()
                    .chain(numbered)
                    .find(is_free);
                let request = ModuleRequest { name: name.unwrap_or_default(), source, version };
                Rc::new(
                    model::Module::read(&request, &home)
                        .map_err(|cause| call.at.fault(cause.to_string()))?,
                )
            }
        };
        self.modules.insert(call.labels[0].clone(), module);
        Ok(())
    }

    /// The entries of `cdktf.json`, and the versions that the program was written for.
    pub fn requests(&self) -> (Value, LockFile) {
        let (mut lock, mut providers) = (LockFile::default(), Vec::new());
        for (name, provider) in &self.providers {
            let ProviderRequest { source, version, include, .. } = provider.request.clone();
            let entry =
                json!({ "name": name, "source": source, "version": version, "include": include });
            providers.push(without_nulls(entry));
            let locked =
                LockedProvider { source, constraint: version, version: provider.version.clone() };
            lock.providers.insert(name.clone(), locked);
        }
        // Several calls may share one module.
        let mut modules = BTreeMap::new();
        for ModuleRequest { name, source, version } in self.modules.values().map(|it| &it.request) {
            let entry = json!({ "name": name, "source": source, "version": version });
            modules.insert(name, without_nulls(entry));
        }
        let modules = Vec::from_iter(modules.into_values());
        (json!({ "terraformProviders": providers, "terraformModules": modules }), lock)
    }

    /// The names of the generated crates in Rust.
    pub fn crates(&self) -> Vec<String> {
        let modules = self.modules.values().map(|module| module.crate_ident());
        self.providers.values().map(model::Provider::crate_ident).chain(modules).collect()
    }
}

fn without_nulls(mut entry: Value) -> Value {
    if let Some(fields) = entry.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    entry
}
