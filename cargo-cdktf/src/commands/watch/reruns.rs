//! Whether a file that changed during a run calls for another run.
//!
//! It may have been edited, or the run may have written it, and no file system says which. So
//! another run follows, and shows the difference: an edit gives that run something new to do, while
//! a generated file only changes again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cdk_deploy::{Plan, Shown};

/// A file is taken for generated once it has changed again in this many runs in a row that did
/// nothing new. With one, a real edit just after an edit to a comment would be missed.
const MAX_IDLE_RUNS: u32 = 2;

/// So is any file that has changed in this many runs in a row. That ends the loop of a deploy that
/// reads what it writes.
const MAX_RUNS: u32 = 10;

/// What the plans of one run set out to make true.
#[derive(Default)]
pub struct Effects {
    /// Each stack, address and attribute that changes, with its new value.
    values: BTreeSet<String>,
    /// A secret's new value cannot be compared.
    changes_a_secret: bool,
}

impl Effects {
    pub fn add(&mut self, plan: &Plan) {
        let resources = plan.changes.iter().map(|change| (&change.address, &change.attributes));
        let outputs = plan.outputs.iter().map(|output| (&output.name, &output.values));
        for (address, attributes) in resources.chain(outputs) {
            self.values.insert(format!("{} {address}", plan.stack));
            for attribute in attributes {
                let (path, after) = (&attribute.path, &attribute.after);
                self.changes_a_secret |= *after == Some(Shown::Sensitive);
                self.values.insert(format!("{} {address} {path} {after:?}", plan.stack));
            }
        }
    }
}

#[derive(Default)]
pub struct Reruns {
    last_effects: Effects,
    /// The files that changed during the last run.
    streaks: BTreeMap<PathBuf, Streak>,
    generated: BTreeSet<PathBuf>,
}

/// In how many runs in a row a file has changed, and how many of the latest did nothing new.
#[derive(Default)]
struct Streak {
    runs: u32,
    idle_runs: u32,
}

pub struct Verdict {
    /// A file that may have been edited, if another run has to follow.
    pub edited: Option<PathBuf>,
    /// The files that are taken for generated from now on.
    pub found_generated: Vec<PathBuf>,
}

impl Reruns {
    pub fn after_run(&mut self, changed: BTreeSet<PathBuf>, effects: Effects) -> Verdict {
        let is_idle =
            !effects.changes_a_secret && effects.values.is_subset(&self.last_effects.values);
        self.last_effects = effects;
        let mut earlier = std::mem::take(&mut self.streaks);
        let mut found_generated = Vec::new();
        for path in &changed - &self.generated {
            let Streak { runs, idle_runs } = earlier.remove(&path).unwrap_or_default();
            // While Rust code does not compile, no run does anything, however often it is edited.
            let counts_as_idle = is_idle && runs > 0 && !is_rust_source(&path);
            let streak = Streak {
                runs: runs + 1,
                idle_runs: if counts_as_idle { idle_runs + 1 } else { 0 },
            };
            if streak.runs < MAX_RUNS && streak.idle_runs < MAX_IDLE_RUNS {
                self.streaks.insert(path, streak);
            } else {
                found_generated.push(path);
            }
        }
        self.generated.extend(found_generated.iter().cloned());
        Verdict { edited: self.streaks.keys().next().cloned(), found_generated }
    }

    /// Takes note of files that changed while nothing ran, which shows that someone edits them.
    pub fn after_edit(&mut self, changed: BTreeSet<PathBuf>) {
        self.generated.retain(|path| !changed.contains(path));
    }
}

fn is_rust_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "rs")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many runs there are if `file` changes in each, and run `n` sets the value `value(n)`.
    fn count_runs(reruns: &mut Reruns, file: &str, value: impl Fn(u32) -> u32) -> u32 {
        let is_last = |run: &u32| {
            let values = [value(*run).to_string()].into();
            let effects = Effects { values, changes_a_secret: false };
            reruns.after_run([file.into()].into(), effects).edited.is_none()
        };
        (1..100).find(is_last).expect("the runs end")
    }

    #[test]
    fn a_file_that_every_run_writes_is_learned_until_someone_edits_it() {
        let mut reruns = Reruns::default();
        assert_eq!(count_runs(&mut reruns, "log", |_| 0), 3);
        assert_eq!(count_runs(&mut reruns, "log", |_| 0), 1);
        reruns.after_edit(["log".into()].into());
        assert_eq!(count_runs(&mut reruns, "log", |_| 0), 3);
    }

    #[test]
    fn runs_go_on_while_they_do_something_new_but_not_for_ever() {
        assert_eq!(count_runs(&mut Reruns::default(), "counter", |run| run), MAX_RUNS);
        assert_eq!(count_runs(&mut Reruns::default(), "main.rs", |_| 0), MAX_RUNS);
    }
}
