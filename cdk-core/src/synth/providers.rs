//! Which configuration of a provider each element uses.

use std::collections::HashMap;

use cdk_project::ordered::SmallMap;
use cdk_project::providers::is_same_source;
use cdk_project::{Problem, own_providers};

use super::program::Program;
use crate::error::At;
use crate::model::element::{ElementKind, Source};
use crate::model::ids::{ElementId, IdVec};
use crate::model::term::Term;
use crate::schema::{BUILT_IN, ProviderSchema};

pub(super) struct Providers {
    /// For each element, the configuration that it uses. Built-in types have none.
    used: IdVec<ElementId, Option<ElementId>>,
    /// For each module call, the configurations that it passes, by their names inside the module.
    passed: HashMap<ElementId, SmallMap<String, ElementId>>,
}

impl Providers {
    pub fn resolve(program: &Program<'_>) -> Self {
        let mut providers = Self { used: program.tree.elements.defaults(), passed: HashMap::new() };
        for members in program.members.iter() {
            let is_default = |element: &ElementId| {
                program.tree.element(*element).kind == ElementKind::Provider
                    && program.name(*element).is_empty()
            };
            let defaults: Vec<ElementId> = members.iter().copied().filter(is_default).collect();
            for &element in members {
                match program.tree.element(element).kind {
                    ElementKind::Module => {
                        drop(providers.passed.insert(element, passed(program, element)))
                    }
                    kind if kind.has_type() => {
                        providers.used[element] = used(program, element, &defaults)
                    }
                    _ => {}
                }
            }
        }
        providers
    }

    pub fn used_by(&self, element: ElementId) -> Option<ElementId> {
        self.used[element]
    }

    pub fn passed_to(&self, module: ElementId) -> impl Iterator<Item = (&str, ElementId)> {
        let passed = self.passed.get(&module).map_or(&[][..], SmallMap::entries);
        passed.iter().map(|(name, provider)| (name.as_str(), *provider))
    }
}

/// The configuration that `handle` stands for, if `user` may use it.
fn configuration(
    program: &Program<'_>,
    user: ElementId,
    handle: &Term,
    at: At,
) -> Option<ElementId> {
    let tree = program.tree;
    let found = program.element_of(handle).filter(|provider| {
        tree.element(*provider).kind == ElementKind::Provider
            && tree.stack_of(*provider) == tree.stack_of(user)
    });
    if found.is_none() {
        let cause = "this provider configuration belongs to another stack";
        program.report(
            user,
            at,
            Problem::new(cause, "configure the provider in this stack too, and use that"),
        );
    }
    found
}

/// The defaults of the scopes around `element`, nearest and latest first.
fn scope_defaults<'a>(
    program: &'a Program<'_>,
    element: ElementId,
) -> impl Iterator<Item = ElementId> + 'a {
    let scopes = program.tree.ancestors(program.tree.element(element).scope);
    scopes
        .flat_map(|(_, scope)| scope.providers.iter().rev())
        .filter_map(move |(handle, at)| configuration(program, element, handle, at))
}

fn used(
    program: &Program<'_>,
    element: ElementId,
    stack_defaults: &[ElementId],
) -> Option<ElementId> {
    let data = program.tree.element(element);
    let wanted = data.provider_name();
    let name_of = |provider: ElementId| program.tree.element(provider).provider_name();
    // A library cannot know what the app calls its provider.
    let library_source = match data.source {
        Source::Schema(schema) => schema.provider.library.as_ref().map(|_| schema.provider.source),
        _ => None,
    };
    let serves_library = |provider: &ElementId| {
        let source = program.tree.element(*provider).provider_source();
        library_source.zip(source).is_some_and(|(wanted, source)| is_same_source(wanted, source))
    };
    if let Some((handle, at)) = data.body.meta().and_then(|meta| meta.provider.as_ref()) {
        let provider = configuration(program, element, handle, at)?;
        // `google-beta` serves the types of `google`.
        if matches!(data.source, Source::Schema(_))
            && !name_of(provider).starts_with(wanted)
            && !serves_library(&provider)
        {
            let cause = format!(
                "`{}` is not a type of the provider `{}`",
                data.type_name(),
                name_of(provider)
            );
            program.report(
                element,
                at,
                Problem::new(cause, format!("pass a configuration of `{wanted}`")),
            );
        }
        return Some(provider);
    }
    let is_named = |provider: &ElementId| name_of(*provider) == wanted;
    let found = scope_defaults(program, element)
        .find(|provider| is_named(provider) || serves_library(provider))
        .or_else(|| stack_defaults.iter().copied().find(is_named))
        .or_else(|| stack_defaults.iter().copied().find(serves_library));
    match (found.map(|provider| &program.tree.element(provider).source), &data.source) {
        (None, Source::Schema(schema)) if needs_no_configuration(schema.provider) => {}
        (None, _) if wanted != BUILT_IN.name => {
            let cause = format!(
                "`{}` needs the provider `{wanted}`, which this stack does not configure",
                data.type_name()
            );
            let call = match &data.source {
                Source::Schema(schema) if is_written_in_rust(schema.provider) => {
                    "`builder().add_to(&stack)` of the struct that derives `Provider`".into()
                }
                _ => format!("`{}::Provider::builder().add_to(&stack);`", wanted.replace('-', "_")),
            };
            let fix =
                format!("add {call}, or choose an aliased configuration with `.provider(..)`");
            program.report(element, data.at, Problem::new(cause, fix));
        }
        (Some(Source::Schema(configured)), Source::Schema(own))
            if !is_same_source(configured.provider.source, own.provider.source) =>
        {
            let cause = format!(
                "`{}` comes from `{}`, but the stack's `{wanted}` is `{}`",
                own.type_name, own.provider.source, configured.provider.source
            );
            program.report(
                element,
                data.at,
                Problem::new(cause, "give one of them another `name` in cdktf.json"),
            );
        }
        _ => {}
    }
    found
}

pub(super) fn is_written_in_rust(provider: &ProviderSchema) -> bool {
    own_providers::name_of(provider.source).is_some()
}

/// Whether it is the provider of the types written in Rust that name none.
pub(super) fn needs_no_configuration(provider: &ProviderSchema) -> bool {
    own_providers::name_of(provider.source) == Some(own_providers::DEFAULT_PROVIDER)
}

fn passed(program: &Program<'_>, module: ElementId) -> SmallMap<String, ElementId> {
    let mut passed = SmallMap::default();
    for (name, handle, at) in
        program.tree.element(module).body.meta().iter().flat_map(|meta| &meta.passed_providers)
    {
        name.splitn(2, '.').for_each(|part| program.check_name(module, at, "provider name", part));
        if let Some(provider) = configuration(program, module, handle, at) {
            passed.insert(name.clone(), provider);
        }
    }
    let own = program.tree.element(module).body.meta().and_then(|meta| meta.provider.as_ref());
    let own = own.and_then(|(handle, at)| configuration(program, module, handle, at));
    for provider in own.into_iter().chain(scope_defaults(program, module)) {
        let name = program.tree.element(provider).provider_name();
        passed.get_or_insert_with(name.into(), || provider);
    }
    let data = program.tree.element(module);
    if let Source::Module(schema) = data.source {
        let given = data.body.meta().map_or(&[][..], |meta| &meta.passed_providers);
        let is_missing = |alias: &&str| {
            given.iter().all(|(name, ..)| name != alias) && passed.get(&alias.to_string()).is_none()
        };
        for alias in schema.provider_aliases.split_ascii_whitespace().filter(is_missing) {
            let cause =
                format!("the module `{}` needs the provider configuration `{alias}`", schema.name);
            let fix = format!("call `.pass_provider({alias:?}, &provider)`");
            program.report(module, data.at, Problem::new(cause, fix));
        }
    }
    passed
}
