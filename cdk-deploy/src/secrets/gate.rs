//! The one way out of this crate for anything that the engine has said.
//!
//! A command needs a `Context`, and only `Context::run` makes one. That passes the command's result
//! and its error through the gate, so they must be [`Redact`]. Events reach an [`Observer`], which
//! only the gate can call.

use std::sync::{Arc, Mutex};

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
}

impl Gate {
    /// A gate that never takes one of the `public` names for a secret.
    pub fn new(public: impl IntoIterator<Item = String>) -> Self {
        Self { secrets: Mutex::new(Arc::new(Secrets::with_public(public))) }
    }

    /// Lets `teach` add secrets, which are hidden from then on in every stack.
    pub fn learn(&self, teach: impl FnOnce(&mut Secrets)) {
        teach(Arc::make_mut(&mut lock(&self.secrets)));
    }

    /// The secrets that are known by now.
    pub fn secrets(&self) -> Arc<Secrets> {
        lock(&self.secrets).clone()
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
