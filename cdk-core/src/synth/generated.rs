//! Blocks that the program did not add itself.

use cdk_project::Problem;

use super::document::Items;
use super::element::for_each_local;
use super::graph::Shared;
use super::lower::Lowerer;
use super::moves::Move;
use super::program::Program;
use crate::error::At;
use crate::model::body::Body;
use crate::model::element::ElementKind;
use crate::model::ids::ElementId;
use crate::model::term::Term;

/// A block that synthesis adds on behalf of an element.
pub(super) struct Generated {
    pub kind: ElementKind,
    pub labels: Vec<String>,
    pub address: String,
    pub body: Body,
    /// Whether it is the local that a shared expression is replaced by.
    defines_shared: bool,
    pub owner: ElementId,
    pub at: At,
}

impl Generated {
    pub fn new(kind: ElementKind, labels: &[&str], body: Body, owner: ElementId, at: At) -> Self {
        let address = format!("{}{}", kind.address_prefix(), labels.join("."));
        let labels = labels.iter().map(ToString::to_string).collect();
        Self { kind, labels, address, body, defines_shared: false, owner, at }
    }

    pub fn local(name: &str, value: Term, owner: ElementId, at: At) -> Self {
        let mut body = Body::default();
        body.set("value", Some(value), at);
        Self::new(ElementKind::Local, &[name], body, owner, at)
    }

    /// The local that stands for a shared expression everywhere else.
    pub fn shared(number: usize, Shared { term, user: (user, at), .. }: &Shared) -> Self {
        Self {
            defines_shared: true,
            ..Self::local(&format!("shared-{number}"), term.clone(), *user, at)
        }
    }

    pub fn moved(Move { from, to, element, at }: Move) -> Self {
        let mut body = Body::default();
        body.set_keyword("from", from, at);
        body.set_keyword("to", to, at);
        Self::new(ElementKind::Moved, &[], body, element, at)
    }
}

/// Adds the blocks that `element` needs: the local for its `for_each`, and its import.
pub(super) fn add_blocks_for(
    program: &Program<'_>,
    element: ElementId,
    generated: &mut Vec<Generated>,
) {
    let Some(meta) = program.tree.element(element).body.meta() else { return };
    if let (Some(name), Some(repetition)) = (for_each_local(program, element), &meta.repetition) {
        generated.push(Generated::local(&name, repetition.over.clone(), element, repetition.at));
    }
    if let Some((id, at)) = &meta.import_id {
        if meta.repetition.is_some() {
            let cause = "`import_from` is on a resource that has several instances";
            return program.report(
                element,
                at,
                Problem::new(cause, "use `Import::for_each`, or `Import::to` one instance"),
            );
        }
        let mut body = Body::default();
        body.set("id", Some(id.clone()), at);
        body.set_keyword("to", program.address(element).to_owned(), at);
        generated.push(Generated::new(ElementKind::Import, &[], body, element, at));
    }
}

pub(super) fn lower(lowerer: &mut Lowerer<'_>, block: &Generated) -> Items {
    let Some(shared) = block.body.value("value").filter(|_| block.defines_shared) else {
        return lowerer.items(&block.body);
    };
    let mut items = Items::default();
    items.put("value", lowerer.definition(shared, block.at), block.at);
    items
}
