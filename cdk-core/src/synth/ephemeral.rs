//! Keeps ephemeral values out of the places where they would be stored.

use cdk_project::Problem;
use cdk_project::schema_table::covers;

use super::analysis::{Analysis, Mark};
use super::graph::Graph;
use super::program::Program;
use crate::model::element::{ElementKind, Source};
use crate::model::ids::ElementId;

/// Reports each ephemeral value that would be stored.
pub(super) fn check<'a>(program: &'a Program<'a>, graph: &Graph<'_>, order: &[ElementId]) {
    let elements = &program.tree.elements;
    let has_source = elements.iter().any(|data| match data.kind {
        ElementKind::Variable => data.body.flag("ephemeral"),
        kind => kind == ElementKind::Ephemeral,
    });
    if !has_source {
        return;
    }
    let mut analysis = Analysis::run(program, graph, order, Mark::Ephemeral, order.to_vec());
    let stored = |name: &str| {
        Problem::new(
            format!(
                "`{name}` is stored in the plan or the state, so it cannot take an ephemeral value"
            ),
            "use a write-only argument (their names end in `_wo`), or a value that is not \
             ephemeral",
        )
    };

    for (element, data) in elements.entries() {
        if let Some(repetition) = data.body.repetition()
            && data.kind != ElementKind::Ephemeral
            && !analysis.term(&repetition.over).is_clean()
        {
            program.report(
                element,
                repetition.at,
                stored(if repetition.counted { "count" } else { "for_each" }),
            );
        }
        let allowed = match (data.kind, &data.source) {
            (ElementKind::Resource | ElementKind::DataSource, Source::Schema(schema)) => {
                schema.write_only
            }
            (_, Source::Module(schema)) => schema.ephemeral_inputs,
            (ElementKind::Output, _) if data.body.flag("ephemeral") => continue,
            (ElementKind::Output | ElementKind::Import, _) => "",
            _ => continue,
        };
        data.body.for_each_argument(&mut Vec::new(), &mut |names, value, at| {
            let is_stored = !covers(allowed, names)
                && !covers("lifecycle provisioner connection precondition", names);
            if is_stored && !analysis.term(value).is_clean() {
                program.report(element, at, stored(&names.join(".")));
            }
        });
    }

    for ((source, _), (user, at)) in graph.needs.iter().flat_map(|needs| &needs.values) {
        if !analysis.of_element(*source).is_clean() {
            let cause = format!(
                "{} is ephemeral, so it cannot cross to another stack",
                program.describe(*source)
            );
            program.report(
                *user,
                at,
                Problem::new(cause, "add the ephemeral resource or variable to this stack too"),
            );
        }
    }
}
