//! The one way out of this crate for anything that the engine has said.
//!
//! A command needs a `Context`, and only `Context::run` makes one. That passes the command's result
//! and its error through the gate, so they must be [`Redact`]. Events reach an [`Observer`], which
//! only the gate can call.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, Once};

use super::copies::Carried;
use super::{Redact, Secrets};
use crate::context::lock;
use crate::{Error, Event, Stack};

type Callback<'a> = dyn Fn(&Stack, Event<'_>) + Sync + 'a;

/// Whoever is told of events.
pub struct Observer<'a>(Box<Callback<'a>>);

impl<'a> Observer<'a> {
    pub fn new(callback: impl Fn(&Stack, Event<'_>) + Sync + 'a) -> Self {
        Self(Box::new(callback))
    }

    /// An observer that tells `first`, and then this one.
    pub fn after<'b>(&'b self, first: impl Fn(&Stack, Event<'_>) + Sync + 'b) -> Observer<'b> {
        Observer::new(move |stack, event| {
            first(stack, event);
            (self.0)(stack, event);
        })
    }
}

/// The secrets of all the stacks of one run.
pub struct Gate {
    secrets: Mutex<Arc<Secrets>>,
    /// The secrets that each stack's outputs carry, or did at some time in this run.
    carried: Mutex<HashMap<String, Carried>>,
    /// The stacks whose present states are known.
    examined: Mutex<HashSet<String>>,
    /// The stacks whose states may have copies of secrets that their programs no longer read.
    pub(super) with_untraced_copies: Mutex<HashSet<String>>,
    /// Learning the variables and literals of the stacks that were not chosen.
    pub(super) whole_program: Once,
}

impl Gate {
    /// A gate that never takes one of the `public` names for a secret.
    pub fn new(public: impl IntoIterator<Item = String>) -> Self {
        let (carried, examined, with_untraced_copies) = Default::default();
        let secrets = Mutex::new(Arc::new(Secrets::with_public(public)));
        Self { secrets, carried, examined, with_untraced_copies, whole_program: Once::new() }
    }

    /// Lets `teach` add secrets, which are hidden from then on in every stack.
    pub fn learn(&self, teach: impl FnOnce(&mut Secrets)) {
        teach(Arc::make_mut(&mut lock(&self.secrets)));
    }

    /// The secrets that are known by now.
    pub fn secrets(&self) -> Arc<Secrets> {
        lock(&self.secrets).clone()
    }

    /// Says that an apply may have put new secrets in the state of `stack`.
    pub fn state_has_changed(&self, stack: &str) {
        lock(&self.examined).remove(stack);
    }

    pub(super) fn has_examined(&self, stack: &str) -> bool {
        lock(&self.examined).contains(stack)
    }

    pub(super) fn note_examined(&self, stack: &str, carried: Carried) {
        let mut all = lock(&self.carried);
        let known = all.entry(stack.into()).or_default();
        for (output, secrets) in carried {
            known.entry(output).or_default().extend(secrets);
        }
        lock(&self.examined).insert(stack.into());
    }

    pub(super) fn carried_by(&self, stack: &str) -> Carried {
        lock(&self.carried).get(stack).cloned().unwrap_or_default()
    }

    /// `value` without the secrets in it.
    pub fn pass<T: Redact>(&self, mut value: T) -> T {
        value.redact(&self.secrets());
        value
    }

    /// Tells `observer` of `event`, without the secrets in it.
    pub fn emit(&self, observer: &Observer<'_>, stack: &Stack, event: Event<'_>) {
        let tell = |event: Event<'_>| (observer.0)(stack, event);
        let redacted = |error: &Error| self.pass(error.copy_with_engine_text());
        match event {
            Event::Started { step: _ }
            | Event::Idle
            | Event::Finished
            | Event::Deferred { dependency: _, reason: None } => tell(event),
            Event::Resource { address, name, action, stage, seconds } => {
                let secrets = self.secrets();
                let (address, name) = (&secrets.hide_in_keys(address), &secrets.hide_in_keys(name));
                tell(Event::Resource { address, name, action, stage, seconds });
            }
            Event::Log { text } => {
                let text = &self.secrets().hide(text);
                tell(Event::Log { text });
            }
            Event::Warning(warning) => tell(Event::Warning(&self.pass(warning.clone()))),
            Event::Planned(plan) => tell(Event::Planned(&self.pass(plan.clone()))),
            Event::Applied(plan) => tell(Event::Applied(&self.pass(plan.clone()))),
            Event::Deferred { dependency, reason: Some(error) } => tell(Event::Deferred {
                dependency,
                reason: redacted(error).as_ref().or(Some(error)),
            }),
            Event::Failed(error) => tell(Event::Failed(redacted(error).as_ref().unwrap_or(error))),
        }
    }
}
