//! What changed between two versions of a provider, as far as a program that uses it could notice.

use std::fmt;

use crate::model::{Docs, Field, Form, Kind, Presence, Provider, Shape};

/// The differences between two versions of a provider, among the included types.
#[derive(Debug, Default, PartialEq)]
pub struct Report {
    /// What may need the user's attention, most serious first.
    pub changes: Vec<Change>,
    /// How many types and functions are new.
    pub added_types: usize,
    /// How many optional arguments, blocks and attributes are new in the types that were there.
    pub added_fields: usize,
}

/// One difference.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    /// What happened.
    pub effect: Effect,
    /// To what, such as `aws_instance.ebs_block_device.iops` or `data.aws_ami`.
    pub path: String,
}

/// What happened to a type, a field or a function.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// It is gone.
    Removed,
    /// It is still there, but only the provider sets it.
    NowReadOnly,
    /// It was optional or absent, and now must be set.
    NowRequired,
    /// Its type changed.
    Retyped {
        /// The old type.
        from: String,
        /// The new type.
        to: String,
    },
    /// The provider now advises against it.
    Deprecated,
}

impl Report {
    /// Compares the types of `old` with those of `new`.
    pub fn new(old: &Provider, new: &Provider) -> Self {
        let mut comparison = Comparison { old, new, report: Self::default() };
        comparison.elements();
        comparison.functions();
        comparison.report.changes.sort();
        comparison.report
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = &self.path;
        match &self.effect {
            Effect::Removed => write!(f, "removed: {path}"),
            Effect::NowReadOnly => write!(f, "now read-only: {path}"),
            Effect::NowRequired => write!(f, "now required: {path}"),
            Effect::Retyped { from, to } => write!(f, "retyped: {path}, from {from} to {to}"),
            Effect::Deprecated => write!(f, "deprecated: {path}"),
        }
    }
}

struct Comparison<'a> {
    old: &'a Provider,
    new: &'a Provider,
    report: Report,
}

impl Comparison<'_> {
    fn elements(&mut self) {
        let (old, new) = (self.old, self.new);
        let is_new = |kind, name: &str| old.element(kind, name).is_none();
        self.report.added_types +=
            new.elements.iter().filter(|after| is_new(after.kind, &after.type_name)).count();
        for before in &old.elements {
            let prefix =
                if before.kind == Kind::Provider { Some("provider") } else { before.kind.module() };
            let path = prefix.map_or_else(
                || before.type_name.clone(),
                |prefix| format!("{prefix}.{}", before.type_name),
            );
            let Some(after) = new.element(before.kind, &before.type_name) else {
                self.note(&path, Effect::Removed);
                continue;
            };
            self.deprecation(&path, &before.docs, &after.docs);
            self.shape(&path, &before.shape, &after.shape);
        }
    }

    fn functions(&mut self) {
        let (old, new) = (&self.old.functions, &self.new.functions);
        self.report.added_types +=
            new.iter().filter(|after| old.iter().all(|before| before.name != after.name)).count();
        for before in old {
            let path = format!("provider::{}::{}", self.old.request.name, before.name);
            let Some(after) = new.iter().find(|after| after.name == before.name) else {
                self.note(&path, Effect::Removed);
                continue;
            };
            self.deprecation(&path, &before.docs, &after.docs);
            let [from, to] = [before, after].map(|function| {
                let inputs = function.parameters.iter();
                let inputs = inputs.map(|input| {
                    format!("{}{}", input.ty, if input.variadic { "..." } else { "" })
                });
                format!("({}) -> {}", Vec::from_iter(inputs).join(", "), function.returns)
            });
            self.retyping(&path, from, to);
        }
    }

    fn shape(&mut self, path: &str, old: &Shape, new: &Shape) {
        for before in old.fields.iter().filter(|before| new.field(&before.name).is_none()) {
            self.note(&format!("{path}.{}", before.name), Effect::Removed);
        }
        for after in &new.fields {
            let path = format!("{path}.{}", after.name);
            match old.field(&after.name) {
                Some(before) => self.field(&path, before, after, new.writable),
                None if after.presence == Presence::Required => {
                    self.note(&path, Effect::NowRequired)
                }
                None => self.report.added_fields += 1,
            }
        }
    }

    fn field(&mut self, path: &str, before: &Field, after: &Field, in_writable: bool) {
        match (before.presence, after.presence) {
            (Presence::Optional | Presence::Computed, Presence::Required) => {
                self.note(path, Effect::NowRequired)
            }
            // In an object that became read-only, so did every field; that is said once, of the
            // object.
            (Presence::Optional | Presence::Required, Presence::Computed) if in_writable => {
                self.note(path, Effect::NowReadOnly)
            }
            _ => {}
        }
        self.deprecation(path, &before.docs, &after.docs);
        self.retyping(path, before.ty.to_string(), after.ty.to_string());
        if let (Form::Block { max: from, .. }, Form::Block { max: to, .. }) =
            (before.form, after.form)
            && before.ty.to_string() == after.ty.to_string()
            && to != 0
            && (from == 0 || to < from)
        {
            let from = if from == 0 {
                "any number of blocks".into()
            } else {
                format!("at most {from} blocks")
            };
            self.retyping(path, from, format!("at most {to}"));
        }
        let (old, new) = (self.old, self.new);
        for (before, after) in before.ty.objects().into_iter().zip(after.ty.objects()) {
            self.shape(path, &old[before.shape], &new[after.shape]);
        }
    }

    fn deprecation(&mut self, path: &str, before: &Docs, after: &Docs) {
        if before.deprecation.is_none() && after.deprecation.is_some() {
            self.note(path, Effect::Deprecated);
        }
    }

    fn retyping(&mut self, path: &str, from: String, to: String) {
        if from != to {
            self.note(path, Effect::Retyped { from, to });
        }
    }

    fn note(&mut self, path: &str, effect: Effect) {
        self.report.changes.push(Change { effect, path: path.to_owned() });
    }
}
