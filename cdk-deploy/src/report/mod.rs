//! All that one `diff` found, for those who review it.
//!
//! | File | Job |
//! |---|---|
//! | `markdown` | What a pull request's comment says, and in which order |
//! | `details` | The folded lines of one stack |
//! | `section` | Fitting a list into the room that is left |
//! | `text` | Keeping users' text from being read as markup |

mod details;
mod markdown;
mod section;
#[cfg(test)]
mod tests;
mod text;

use std::fmt::Display;
use std::sync::Mutex;

use crate::context::lock;
use crate::{Change, Deployer, Diagnostic, Error, Event, Plan, Result, Review, Stack};

/// The plans of some stacks, and the stacks that have none. It holds no secret.
///
/// ```no_run
/// # use cdk_deploy::{Assembly, Deployer, Engine, Project, Report};
/// # let assembly = Assembly::synthesize(&Project::find(".".as_ref())?)?;
/// let (report, review) = Deployer::new(&assembly, Engine::find()?).report(&["*"]);
/// println!("{}", report.to_markdown(Report::GITHUB_COMMENT_BYTES));
/// report.check_nothing_is_destroyed()?;
/// review?.save("plan.json".as_ref())?;
/// # Ok::<(), cdk_deploy::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// Why the command as a whole stopped, if it did.
    pub failure: Option<String>,
    /// The stacks that failed or cannot be planned yet, each with the reason.
    pub unplanned: Vec<(String, String)>,
    /// The plans of the other stacks, in the order of the program.
    pub plans: Vec<Plan>,
    /// The warnings, each with its stack.
    pub warnings: Vec<(String, Diagnostic)>,
}

impl Deployer<'_> {
    /// Plans as [`diff`](Self::diff) does, and reports whatever came of it. The [`Review`] is an
    /// error unless every stack has a plan.
    pub fn report(&self, patterns: &[impl AsRef<str>]) -> (Report, Result<Review>) {
        let report = Mutex::new(Report::default());
        let mut deployer = Deployer::new(self.assembly, self.engine.clone())
            .options(self.options.clone())
            .interrupt(self.interrupt.clone());
        deployer.observer = self.observer.after(|stack, event| lock(&report).note(stack, event));
        let outcome = deployer.diff_for_review(patterns);
        let mut report = std::mem::take(&mut *lock(&report));
        // Stacks are planned in parallel, and the same plans should give the same text.
        report.unplanned.sort();
        report.warnings.sort_by(|(one, _), (other, _)| one.cmp(other));
        let review = match outcome {
            Ok((_, review)) => report.check_complete().map(|()| review),
            Err(error @ Error::Unfinished(_)) if !report.unplanned.is_empty() => Err(error),
            Err(error) => {
                report.failure = Some(error.to_string());
                Err(error)
            }
        };
        (report, review)
    }
}

impl Report {
    /// The report of a run that stopped before it could plan, as when the app does not compile.
    pub fn of_failure(cause: impl Display) -> Self {
        Self { failure: Some(cause.to_string()), ..Self::default() }
    }

    /// Fails if a plan deletes or replaces anything, or if a stack has no plan, since it might.
    pub fn check_nothing_is_destroyed(&self) -> Result<()> {
        const LISTED: usize = 20;
        self.check_complete()?;
        let count = self.losses().count();
        if count == 0 {
            return Ok(());
        }
        let mut lines =
            vec![format!("this deletes or replaces {}", crate::survey::resources(count))];
        lines.extend(self.losses().take(LISTED).map(|(plan, change)| {
            format!("  {} {} in stack {}", change.action.verb(), change.name, plan.stack)
        }));
        lines.extend((count > LISTED).then(|| format!("  and {} more", count - LISTED)));
        let fix = "if that is meant, run it without `--fail-on-destroy`";
        Err(Error::refused(lines.join("\n"), fix))
    }

    fn check_complete(&self) -> Result<()> {
        if let Some(cause) = &self.failure {
            return Err(Error::refused(cause, ""));
        }
        if self.unplanned.is_empty() {
            return Ok(());
        }
        let names = Vec::from_iter(self.unplanned.iter().map(|(name, _)| &**name)).join(", ");
        Err(Error::refused(
            format_args!("what a deploy would do to {names} is not known"),
            "mend any error above, or deploy the stacks that come before on their own first",
        ))
    }

    /// The deletes and the replacements.
    fn losses(&self) -> impl Iterator<Item = (&Plan, &Change)> {
        let all =
            self.plans.iter().flat_map(|plan| plan.changes.iter().map(move |one| (plan, one)));
        all.filter(|(_, change)| change.action.is_destructive())
    }

    fn note(&mut self, stack: &Stack, event: Event<'_>) {
        let name = || stack.name.clone();
        match event {
            Event::Planned(plan) => self.plans.push(plan.clone()),
            Event::Warning(warning) => self.warnings.push((name(), warning.clone())),
            Event::Failed(error) => self.unplanned.push((name(), error.to_string())),
            Event::Deferred { dependency, reason } => {
                let reason = reason.map(|error| format!("\n{error}")).unwrap_or_default();
                let why = format!("it cannot be planned until {dependency} is deployed{reason}");
                self.unplanned.push((name(), why));
            }
            _ => {}
        }
    }
}
