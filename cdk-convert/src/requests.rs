//! The bindings that the program needs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;

use cdk_gen::model::{self, names};
use cdk_gen::schema::Schema;
use cdk_hcl::syntax::{Block, Expr};
use cdk_hcl::{Checked, Location, Module, ProviderLocks};
use cdk_project::{LockFile, LockedModule, LockedProvider, ModuleRequest, ProviderRequest};
use serde_json::{Value, json};

use crate::folder::{self, Child, InstalledModule};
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
    /// The commit that the source folder has of each module from Git, by the name of its crate.
    commits: BTreeMap<String, String>,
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
        let (name, written) = (&call.labels[0], call.required("source")?.constant_text()?);
        let (source, installed) = match folder::local_source(call) {
            Some(source) => {
                let installed =
                    InstalledModule { folder: folder.join(&source), version: None, commit: None };
                (paths.module_source(&source), installed)
            }
            None => match folder::installed_module(folder, name, written) {
                Some(installed) => (written.into(), installed),
                None => return Ok(()),
            },
        };
        let constraint = call.attribute("version").map(Expr::constant_text).transpose()?;
        let version = installed.version.or(constraint.map(Into::into));
        let is_same = |module: &&Rc<model::Module>| {
            let request = &module.request;
            (&request.source, &request.version) == (&source, &version)
                && self.commits.get(&request.name) == installed.commit.as_ref()
        };
        let module = match self.modules.values().find(is_same) {
            Some(module) => module.clone(),
            None => {
                let request =
                    ModuleRequest { name: self.free_crate_name(&source), source, version };
                self.commits.extend(installed.commit.map(|commit| (request.name.clone(), commit)));
                let module = model::Module::read(&request, &installed.folder);
                Rc::new(module.map_err(|cause| call.at.fault(cause.to_string()))?)
            }
        };
        self.modules.insert(name.clone(), module);
        Ok(())
    }

    /// A name for the crate of the module at `source` that hides no other name.
    fn free_crate_name(&self, source: &str) -> String {
        let stem = source.parse().map_or("module".into(), |request: ModuleRequest| request.name);
        let stem = if stem.starts_with("cdk-") { format!("module-{stem}") } else { stem };
        let taken = self.crates();
        let is_free = |name: &String| {
            !PRELUDE_MODULES.contains(&&**name)
                && !taken.contains(&names::package(name).replace('-', "_"))
        };
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        let mut candidates = [stem.clone(), format!("{stem}-module")].into_iter().chain(numbered);
        candidates.find(is_free).unwrap_or_default()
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
        for request in self.modules.values().map(|module| &module.request) {
            let ModuleRequest { name, source, version } = request;
            // A branch may have moved on since it was deployed.
            if let commit @ Some(_) = self.commits.get(name).cloned() {
                lock.modules.insert(
                    name.clone(),
                    LockedModule { commit, ..LockedModule::unresolved(request) },
                );
            }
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
