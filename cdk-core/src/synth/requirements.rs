//! Which providers a stack requires, and whether its bindings and libraries agree with them.

use cdk_project::Problem;
use cdk_project::ordered::SmallMap;
use cdk_project::providers::{allows, exact_version, is_same_source};

use super::program::Program;
use super::providers::{is_written_in_rust, needs_no_configuration};
use crate::model::element::{ElementKind, Requirement, Source};
use crate::model::ids::{ElementId, StackId};
use crate::schema::{Library, ModuleSchema, ProviderSchema};
use crate::settings::Settings;

/// Some bindings, and an element that uses them.
type Use = (&'static ProviderSchema, ElementId);

/// The providers that a stack configures or whose functions it calls, by local name.
pub(super) fn requirements(
    program: &Program<'_>,
    settings: &Settings,
    stack: StackId,
    function_calls: &[Use],
) -> Vec<(String, (Requirement, ElementId))> {
    let mut required = Required { program, settings, by_name: SmallMap::default() };
    let (mut generated, mut libraries) = (function_calls.to_vec(), Vec::<Use>::new());
    let mut note_library = |schema: &'static ProviderSchema, element| {
        if schema.library.is_some() && libraries.iter().all(|seen| !std::ptr::eq(seen.0, schema)) {
            libraries.push((schema, element));
        }
    };
    for &element in &program.members[stack] {
        let data = program.tree.element(element);
        match &data.source {
            Source::Module(schema) => {
                required.refuse_stale(module_staleness(settings, schema), element)
            }
            Source::Schema(schema) => {
                note_library(schema.provider, element);
                if data.kind == ElementKind::Provider || needs_no_configuration(schema.provider) {
                    generated.push((schema.provider, element));
                }
            }
            Source::UntypedProvider(requirement) => {
                required.add(Requirement::clone(requirement), element)
            }
            _ => {}
        }
    }
    function_calls.iter().for_each(|(schema, element)| note_library(schema, *element));
    // The app's own bindings come first, because they decide the version.
    for (schema, element) in generated.iter().filter(|(schema, _)| schema.library.is_none()) {
        let cause = staleness(settings, schema).filter(|_| !is_written_in_rust(schema));
        required.refuse_stale(cause, *element);
        required.add((*schema).into(), *element);
    }
    for (schema, element) in generated.iter().filter(|(schema, _)| schema.library.is_some()) {
        let version = required.version_for_library(schema);
        required.add(Requirement { version, ..(*schema).into() }, *element);
    }
    libraries.into_iter().for_each(|used| required.check_range(used));
    required.by_name.into_entries()
}

struct Required<'a> {
    program: &'a Program<'a>,
    settings: &'a Settings,
    by_name: SmallMap<String, (Requirement, ElementId)>,
}

impl Required<'_> {
    fn add(&mut self, requirement: Requirement, element: ElementId) {
        let name = requirement.name.clone();
        let (first, first_element) =
            self.by_name.get_or_insert_with(name, || (requirement.clone(), element));
        if *first != requirement {
            let describe = |one: &Requirement| {
                format!("{} {}", one.source, one.version.as_deref().unwrap_or("(any)"))
            };
            let cause = format!(
                "the provider `{}` is {} here, but {} at {}",
                requirement.name,
                describe(&requirement),
                describe(first),
                self.program.describe(*first_element)
            );
            self.report(
                element,
                cause,
                "use one set of bindings for each provider name in a stack",
            );
        }
    }

    /// The version of a provider that a library's bindings configure or call: the stack's, or else
    /// the project's, or else the one that the library was generated from.
    fn version_for_library(&self, schema: &ProviderSchema) -> Option<String> {
        let mut in_stack = self.by_name.entries().iter().map(|(_, (requirement, _))| requirement);
        if let Some(same) = in_stack.find(|other| is_same_source(&other.source, schema.source)) {
            return same.version.clone();
        }
        let mut requests = self.settings.project.config.terraform_providers.iter();
        let request = requests.find(|request| is_same_source(&request.source, schema.source));
        let of_project = request.and_then(|request| {
            self.settings.lock.version_for(request).or(request.version.as_deref())
        });
        of_project.or(schema.version).map(Into::into)
    }

    /// Holds the stack's provider to the range of a library that uses it.
    fn check_range(&mut self, (schema, element): Use) {
        let Some(Library { name, range: Some(range) }) = schema.library else { return };
        let found = self.by_name.find_mut(|(one, _)| is_same_source(&one.source, schema.source));
        let Some((provider, _)) = found else { return };
        let exact = provider.version.as_deref().and_then(exact_version);
        match exact.and_then(|version| Some((allows(range, &version)?, version))) {
            Some((true, _)) => {}
            Some((false, version)) => {
                let cause = format!(
                    "the library `{name}` works with {} {range}, but this stack has {version}",
                    schema.source
                );
                let command = match self.settings.project.config.provider(&provider.name) {
                    Some(_) => format!("upgrade \"{}@{range}\"", provider.name),
                    None => format!("add \"{}@{range}\"", schema.source),
                };
                let fix = format!(
                    "run `cargo cdktf provider {command}`, or use a release of `{name}` that \
                     works with {version}"
                );
                self.report(element, cause, fix);
            }
            // The engine chooses the version, so it has to know the range.
            None => {
                let own = provider.version.iter().map(String::as_str);
                provider.version = Some(Vec::from_iter(own.chain([range])).join(", "));
            }
        }
    }

    fn refuse_stale(&self, cause: Option<String>, element: ElementId) {
        cause.into_iter().for_each(|cause| self.report(element, cause, "run `cargo cdktf get`"));
    }

    fn report(&self, element: ElementId, cause: String, fix: impl std::fmt::Display) {
        let at = self.program.tree.element(element).at;
        self.program.report(element, at, Problem::new(cause, fix));
    }
}

/// Why bindings are out of step with the project, if they are.
fn staleness(
    settings: &Settings,
    ProviderSchema { name, version, request, .. }: &ProviderSchema,
) -> Option<String> {
    let wanted = settings.project.config.provider(name)?;
    if wanted.fingerprint() != *request {
        return Some(format!(
            "the bindings of `{name}` were generated from another entry than cdktf.json has now"
        ));
    }
    let (version, locked) = version.zip(settings.lock.version_for(wanted))?;
    (version != locked).then(|| {
        format!("the bindings of `{name}` are for {version}, but cdktf.lock records {locked}")
    })
}

/// Like [`staleness`], for the bindings of a module.
fn module_staleness(settings: &Settings, schema: &ModuleSchema) -> Option<String> {
    let name = schema.name;
    let request =
        settings.project.config.terraform_modules.iter().find(|request| request.name == name)?;
    if request.fingerprint() != schema.request? {
        return Some(format!(
            "the bindings of `{name}` were generated from another entry than cdktf.json has now"
        ));
    }
    let locked = settings.lock.module_for(request)?;
    let recorded = locked.version.as_deref().or(locked.commit.as_deref())?;
    // A commit is the `ref` at the end of the source.
    let is_current = schema
        .version
        .map_or_else(|| schema.source.ends_with(recorded), |version| version == recorded);
    (!is_current).then(|| {
        format!("the bindings of `{name}` are not those of {recorded}, which cdktf.lock records")
    })
}
