//! Moving some objects from one stack's state to another's.
//!
//! They are first added to the new state, and then taken out of the old one. A run that is killed
//! in between leaves them in both, and the next run finishes. Each state gets a receipt along with
//! its half of the move, without which its stack cannot be planned.

use std::collections::BTreeMap;

use cdk_engine::State;
use cdk_engine::state::Resource;
use cdk_project::cross_stack::receipt_name;
use cdk_project::manifest::Arrival;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, Stack};

/// All that the program moves from one stack to one other.
pub struct Transfer<'a> {
    pub from_stack: &'a str,
    pub to: &'a Stack,
    arrivals: Vec<&'a Arrival>,
}

/// What a receipt has in its id, for a version of the program that knows nothing of the move.
#[derive(Serialize, Deserialize)]
pub struct Receipt {
    pub from_stack: String,
    pub to_stack: String,
    /// The addresses in `from_stack`.
    pub blocks: Vec<String>,
}

/// An instance that a transfer moves.
#[derive(Clone)]
pub struct Moved {
    pub from_stack: String,
    pub from: String,
    pub to: String,
}

impl<'a> Transfer<'a> {
    /// The transfers that the program asks for, whether or not they are done.
    pub fn all(stacks: &'a [Stack]) -> Vec<Self> {
        let of_stack = |to: &'a Stack| {
            let mut by_source = BTreeMap::<&str, Vec<_>>::new();
            to.intent
                .arrivals
                .iter()
                .for_each(|one| by_source.entry(&one.from_stack).or_default().push(one));
            by_source.into_iter().map(move |(from_stack, arrivals)| Self {
                from_stack,
                to,
                arrivals,
            })
        };
        stacks.iter().flat_map(of_stack).collect()
    }

    /// Whether `state` shows that its half of the move is done.
    pub fn has_receipt(&self, state: &State) -> bool {
        !state.clone().take(&format!("terraform_data.{}", self.receipt())).is_empty()
    }

    /// Adds the receipt to `state`, unless it is there.
    pub fn add_receipt(&self, state: &mut State) {
        if !self.has_receipt(state) {
            let receipt = Receipt {
                from_stack: self.from_stack.into(),
                to_stack: self.to.name.clone(),
                blocks: self.arrivals.iter().map(|one| one.from.clone()).collect(),
            };
            let id = serde_json::to_string(&receipt).expect("a receipt is plain data");
            state.add(Resource::terraform_data(&self.receipt(), &id));
        }
    }

    /// Moves the objects that are still in `source` to `target`. It saves nothing.
    pub fn carry(&self, source: &mut State, target: &mut State) -> Result<Vec<Moved>> {
        let mut moved = Vec::new();
        for Arrival { from_stack, from, to } in self.arrivals.iter().copied() {
            let leaving = source.take(from);
            let arriving =
                Vec::from_iter(leaving.iter().map(|resource| resource.clone().moved(from, to)));
            let (old, new) = (objects(&leaving), objects(&arriving));
            if new.is_empty() {
                continue;
            }
            // They are there already if a run was killed between the two halves.
            let there = target.take(to);
            let present = objects(&there);
            let is_same =
                |(_, id): &(String, serde_json::Value)| present.iter().any(|one| one.1 == *id);
            if !present.is_empty() && !new.iter().all(is_same) {
                return Err(Error::refused(
                    format_args!(
                        "{from} cannot move from stack {from_stack} to stack {}, whose state has \
                         another object at {to}",
                        self.to.name
                    ),
                    "if both objects are wanted, give one of them another id; if not, remove \
                     `moved_from`",
                ));
            }
            (if present.is_empty() { arriving } else { there })
                .into_iter()
                .for_each(|one| target.add(one));
            let pairs = old.into_iter().zip(new);
            moved.extend(pairs.map(|((from, _), (to, _))| Moved {
                from_stack: from_stack.clone(),
                from,
                to,
            }));
        }
        Ok(moved)
    }

    fn receipt(&self) -> String {
        receipt_name(&self.to.name, self.arrivals.iter().copied())
    }
}

/// The address of each real object, and what tells it from others: its id, or else all of it.
fn objects(resources: &[Resource]) -> Vec<(String, serde_json::Value)> {
    let objects =
        resources.iter().filter(|resource| resource.is_managed()).flat_map(Resource::objects);
    objects
        .map(|one| (one.address, one.attributes.get("id").unwrap_or(&one.attributes).clone()))
        .collect()
}
