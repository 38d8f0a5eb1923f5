//! Orders a graph, and describes its cycles.

use crate::model::ids::Id;

pub(super) fn describe_cycle<I: Id>(
    what: &str,
    cycle: &[I],
    describe: impl Fn(I) -> String,
) -> String {
    const SHOWN: usize = 20;
    let mut text = format!("these {what} wait for each other in a cycle:");
    for member in cycle.iter().take(SHOWN) {
        text += &format!("\n    {} →", describe(*member));
    }
    if cycle.len() > SHOWN {
        text += &format!("\n    … {} more →", cycle.len() - SHOWN);
    }
    text + "\n    the first again"
}

/// The vertices in post-order, without recursion. `edge` gives a vertex's nth successor.
pub(super) fn depth_first<I: Id>(
    count: usize,
    edge: impl Fn(I, usize) -> Option<I>,
    mut on_cycle: impl FnMut(&[I]),
) -> Vec<I> {
    /// A dense graph has as many cycles as edges.
    const MAX_CYCLES: usize = 20;
    #[derive(Clone, Copy)]
    enum State {
        New,
        /// Its position in the path.
        Open(usize),
        Done,
    }
    let mut states = vec![State::New; count];
    let (mut order, mut path, mut next_edges, mut cycles) =
        (Vec::with_capacity(count), Vec::<I>::new(), Vec::new(), 0);
    for start in (0..count).map(I::new) {
        let mut target = Some(start);
        loop {
            match target.map(|vertex| (vertex, states[vertex.index()])) {
                Some((vertex, State::New)) => {
                    states[vertex.index()] = State::Open(path.len());
                    path.push(vertex);
                    next_edges.push(0);
                }
                Some((_, State::Open(position))) if cycles < MAX_CYCLES => {
                    cycles += 1;
                    on_cycle(&path[position..]);
                }
                Some(_) => {}
                None => {
                    next_edges.pop();
                    order.extend(path.pop().inspect(|vertex| states[vertex.index()] = State::Done));
                }
            }
            let (Some(vertex), Some(next)) = (path.last(), next_edges.last_mut()) else { break };
            target = edge(*vertex, *next);
            *next += 1;
        }
    }
    order
}
