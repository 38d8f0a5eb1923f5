//! Asking a provider which values its arguments allow.
//!
//! Each type is validated with a bogus value in every argument, and the provider's refusals name
//! its lists and ranges. The provider is never configured, and gets no credentials.

mod form;
mod refusal;
mod session;

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::path::Path;
use std::time::Duration;

use cdk_plugin::grpc::Status;
use cdk_plugin::messages::Diagnostic;
use cdk_plugin::outline::{self, Type};

use super::allowed::{Allowed, Answers, BlockAnswers};
use crate::model::Kind;
use form::{Argument, Form, Scalar};
use refusal::{Refusal, Rule};
use session::Session;

/// How long a provider has for all its answers. AWS takes about four seconds.
const TIME_LIMIT: Duration = Duration::from_secs(120);

/// A provider with more types than this is asked through two processes.
const MANY_TYPES: usize = 500;

/// How many arguments of one type are asked about again, because they conflict with others.
const MOST_CONFLICTS: usize = 200;

/// The answers of the provider called `type_name` whose package is in `folder`, or why there are
/// none. They are the same on every run, and are never only a part.
pub fn probe(folder: &Path, type_name: &str) -> Result<Answers, String> {
    let program = cdk_plugin::client::program_in(folder, type_name)
        .ok_or_else(|| format!("its program is not in {}", folder.display()))?;
    probe_within(&program, TIME_LIMIT)
}

fn probe_within(program: &Path, limit: Duration) -> Result<Answers, String> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let work = async { tokio::time::timeout(limit, ask_all(program)).await };
    match runtime.map_err(|cause| cause.to_string())?.block_on(work) {
        Ok(answers) => answers.map_err(|status| status.message),
        Err(_) => Err(format!("it did not finish within {limit:?}")),
    }
}

async fn ask_all(program: &Path) -> Result<Answers, Status> {
    let (session, types) = Session::start(program).await?;
    let found = if types.len() <= MANY_TYPES {
        ask_each(session, types.iter()).await?
    } else {
        // A process has one call at a time, so that it is clear which call made it panic.
        let second = session.another();
        let odd = async { ask_each(second.await?, types.iter().skip(1).step_by(2)).await };
        let (mut even, odd) = tokio::try_join!(ask_each(session, types.iter().step_by(2)), odd)?;
        even.extend(odd);
        even
    };
    let mut answers = Answers::default();
    found.into_iter().for_each(|(ty, found)| answers.insert(kind(ty.kind), &ty.name, found));
    Ok(answers)
}

/// The answers for those of `types` that have any.
async fn ask_each<'a>(
    session: Session,
    types: impl Iterator<Item = &'a Type>,
) -> Result<Vec<(&'a Type, BlockAnswers)>, Status> {
    let mut prober = Prober { session, is_split_right: HashMap::new() };
    let mut found = Vec::new();
    for ty in types {
        let Some(form) = Form::of(ty)? else { continue };
        let allowed = prober.ask_type(ty, &form).await?;
        if allowed.iter().any(|allowed| !allowed.is_empty()) {
            found.push((ty, form.answers(allowed)));
        }
    }
    prober.session.end().await;
    Ok(found)
}

fn kind(kind: outline::Kind) -> Kind {
    match kind {
        outline::Kind::Provider => Kind::Provider,
        outline::Kind::Resource => Kind::Resource,
        outline::Kind::DataSource => Kind::DataSource,
        outline::Kind::Ephemeral => Kind::Ephemeral,
        outline::Kind::Action => Kind::Action,
    }
}

struct Prober {
    session: Session,
    /// For each list that was printed without quotes, whether its words are its values.
    is_split_right: HashMap<String, bool>,
}

impl Prober {
    /// What each of the arguments in `form` allows.
    async fn ask_type(&mut self, ty: &Type, form: &Form) -> Result<Vec<Allowed>, Status> {
        let mut allowed = vec![Allowed::default(); form.arguments.len()];
        for error in self.collect_errors(ty, form).await? {
            let text = refusal::text(&error);
            let Some(Refusal { argument, rule }) = Refusal::read(&text) else {
                if !refusal::is_about_presence(&error)
                    && let Some(index) = form.subject_of(&text)
                {
                    allowed[index].has_other_rule = true;
                }
                continue;
            };
            let Some(Argument { scalar, .. }) = form.arguments.get(argument) else { continue };
            if let (Rule::Words(list), Scalar::String) = (&rule, scalar)
                && !self.has_whole_values(ty, form, argument, list).await?
            {
                allowed[argument].has_other_rule = true;
                continue;
            }
            allowed[argument].merge(&rule.allowed(*scalar));
        }
        Ok(allowed)
    }

    /// The errors for bogus values in all arguments.
    ///
    /// Terraform's older SDK does not look at a field that conflicts with another. Such a field is
    /// sent again by itself, and then with its neighbours in case it needs one of them.
    async fn collect_errors(&mut self, ty: &Type, form: &Form) -> Result<Vec<Diagnostic>, Status> {
        let mut errors = Vec::new();
        let mut conflicting = BTreeSet::<Vec<String>>::new();
        let mut turns = VecDeque::from([(Vec::new(), false)]);
        while let Some((focus, with_neighbours)) = turns.pop_front() {
            let is_sent = |path: &[String]| {
                let parent = &focus[..focus.len().saturating_sub(1)];
                let is_near = path.starts_with(if with_neighbours { parent } else { &focus });
                let is_rival =
                    |rival: &Vec<_>| path.starts_with(rival) && !focus.starts_with(rival);
                is_near && !conflicting.iter().any(is_rival)
            };
            let config = form.bogus(is_sent);
            for error in self.session.validate(ty, config).await? {
                let Some(path) = refusal::conflicting_field(&error) else {
                    errors.push(error);
                    continue;
                };
                if path == focus && !with_neighbours {
                    turns.push_back((path, true));
                } else if conflicting.len() < MOST_CONFLICTS
                    && conflicting.insert(path.clone())
                    && form.can_learn_below(&path)
                {
                    turns.push_back((path, false));
                }
            }
        }
        Ok(errors)
    }

    /// Whether the words of `list` are values. `[All Upfront No Upfront]` has two values and not
    /// four, which only shows when the provider refuses `All`.
    async fn has_whole_values(
        &mut self,
        ty: &Type,
        form: &Form,
        argument: usize,
        list: &str,
    ) -> Result<bool, Status> {
        if let Some(known) = self.is_split_right.get(list) {
            return Ok(*known);
        }
        let mut is_right = true;
        for word in refusal::doubtful_words(list) {
            let errors = self.session.validate(ty, form.with_only(argument, word)).await?;
            if errors.iter().any(|error| refusal::text(error).contains(list)) {
                is_right = false;
                break;
            }
        }
        self.is_split_right.insert(list.into(), is_right);
        Ok(is_right)
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_provider_that_hangs_is_given_up() {
        let folder = tempfile::tempdir().unwrap();
        let program = folder.path().join("provider");
        std::fs::write(&program, "#!/bin/sh\nexec sleep 600\n").unwrap();
        std::fs::set_permissions(&program, PermissionsExt::from_mode(0o755)).unwrap();
        let cause = probe_within(&program, Duration::from_millis(100)).unwrap_err();
        assert_eq!(cause, "it did not finish within 100ms");
    }
}
