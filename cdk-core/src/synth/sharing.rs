//! Keeps the output as small as the program: an expression that would be written out very often
//! goes into a local.

use cdk_project::Problem;

use super::graph::{Evaluation, Graph, Shared, VertexId};
use super::program::Program;
use crate::model::ids::{ElementId, Id};
use crate::model::term::Term;

/// Up to this many repeated bytes, an expression reads better where it is used.
const MAX_REPEATED_BYTES: u64 = 16 << 10;

/// The most text that one block may come to.
pub(super) const MAX_BLOCK_MIB: u64 = 64;

#[derive(Clone, Copy, Default)]
struct Usage {
    /// How often it would be written out.
    copies: u64,
    certain: bool,
    pinned: bool,
}

pub(super) fn too_large() -> Problem {
    Problem::new(
        format!(
            "written out, this would be larger than the limit of {MAX_BLOCK_MIB} MiB for one block"
        ),
        "put an expression that is used many times into a `local`, and a large text into a file",
    )
}

/// The shared expressions that get a local, or `None` after reporting a block that is too large
/// even so.
pub(super) fn hoist<'g>(program: &Program<'_>, graph: &'g Graph<'_>) -> Option<Vec<&'g Shared>> {
    let (elements, first_shared) = (&program.tree.elements, program.tree.elements.len());
    // The lists below have one entry for each shared expression.
    let slot = |vertex: VertexId| vertex.index().checked_sub(first_shared);
    let own_slot = |shared: &Shared| shared.vertex.index() - first_shared;
    let shared_edges = |vertex: VertexId| {
        graph.vertices[vertex]
            .edges
            .iter()
            .filter_map(|(to, evaluation)| Some((slot(*to)?, *evaluation)))
    };
    let propagate = |usages: &mut [Usage], vertex: VertexId, outer: Usage| {
        for (inner, evaluation) in shared_edges(vertex) {
            let usage = &mut usages[inner];
            usage.copies = usage.copies.saturating_add(outer.copies);
            usage.certain |= outer.certain && evaluation == Evaluation::Certain;
            usage.pinned |= outer.pinned || evaluation == Evaluation::Pinned;
        }
    };

    let mut usages = vec![Usage::default(); graph.shared.len()];
    let mut is_hoisted = vec![false; graph.shared.len()];
    for element in elements.ids() {
        let once = Usage { copies: 1, certain: true, pinned: false };
        propagate(&mut usages, VertexId::of(element), once);
    }
    for shared in graph.shared.iter().rev() {
        let (index, term) = (own_slot(shared), &shared.term);
        let mut usage = usages[index];
        is_hoisted[index] = matches!(term, Term::Node(node) if node.free.is_empty())
            && !usage.pinned
            && (usage.certain || term.is_constant())
            && usage.copies.saturating_sub(1).saturating_mul(term.weight().into())
                > MAX_REPEATED_BYTES;
        if is_hoisted[index] {
            usage.copies = 1;
        }
        propagate(&mut usages, shared.vertex, usage);
    }

    let mut sizes = vec![0_u64; graph.shared.len()];
    let size = |sizes: &[u64], vertex: VertexId| {
        let inline = shared_edges(vertex).filter(|(inner, _)| !is_hoisted[*inner]);
        inline.fold(graph.vertices[vertex].weight, |total, (inner, _)| {
            total.saturating_add(sizes[inner])
        })
    };
    let mut fits = true;
    let mut check = |size: u64, element: ElementId| {
        if size > MAX_BLOCK_MIB << 20 {
            program.report(element, elements[element].at, too_large());
            fits = false;
        }
    };
    for shared in &graph.shared {
        let size = size(&sizes, shared.vertex);
        sizes[own_slot(shared)] = size;
        check(size, shared.user.0);
    }
    elements.ids().for_each(|element| check(size(&sizes, VertexId::of(element)), element));
    fits.then(|| graph.shared.iter().filter(|shared| is_hoisted[own_slot(shared)]).collect())
}
