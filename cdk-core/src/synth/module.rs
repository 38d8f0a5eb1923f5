//! What differs when a stack is exported as a module, for other configurations to call.

use cdk_project::{Problem, manifest};

use super::document::{ItemContent, Items};
use super::ordering::StackDependencies;
use super::program::Program;
use crate::error::At;
use crate::model::body::Context;
use crate::model::element::{ElementKind, Requirement, Source};
use crate::model::ids::StackId;
use crate::render::Rendered;

/// Where the stack `name` is written. A module lies outside `stacks`, so that no tool takes it for
/// one to deploy.
pub(super) fn entry(name: &str, is_module: bool, config: &str) -> manifest::Stack {
    let mut entry = manifest::Stack::new(name, config);
    if is_module {
        entry.working_directory = format!("modules/{name}");
        entry.synthesized_stack_path = format!("modules/{name}/{config}");
    }
    entry
}

/// Reports what only a root module can have.
pub(super) fn check(program: &Program<'_>, dependencies: &StackDependencies) {
    let tree = program.tree;
    let is_module = |stack: StackId| tree.stacks[stack].is_module;
    for (consumer, producers) in dependencies.entries() {
        for (producer, (path, at)) in producers.entries() {
            let Some(module) = [*producer, consumer].into_iter().find(|stack| is_module(*stack))
            else {
                continue;
            };
            let cause = format!(
                "the stack `{}` is exported as a module, so it has no state and cannot be linked \
                 to another stack",
                program.stack_name(module)
            );
            program.report_at(
                path,
                at,
                Problem::new(cause, "give it variables and outputs, for its caller to connect"),
            );
        }
        for &element in program.members[consumer].iter().filter(|_| is_module(consumer)) {
            let data = tree.element(element);
            let import = data.body.meta().and_then(|meta| Some(meta.import_id.as_ref()?.1));
            if let Some(at) = import.or((data.kind == ElementKind::Import).then_some(data.at)) {
                let cause = "Terraform allows no import in a module";
                program.report(
                    element,
                    at,
                    Problem::new(cause, "import it in the configuration that calls the module"),
                );
            }
        }
    }
}

/// Adds the entry of `required_providers` through which a module asks its caller for a provider's
/// configurations.
pub(super) fn require(
    program: &Program<'_>,
    stack: StackId,
    requirement: &Requirement,
    at: At,
    required: &mut Items,
) {
    let providers =
        program.members[stack].iter().map(|element| (*element, program.tree.element(*element)));
    let own = providers.filter(|(_, data)| {
        data.kind == ElementKind::Provider && data.type_name() == requirement.name
    });
    let own: Vec<_> = own.collect();
    let mut aliases: Vec<&str> = own
        .iter()
        .filter(|(element, _)| !program.name(*element).is_empty())
        .map(|(element, _)| program.address(*element))
        .collect();
    cdk_project::ordered::sort(&mut aliases);

    let mut fields = Vec::new();
    if !aliases.is_empty() {
        let aliases = aliases.into_iter().map(|alias| Rendered::Code(alias.into()));
        fields.push(("configuration_aliases".into(), Rendered::List(aliases.collect())));
    }
    fields.push(("source".into(), Rendered::Text(requirement.source.as_str().into())));
    if let Some(version) = &requirement.version {
        // A configuration can use only one version of a provider, so requiring the exact version of
        // the bindings would force it on every caller.
        let is_written =
            own.iter().any(|(_, data)| matches!(data.source, Source::UntypedProvider(_)));
        let version = if is_written { version.clone() } else { format!(">= {version}") };
        fields.push(("version".into(), Rendered::Text(version.into())));
    }
    required.put(
        requirement.name.clone(),
        ItemContent::Value(Rendered::Object(fields), Context::Address),
        at,
    );
}

#[cfg(test)]
mod tests {
    use crate::prelude::*;
    use crate::testing::support::{app_faults, assert_mentions};

    #[test]
    fn what_only_a_root_can_have_is_a_fault() {
        let error = app_faults(|app| {
            let (module, other) = (app.stack("library"), app.stack("other"));
            let data = TerraformData::builder()
                .import_from("id")
                .add_to(module.export_as_module(), "data");
            other.output("id", data.id());
        });
        assert_mentions(
            &error,
            &["no import in a module", "`library` is exported as a module", "(other/id)"],
        );
    }
}
