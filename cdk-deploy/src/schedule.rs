//! Running one job for each stack, in parallel and in order.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc;

use crate::{Error, Result, Stack};

/// Which stacks wait for which. It has no cycle.
#[derive(Default)]
pub struct Order(BTreeMap<String, BTreeSet<String>>);

impl Order {
    /// Each stack waits for those that it depends on.
    pub fn of_program(stacks: &[&Stack]) -> Self {
        let waits =
            |stack: &&Stack| (stack.name.clone(), stack.dependencies.iter().cloned().collect());
        Self(stacks.iter().map(waits).collect())
    }

    /// Makes `stack` wait for `other`, unless `other` has to wait for it already.
    pub fn add(&mut self, stack: &str, other: &str) {
        let (mut pending, mut seen) = (vec![other], BTreeSet::new());
        while let Some(name) = pending.pop() {
            if name == stack {
                return;
            }
            pending.extend(
                self.0
                    .get(name)
                    .into_iter()
                    .flatten()
                    .map(String::as_str)
                    .filter(|next| seen.insert(*next)),
            );
        }
        self.0.entry(stack.into()).or_default().insert(other.into());
    }

    fn waits(&self, stack: &Stack, other: &Stack) -> bool {
        self.0.get(&stack.name).is_some_and(|awaited| awaited.contains(&other.name))
    }
}

/// What became of each stack's job, in the order of the stacks.
pub struct Outcomes<T>(pub Vec<(String, Result<T>)>);

impl<T> Outcomes<T> {
    /// The values by stack, or [`Error::Unfinished`] if any job failed.
    pub fn all(self) -> Result<BTreeMap<String, T>> {
        let (mut finished, mut unfinished) = (BTreeMap::new(), Vec::new());
        for (name, result) in self.0 {
            match result {
                Ok(value) => drop(finished.insert(name, value)),
                Err(error) => unfinished.push((name, error)),
            }
        }
        if unfinished.is_empty() { Ok(finished) } else { Err(Error::Unfinished(unfinished)) }
    }
}

/// Runs `job` for each stack, at most `limit` at once, and tells `ended` of every stack's end.
/// After a failure, the stacks that wait for the failed one are not started, and all others go on.
pub fn run<'s, T: Send>(
    stacks: &[&'s Stack],
    order: &Order,
    limit: usize,
    job: impl Fn(&'s Stack) -> Result<T> + Sync,
    ended: impl Fn(&Stack, &Result<T>),
) -> Outcomes<T> {
    let awaited = |stack| {
        Vec::from_iter((0..stacks.len()).filter(|other| order.waits(stack, stacks[*other])))
    };
    let mut waiting: Vec<_> = stacks.iter().map(|stack| awaited(stack)).enumerate().collect();
    let mut results: Vec<Option<Result<T>>> = stacks.iter().map(|_| None).collect();
    let (sender, receiver) = mpsc::channel();
    std::thread::scope(|threads| {
        let mut running = 0;
        loop {
            let is_ready = |(_, awaited): &mut (usize, Vec<usize>)| {
                awaited.iter().all(|i| results[*i].is_some())
            };
            for (index, awaited) in waiting.extract_if(.., is_ready).take(limit.max(1) - running) {
                let failed =
                    awaited.into_iter().find(|other| matches!(results[*other], Some(Err(_))));
                let (sender, job) = (sender.clone(), &job);
                let work = move || match failed {
                    Some(other) => Err(Error::Blocked(stacks[other].name.clone())),
                    None => job(stacks[index]),
                };
                threads.spawn(move || {
                    sender.send((index, catch_unwind(AssertUnwindSafe(work)))).is_ok()
                });
                running += 1;
            }
            let Some((index, result)) = receiver.iter().take(running).next() else { break };
            let result = result.unwrap_or_else(|panic| resume_unwind(panic));
            ended(stacks[index], &result);
            results[index] = Some(result);
            running -= 1;
        }
    });
    let outcome = |(stack, result): (&&Stack, Option<_>)| {
        (stack.name.clone(), result.expect("the order has no cycle"))
    };
    Outcomes(stacks.iter().zip(results).map(outcome).collect())
}
