//! Keeps the output as small as the program: an expression that would be written out very often
//! goes into a local.

use super::graph::{Graph, Reach, Shared};
use super::program::Program;
use crate::error::Problem;
use crate::expr::Term;

/// Up to this many repeated bytes, an expression reads better where it is used.
const TOLERATED_REPETITION: u64 = 16 << 10;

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
    let elements = program.tree.elements.len();
    let mut usages = vec![Usage::default(); graph.shared.len()];
    let mut is_hoisted = vec![false; graph.shared.len()];
    let shared_edges = |vertex: usize| {
        let edges = graph.vertices[vertex].edges.iter();
        edges.filter_map(move |(to, reach)| Some(((*to as usize).checked_sub(elements)?, *reach)))
    };
    let hand_down = |usages: &mut [Usage], vertex: usize, outer: Usage| {
        for (inner, reach) in shared_edges(vertex) {
            let usage = &mut usages[inner];
            usage.copies = usage.copies.saturating_add(outer.copies);
            usage.certain |= outer.certain && reach == Reach::Certain;
            usage.pinned |= outer.pinned || reach == Reach::Pinned;
        }
    };

    for element in 0..elements {
        hand_down(&mut usages, element, Usage { copies: 1, certain: true, pinned: false });
    }
    for Shared { vertex, term, .. } in graph.shared.iter().rev() {
        let index = *vertex as usize - elements;
        let mut usage = usages[index];
        is_hoisted[index] = matches!(term, Term::Node(node) if node.free.is_empty())
            && !usage.pinned
            && (usage.certain || term.is_constant())
            && usage.copies.saturating_sub(1).saturating_mul(term.weight().into())
                > TOLERATED_REPETITION;
        if is_hoisted[index] {
            usage.copies = 1;
        }
        hand_down(&mut usages, *vertex as usize, usage);
    }

    let mut sizes = vec![0_u64; graph.shared.len()];
    let size = |sizes: &[u64], vertex: usize| {
        let inline = shared_edges(vertex).filter(|(inner, _)| !is_hoisted[*inner]);
        inline.fold(graph.vertices[vertex].weight, |total, (inner, _)| {
            total.saturating_add(sizes[inner])
        })
    };
    let mut fits = true;
    let mut check = |size: u64, element: u32| {
        if size > MAX_BLOCK_MIB << 20 {
            program.report(element, program.tree.element(element).at, too_large());
            fits = false;
        }
    };
    for shared in &graph.shared {
        let size = size(&sizes, shared.vertex as usize);
        sizes[shared.vertex as usize - elements] = size;
        check(size, shared.user.0);
    }
    (0..elements).for_each(|element| check(size(&sizes, element), element as u32));
    fits.then(|| {
        graph.shared.iter().filter(|shared| is_hoisted[shared.vertex as usize - elements]).collect()
    })
}
