//! From one element to the items of its block: its arguments, and the meta-arguments that synthesis
//! resolved.

use cdk_project::Problem;
use cdk_project::module_source::is_relative_path;

use super::document::{ItemContent, Items};
use super::linked::Linked;
use super::lower::Lowerer;
use super::program::Program;
use crate::model::body::{Content, Context, Repetition};
use crate::model::element::{ElementData, ElementKind, Source};
use crate::model::ids::ElementId;
use crate::model::term::{Kind, Term};
use crate::render::Rendered;

/// The name of the local that holds an element's `for_each`, if it is computed. Left inline,
/// Terraform would compute it again for every instance, and planning would take quadratic time.
pub(super) fn for_each_local(program: &Program<'_>, element: ElementId) -> Option<String> {
    let data = program.tree.element(element);
    let repetition = data
        .body
        .repetition()
        .filter(|repetition| !repetition.counted && data.kind.is_ordered())?;
    let is_computed = repetition.over.root().as_reference().is_none();
    is_computed.then(|| format!("for_each-{}", program.address(element).replace('.', "-")))
}

pub(super) fn lower<'a>(
    lowerer: &mut Lowerer<'a>,
    linked: &Linked<'a>,
    element: ElementId,
) -> Items {
    let program = linked.program;
    let data = program.tree.element(element);
    lowerer.own_name =
        if data.kind == ElementKind::Variable { program.address(element) } else { "self" };
    let Some(Repetition { binder, over, counted, at }) = data.body.repetition() else {
        return lower_instance(lowerer, linked, element, Items::default());
    };
    let local = for_each_local(program, element).map(|name| Term::symbol(format!("local.{name}")));
    let (name, key, value) = if *counted {
        ("count", "count.index", "")
    } else {
        ("for_each", "each.key", "each.value")
    };
    let mut repetition = Items::default();
    repetition.put(name, lowerer.value(local.as_ref().unwrap_or(over), Context::Template, at), at);
    lowerer
        .binding(binder, key, value, |lowerer| lower_instance(lowerer, linked, element, repetition))
}

fn lower_instance<'a>(
    lowerer: &mut Lowerer<'a>,
    linked: &Linked<'a>,
    element: ElementId,
    repetition: Items,
) -> Items {
    let program = linked.program;
    let data = program.tree.element(element);
    let at = data.at;
    let body = linked.marked_bodies.get(&element).unwrap_or(&data.body);
    let mut items = lowerer.items(body);
    let address = |other: ElementId| Rendered::Code(program.address(other).into());
    let addresses = |rendered| ItemContent::Value(rendered, Context::Address);
    let mut require = |names: &[&str], fix| {
        if !names.iter().any(|name| items.has(name)) {
            let cause = format!("this `{}` block has no `{}`", data.kind.keyword(), names[0]);
            lowerer.problems.push((Problem::new(cause, fix), at));
        }
    };

    match data.kind {
        ElementKind::Import => require(&["id", "identity"], "call `.id(..)` or `.identity(..)`"),
        ElementKind::Resource => check_triggers(lowerer, program, data),
        ElementKind::Check => {
            require(&["assert"], "call `.assert(..)`");
            if let Some(source) = linked.check_data.get(&element) {
                let mut inner = Items::default();
                let type_name = program.tree.element(*source).type_name().to_owned();
                inner.put_block(
                    type_name,
                    Some(program.name(*source).to_owned().into()),
                    lower(lowerer, linked, *source),
                    at,
                );
                items.put("data", ItemContent::Labelled(inner), at);
            }
        }
        ElementKind::Action if !items.0.is_empty() => {
            let config = std::mem::take(&mut items);
            items.put_block("config", None, config, at);
        }
        ElementKind::Output
            if !items.has("sensitive") && !linked.secrets.of_element(element).is_clean() =>
        {
            items.put("sensitive", ItemContent::Value(Rendered::Bool(true), Context::Literal), at);
        }
        ElementKind::Module => {
            add_module_source(lowerer, data, &mut items);
            let passed: Vec<_> = linked
                .providers
                .passed_to(element)
                .map(|(name, to)| (name.into(), address(to)))
                .collect();
            if !passed.is_empty() {
                items.put("providers", addresses(Rendered::Object(passed)), at);
            }
        }
        _ => {}
    }

    repetition.0.into_iter().for_each(|item| items.put(item.name, item.content, item.at));
    if let Some(provider) = linked
        .providers
        .used_by(element)
        .filter(|used| program.address(*used) != data.implied_provider())
    {
        items.put("provider", addresses(address(provider)), at);
    }
    if let others @ [_, ..] = linked.ordering.of(element) {
        items.put(
            "depends_on",
            addresses(Rendered::List(others.iter().copied().map(address).collect())),
            at,
        );
    }
    for change in body.meta().map_or(&[][..], |meta| &meta.overrides) {
        if let [name, _, ..] = &change.path[..]
            && change.value.is_some()
            && !items.has(name)
            && is_block(data, name)
        {
            items.put_block(name.clone(), None, Items::default(), change.at);
        }
        lowerer.apply(change, 0, &mut items, Context::Template);
    }
    items
}

fn check_triggers(lowerer: &mut Lowerer<'_>, program: &Program<'_>, data: &ElementData) {
    let Some(Content::Nested(lifecycle)) = data.body.entry("lifecycle").map(|entry| &entry.content)
    else {
        return;
    };
    for entry in lifecycle
        .instances
        .iter()
        .filter_map(|instance| instance.body.entry("replace_triggered_by"))
    {
        let Content::Value(triggers, _) = &entry.content else { continue };
        let Some(Kind::List(triggers)) = triggers.kind() else { continue };
        for other in triggers.iter().filter_map(|trigger| program.element_of(trigger)) {
            if program.tree.element(other).kind != ElementKind::Resource {
                let cause = format!(
                    "`{}` is not a resource, so it cannot trigger a replacement",
                    program.address(other)
                );
                lowerer.problems.push((
                    Problem::new(cause, "keep the value in a `TerraformData`, and pass that"),
                    entry.at,
                ));
            }
        }
    }
}

fn is_block(data: &ElementData, name: &str) -> bool {
    name == "lifecycle" || data.has_block(name)
}

fn add_module_source(lowerer: &mut Lowerer<'_>, data: &ElementData, items: &mut Items) {
    let (source, version) = match &data.source {
        Source::Module(schema) => (schema.source, schema.version),
        Source::UntypedModule(source) => (&**source, None),
        _ => return,
    };
    let is_local = is_relative_path(source);
    let source =
        if is_local { Term::new(Kind::ProjectPath(source.into())) } else { Term::text(source) };
    items.put("source", lowerer.value(&source, Context::Setting, data.at), data.at);
    if let Some(version) = version {
        items.put(
            "version",
            lowerer.value(&Term::text(version), Context::Setting, data.at),
            data.at,
        );
    }
}
