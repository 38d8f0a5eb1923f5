//! Running one job a stack, in parallel and in order.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc;

use crate::{Error, Result, Stack};

/// Which stacks wait for which.
#[derive(Clone, Copy)]
pub enum Order {
    Any,
    DependenciesFirst,
    DependantsFirst,
}

impl Order {
    /// Whether `stack` has to wait for `other`.
    pub fn waits(self, stack: &Stack, other: &Stack) -> bool {
        match self {
            Self::Any => false,
            Self::DependenciesFirst => stack.dependencies.contains(&other.name),
            Self::DependantsFirst => other.dependencies.contains(&stack.name),
        }
    }
}

/// Runs `job` for each stack, at most `limit` at once, and tells `ended` of every stack's end.
/// After a failure, the stacks that wait for the failed one are not started, and all others go on.
pub fn run<T: Send>(
    stacks: &[&Stack],
    order: Order,
    limit: usize,
    job: impl Fn(&Stack) -> Result<T> + Sync,
    ended: impl Fn(&Stack, &Result<T>),
) -> Result<BTreeMap<String, T>> {
    let awaited = |stack| {
        (0..stacks.len()).filter(|other| order.waits(stack, stacks[*other])).collect::<Vec<_>>()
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

    let (mut finished, mut unfinished) = (BTreeMap::new(), Vec::new());
    for (stack, result) in stacks.iter().zip(results) {
        // Only dropped stacks, which were written at different times, can wait for each other.
        match result
            .unwrap_or_else(|| Err(Error::Blocked("a stack that waits for this one".into())))
        {
            Ok(value) => drop(finished.insert(stack.name.clone(), value)),
            Err(error) => unfinished.push((stack.name.clone(), error)),
        }
    }
    if unfinished.is_empty() { Ok(finished) } else { Err(Error::Unfinished(unfinished)) }
}
