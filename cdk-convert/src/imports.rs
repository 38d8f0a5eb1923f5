//! Builders for objects that exist already, as statements for a program that exists already.

use std::collections::{BTreeMap, BTreeSet};

use cdk_gen::model::{self, Kind};
use cdk_gen::schema::{Progress, Schema, Schemas};
use cdk_hcl::{Checked, File, ItemKind, Module};
use cdk_project::{LockFile, Project, ProviderRequest};
use serde_json::Value;

use crate::code::{Code, Page};
use crate::outline::Outline;
use crate::requests::Bindings;
use crate::source::with_deep_stack;
use crate::translate::{self, Input};
use crate::{Result, program};

/// Some resource types, as a project's bindings have them.
///
/// ```no_run
/// # use cdk_convert::ResourceTypes;
/// # let project = cdk_project::Project::find(".".as_ref())?;
/// # let configuration = serde_json::Value::Null;
/// let types = ResourceTypes::find(&project, &["aws_vpc"], None, None)?;
/// // The configuration is from `cdk_deploy::Deployer::describe_existing`.
/// println!("{}", types.builders(&configuration)?);
/// # Ok::<(), cdk_convert::Error>(())
/// ```
pub struct ResourceTypes {
    /// The entry of `cdktf.json` that has each type.
    owners: BTreeMap<String, ProviderRequest>,
    /// By the name of the entry.
    schemas: BTreeMap<String, Schema>,
}

impl ResourceTypes {
    /// Finds each of `types` among the providers of `project`, and first in the one `preferred`. If
    /// the bindings lack a type, the error has the command that adds it.
    pub fn find(
        project: &Project,
        types: &[&str],
        preferred: Option<&str>,
        progress: Option<Progress>,
    ) -> Result<Self> {
        let (lock, mut source) = (LockFile::read(&project.root)?, Schemas::new(&project.root));
        source.progress = progress.unwrap_or(source.progress);
        let mut found = Self { owners: BTreeMap::new(), schemas: BTreeMap::new() };
        for kind in BTreeSet::from_iter(types.iter().copied()) {
            let mut requests = Vec::from_iter(&project.config.terraform_providers);
            requests.sort_by_key(|it| (Some(&*it.name) != preferred, it.name != prefix(kind)));
            for request in &requests {
                if !found.schemas.contains_key(&request.name) {
                    let schema = source.load(request, lock.version_for(request))?;
                    found.schemas.insert(request.name.clone(), schema);
                }
                let schema = &found.schemas[&request.name];
                let only = model::Provider::with_types(request, schema, |name| name == kind)?;
                if only.element(Kind::Resource, kind).is_some() {
                    check_included(project, request, schema, kind)?;
                    found.owners.insert(kind.into(), (*request).clone());
                    break;
                }
            }
            if !found.owners.contains_key(kind) {
                let is_known =
                    |it: &&ProviderRequest| it.source.rsplit('/').next() == Some(prefix(kind));
                let fix = match requests.iter().copied().find(is_known) {
                    Some(it) => {
                        format!("check its spelling, and that {} has it in this version", it.source)
                    }
                    None => {
                        format!("run `cargo cdktf provider add {} --include {kind}`", prefix(kind))
                    }
                };
                return Err(refusal(
                    project,
                    format!("no provider has the resource type `{kind}`"),
                    fix,
                ));
            }
        }
        Ok(found)
    }

    /// The name of the provider that has `kind`, if that is one of these types.
    pub fn provider_of(&self, kind: &str) -> Option<&str> {
        self.owners.get(kind).map(|request| &*request.name)
    }

    /// Statements that add the resources and variables of `configuration`, which is in Terraform's
    /// JSON syntax, to a `stack`. Each of its imports becomes a call of `import_from`.
    pub fn builders(&self, configuration: &Value) -> Result<String> {
        let mut configuration = configuration.clone();
        remove_null_fields(&mut configuration);
        let files = [File { path: "import.tf.json".into(), text: format!("{configuration:#}") }];
        with_deep_stack(|| {
            let (module, mut bindings) = (Module::parse(&files)?, Bindings::default());
            for (kind, request) in &self.owners {
                let is_wanted = |name: &str| self.owners.contains_key(name);
                let schema = &self.schemas[&request.name];
                let provider = model::Provider::with_types(request, schema, is_wanted)?;
                bindings.providers.insert(prefix(kind).into(), provider);
            }
            Ok(statements(module, &bindings, &files).map_err(|fault| fault.locate(&files))?)
        })
    }
}

/// JSON must spell out each field of an object such as a security group's rule. A builder need not.
fn remove_null_fields(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.values_mut().for_each(remove_null_fields),
        Value::Array(items) => {
            for item in items {
                item.as_object_mut()
                    .into_iter()
                    .for_each(|it| it.retain(|_, field| !field.is_null()));
                remove_null_fields(item);
            }
        }
        _ => {}
    }
}

/// The provider that Terraform assumes for a type.
fn prefix(kind: &str) -> &str {
    kind.split('_').next().unwrap_or(kind)
}

fn check_included(
    project: &Project,
    request: &ProviderRequest,
    schema: &Schema,
    kind: &str,
) -> Result<()> {
    if request.include.is_none()
        || model::Provider::new(request, schema)?.element(Kind::Resource, kind).is_some()
    {
        return Ok(());
    }
    let ProviderRequest { name, source, .. } = request;
    let flag = if source.rsplit('/').next() == Some(name) {
        String::new()
    } else {
        format!(" --name {name}")
    };
    let fix = format!("run `cargo cdktf provider add {source}{flag} --include {kind}`");
    Err(refusal(project, format!("the bindings of {name} do not include `{kind}`"), fix))
}

fn refusal(project: &Project, cause: String, fix: String) -> crate::Error {
    cdk_project::Error::fixable(&project.root.join(Project::FILE_NAME), cause, fix).into()
}

fn statements(mut module: Module, bindings: &Bindings, files: &[File]) -> Checked<String> {
    let mut import_ids = BTreeMap::new();
    for import in module.of_kind(ItemKind::Import) {
        let (to, id) = (import.required("to")?, import.required("id")?.constant_text()?);
        let Some(target) = module.target(to) else {
            return to.at.refuse("there is no such resource");
        };
        import_ids.insert(module.items()[target].labels.clone(), id.to_owned());
    }
    module.edit(|items| items.retain(|item| item.kind != ItemKind::Import));

    let (loops, paths) = Default::default();
    let mut outline = Outline::in_one_part(&module, &loops, files, &bindings.crates())?;
    let input = Input {
        module: &module,
        loops: &loops,
        bindings,
        paths: &paths,
        built_in: &translate::built_in_shape(),
        opentofu: false,
        import_ids: &import_ids,
    };
    let translation = translate::translate(input, &mut outline)?;
    let mut body = Vec::from_iter(translation.structs.iter().map(|(_, code)| code.clone()));
    body.extend(program::statements(&outline, &translation.statements));
    let mut names = BTreeSet::new();
    body.iter().for_each(|statement| statement.collect_names(&mut names));
    let used = ["BTreeMap", "BTreeSet"].into_iter().filter(|name| names.contains(name));
    let imports =
        Vec::from_iter(used.map(|name| Code::from(format!("use std::collections::{name};"))));
    let mut page = Page::default();
    page.statements(&[imports, body].concat(), 0);
    Ok(page.text.trim().to_owned())
}
