//! What the gate does to each type that leaves this crate.
//!
//! Every pattern here names all fields and variants. So a new one does not compile until someone
//! has decided whether it can hold a secret.

use std::collections::BTreeMap;

use serde_json::Value;

use super::search::text_of;
use super::{MASK, Secrets};
use crate::{
    AttributeChange, Change, Diagnostic, Error, Finding, FindingKind, Location, OutputChange,
    Outputs, Plan, Problem, Rename, Review, Shown, Summary,
};

/// A type that may pass the [`Gate`](super::Gate).
pub trait Redact {
    /// Takes `secrets` out of every part that may have come from the engine.
    fn redact(&mut self, secrets: &Secrets);
}

/// Text of our own, or a part of a plan.
impl Redact for String {
    fn redact(&mut self, secrets: &Secrets) {
        *self = secrets.hide_in_plan(self);
    }
}

/// Text that the engine, a provider or a provisioner wrote.
fn redact_message(text: &mut String, secrets: &Secrets) {
    *text = secrets.hide(text);
}

fn redact_address(address: &mut String, secrets: &Secrets) {
    *address = secrets.hide_in_keys(address);
}

impl Redact for Value {
    fn redact(&mut self, secrets: &Secrets) {
        match self {
            Self::Null | Self::Bool(_) => {}
            Self::String(text) => text.redact(secrets),
            Self::Number(_) => {
                if secrets.hide_in_plan(&text_of(self)).contains(MASK) {
                    *self = MASK.into();
                }
            }
            Self::Array(items) => items.redact(secrets),
            Self::Object(fields) => {
                for (mut key, mut field) in std::mem::take(fields) {
                    key.redact(secrets);
                    field.redact(secrets);
                    fields.insert(key, field);
                }
            }
        }
    }
}

impl Redact for () {
    fn redact(&mut self, _: &Secrets) {}
}

impl<T: Redact> Redact for Option<T> {
    fn redact(&mut self, secrets: &Secrets) {
        self.iter_mut().for_each(|value| value.redact(secrets));
    }
}

impl<T: Redact> Redact for Vec<T> {
    fn redact(&mut self, secrets: &Secrets) {
        self.iter_mut().for_each(|item| item.redact(secrets));
    }
}

/// Something for each stack, by the stack's name.
impl<T: Redact> Redact for BTreeMap<String, T> {
    fn redact(&mut self, secrets: &Secrets) {
        self.values_mut().for_each(|value| value.redact(secrets));
    }
}

impl<A: Redact, B: Redact> Redact for (A, B) {
    fn redact(&mut self, secrets: &Secrets) {
        self.0.redact(secrets);
        self.1.redact(secrets);
    }
}

impl<T: Redact> Redact for crate::Result<T> {
    fn redact(&mut self, secrets: &Secrets) {
        match self {
            Ok(value) => value.redact(secrets),
            Err(error) => error.redact(secrets),
        }
    }
}

/// It has only counts.
impl Redact for Summary {
    fn redact(&mut self, _: &Secrets) {}
}

/// Outputs keep their values. They are read from a document that `copies` has marked, so they say
/// which of them are secrets.
impl Redact for Outputs {
    fn redact(&mut self, _: &Secrets) {}
}

/// Its values are patterns, which can only be made together with the secrets to leave out.
impl Redact for Review {
    fn redact(&mut self, _: &Secrets) {}
}

impl Redact for Plan {
    fn redact(&mut self, secrets: &Secrets) {
        let Self {
            stack: _,
            workspace: _,
            has_changes: _,
            summary: _,
            changes,
            drift,
            outputs,
            renames,
            state_moves,
            replacements,
        } = self;
        changes.redact(secrets);
        drift.redact(secrets);
        outputs.redact(secrets);
        renames.redact(secrets);
        state_moves.redact(secrets);
        replacements.iter_mut().for_each(|one| redact_address(&mut one.address, secrets));
    }
}

impl Redact for Change {
    fn redact(&mut self, secrets: &Secrets) {
        let Self {
            address,
            name,
            action: _,
            reason: _,
            previous_address,
            is_imported: _,
            attributes,
            used_by: _,
            triggered_by,
            undoes_drift: _,
        } = self;
        for address in [address, name].into_iter().chain(previous_address).chain(triggered_by) {
            redact_address(address, secrets);
        }
        attributes.redact(secrets);
    }
}

impl Redact for OutputChange {
    fn redact(&mut self, secrets: &Secrets) {
        let Self { name: _, action: _, values, is_export: _, used_by: _ } = self;
        values.redact(secrets);
    }
}

impl Redact for AttributeChange {
    fn redact(&mut self, secrets: &Secrets) {
        let Self { path, before, after, forces_replacement: _, undoes_drift: _ } = self;
        // The first name is the provider's or the program's. What follows may be the key of a map.
        let keys = path.split_off(path.find(['.', '[']).unwrap_or(path.len()));
        *path += &secrets.hide_in_plan(&keys);
        before.redact(secrets);
        after.redact(secrets);
    }
}

impl Redact for Shown {
    fn redact(&mut self, secrets: &Secrets) {
        match self {
            Self::Known(value) => {
                value.redact(secrets);
                if value == MASK {
                    *self = Self::Sensitive;
                }
            }
            Self::Unknown | Self::Sensitive => {}
        }
    }
}

impl Redact for Rename {
    fn redact(&mut self, secrets: &Secrets) {
        let Self {
            from,
            from_stack: _,
            to,
            name,
            is_certain: _,
            is_ambiguous: _,
            line,
            removal_line,
            before,
        } = self;
        for address in [from, to, name].into_iter().chain(line).chain(removal_line) {
            redact_address(address, secrets);
        }
        before.redact(secrets);
    }
}

impl Redact for Location {
    fn redact(&mut self, secrets: &Secrets) {
        let Self { file: _, line: _, column: _, text } = self;
        if let Some((before, after)) = text {
            redact_message(before, secrets);
            redact_message(after, secrets);
        }
    }
}

impl Redact for Diagnostic {
    fn redact(&mut self, secrets: &Secrets) {
        let Self { severity: _, summary, detail, address, construct_path: _, location, notes } =
            self;
        for text in [summary, detail].into_iter().chain(notes) {
            redact_message(text, secrets);
        }
        address.iter_mut().for_each(|address| redact_address(address, secrets));
        location.redact(secrets);
    }
}

impl Redact for Problem {
    fn redact(&mut self, secrets: &Secrets) {
        let Self { cause, fix } = self;
        cause.redact(secrets);
        fix.redact(secrets);
    }
}

impl Redact for Finding {
    fn redact(&mut self, secrets: &Secrets) {
        use FindingKind::*;
        let Self { stack: _, workspace: _, kind } = self;
        match kind {
            UnreadableState { former_stack: _, from: _, cause: text }
            | LeftBehind { from: _, detail: text } => redact_message(text, secrets),
            // These have only names, counts, and places without their credentials.
            UnsavedState { file: _ }
            | MissingState { file: _, backup: _ }
            | LostSelection
            | ChangedBackend { from: _, to: _, objects: _ }
            | TwoStates { former_stack: _, from: _, to: _ }
            | LikelyRename { former_stack: _, objects: _ }
            | TakenState { former_stack: _, place: _, has_left: _ }
            | MovedAway { to: _ }
            | ExtraConfiguration { files: _ }
            | MissingType { type_name: _, addresses: _ }
            | LeftTheProgram { objects: _ } => {}
        }
    }
}

impl Redact for Error {
    fn redact(&mut self, secrets: &Secrets) {
        match self {
            Self::Engine(cdk_engine::Error::Command { command: _, printed: text })
            | Self::OutputType { stack: _, cause: text } => redact_message(text, secrets),
            Self::Rejected(diagnostics) => diagnostics.redact(secrets),
            Self::Refused(problem) => problem.redact(secrets),
            Self::AtRisk(findings) => findings.redact(secrets),
            Self::Unfinished(stacks) => {
                stacks.iter_mut().for_each(|(_, error)| error.redact(secrets));
            }
            Self::Engine(_)
            | Self::App { command: _, status: _ }
            | Self::NoPreview
            | Self::DeletesHeld(_)
            | Self::Declined
            | Self::Interrupted
            | Self::Blocked(_)
            | Self::Project(_) => {}
        }
    }
}

impl Error {
    /// A copy to redact, or `None` if nothing in it is from the engine. The errors of the system
    /// cannot be cloned.
    pub(super) fn copy_with_engine_text(&self) -> Option<Self> {
        Some(match self {
            Self::Engine(cdk_engine::Error::Command { command, printed }) => {
                let (command, printed) = (command.clone(), printed.clone());
                cdk_engine::Error::Command { command, printed }.into()
            }
            Self::OutputType { stack, cause } => {
                Self::OutputType { stack: stack.clone(), cause: cause.clone() }
            }
            Self::Rejected(diagnostics) => Self::Rejected(diagnostics.clone()),
            Self::Refused(problem) => Self::Refused(problem.clone()),
            Self::AtRisk(findings) => Self::AtRisk(findings.clone()),
            Self::Unfinished(_) => Self::refused(self, ""),
            Self::Engine(_)
            | Self::App { command: _, status: _ }
            | Self::NoPreview
            | Self::DeletesHeld(_)
            | Self::Declined
            | Self::Interrupted
            | Self::Blocked(_)
            | Self::Project(_) => return None,
        })
    }
}
