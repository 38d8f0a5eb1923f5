//! `variable`

use std::marker::PhantomData;
use std::panic::Location;

use crate::builder::{BuilderType, Draft, body_of, update};
use crate::construct::Scope;
use crate::expr::{Constraint, Dynamic, Expr, IntoExpr, Ref, Type, Value};
use crate::model::body::Context;
use crate::model::element::{ElementKind, Source};
use crate::model::nested::Instance;
use crate::model::term::{ForResult, Kind, Term};

/// The builder of an input variable. `T` is its type, as a Rust type (`Vec<u16>`, a struct or enum
/// that derives [`Value`](macro@crate::Value)) or as a Terraform type (`List<Number>`).
///
/// ```
/// # use cdk_core::prelude::*;
/// # fn add(stack: &Stack) {
/// let port = Variable::<u16>::builder()
///     .default(8080)
///     .validation(|port| (port.ge(1024), "Ports below 1024 need root."))
///     .add_to(stack, "port");
/// # }
/// ```
#[must_use = "call `add_to`"]
#[expect(dead_code, reason = "`body_of` reads the draft")]
pub struct Variable<T>(Draft<()>, PhantomData<fn() -> T>);

// SAFETY: the other field has no size.
unsafe impl<T: Value> BuilderType for Variable<T> {
    type Target = Self;
    type State = ();
}

impl Variable<Dynamic> {
    /// A required variable that declares no type. Its value on the command line or in the
    /// environment is plain text, whereas that of a `Variable::<Dynamic>`, whose type is `any`, is
    /// read as HCL.
    #[track_caller]
    pub fn untyped() -> Self {
        Self::builder().literal("type", Term::Null)
    }
}

impl<T: Value> Variable<T> {
    /// A required variable.
    pub fn builder() -> Self {
        crate::binding::builder()
    }

    /// The value when none is given. It must be a constant, which [`Null`](crate::Null) is.
    #[track_caller]
    pub fn default(self, value: impl IntoExpr<T::Ty>) -> Self {
        self.literal("default", value.to_term())
    }

    /// What the variable is for.
    #[track_caller]
    pub fn description(self, text: impl AsRef<str>) -> Self {
        self.literal("description", Term::text(text.as_ref()))
    }

    /// Hides the value, and all that is made from it, in plans and outputs.
    #[track_caller]
    pub fn sensitive(self, enabled: bool) -> Self {
        self.literal("sensitive", Term::Bool(enabled))
    }

    /// Whether the value may be null. It may by default.
    #[track_caller]
    pub fn nullable(self, enabled: bool) -> Self {
        self.literal("nullable", Term::Bool(enabled))
    }

    /// Keeps the value out of plan files and state. Only providers, provisioners, ephemeral
    /// resources and write-only arguments can then use it.
    #[track_caller]
    pub fn ephemeral(self, enabled: bool) -> Self {
        self.literal("ephemeral", Term::Bool(enabled))
    }

    /// Adds a rule. `check` gets the variable, and returns the condition and the message for when
    /// it is false.
    #[track_caller]
    pub fn validation<C: IntoExpr<bool>, M: IntoExpr<String>>(
        self,
        check: impl FnOnce(<T::Ty as Type>::Ref) -> (C, M),
    ) -> Self {
        update(self, |body, at| {
            body.push_block("validation", Instance::condition_on_self(check, at))
        })
    }

    /// Adds the variable to the stack of `scope`. It keeps its name, whichever scope that is.
    #[track_caller]
    pub fn add_to(self, scope: &Scope, name: impl AsRef<str>) -> <T::Ty as Type>::Ref {
        let (mut body, at) = (body_of(self), Location::caller());
        let constraint = T::Ty::constraint();
        match constraint.to_code() {
            _ if matches!(body.value("type"), Some(Term::Null)) => body.set("type", None, at),
            Ok(code) => {
                body.set_keyword("type", code, at);
                for choice in choices(&constraint, name.as_ref()) {
                    let message =
                        format!("{} must be one of: {}.", choice.place, choice.allowed.join(", "));
                    let rule = |this: Expr<Dynamic>| {
                        (Expr::<bool>::wrap(choice.holds(&this.term, 0)), message)
                    };
                    body.push_block("validation", Instance::condition_on_self(rule, at));
                }
            }
            Err(problem) => body.set("type", Some(Term::new(Kind::Invalid(Box::new(problem)))), at),
        }
        Ref::from_term(scope.add(ElementKind::Variable, Source::Language, name.as_ref(), body))
    }

    #[track_caller]
    fn literal(self, name: &'static str, value: Term) -> Self {
        update(self, |body, at| body.set_in(Context::Literal, name, Some(value), at))
    }
}

impl Scope {
    /// Adds a required input variable of the type `T`. [`Variable`] has the other options.
    #[track_caller]
    pub fn variable<T: Value>(&self, name: impl AsRef<str>) -> <T::Ty as Type>::Ref {
        Variable::<T>::builder().add_to(self, name)
    }
}

/// A place in a variable's type at which there is an enum.
struct Choice {
    /// For the message, such as `servers[*].tier`.
    place: String,
    /// The path to it, innermost first: a key or an index, or `None` for each item of a collection.
    steps: Vec<Option<Term>>,
    allowed: &'static [&'static str],
}

fn choices(constraint: &Constraint, place: &str) -> Vec<Choice> {
    let below = |inner: fn() -> Constraint, place: String, step: Option<Term>| {
        let mut found = choices(&inner(), &place);
        found.iter_mut().for_each(|choice| choice.steps.push(step.clone()));
        found
    };
    match constraint {
        Constraint::OneOf(allowed) => {
            vec![Choice { place: place.into(), steps: Vec::new(), allowed }]
        }
        Constraint::List(item) | Constraint::Set(item) | Constraint::Map(item) => {
            below(*item, format!("{place}[*]"), None)
        }
        Constraint::Tuple(items) => (0..)
            .zip(items)
            .flat_map(|(index, item)| {
                below(*item, format!("{place}[{index}]"), Some(Term::Int(index)))
            })
            .collect(),
        Constraint::Object(fields) => fields
            .iter()
            .flat_map(|field| {
                below(
                    field.constraint,
                    format!("{place}.{}", field.name),
                    Some(Term::text(field.name)),
                )
            })
            .collect(),
        _ => Vec::new(),
    }
}

impl Choice {
    /// Whether the enum below `value` has an allowed value. `value` is `taken` steps along the
    /// path. A null anywhere on the path is allowed.
    fn holds(&self, value: &Term, taken: usize) -> Term {
        let inside = match self.steps.iter().rev().nth(taken) {
            None => Term::call("contains", [self.allowed.to_term(), value.clone()]),
            Some(Some(key)) => self.holds(&value.index(key.clone()), taken + 1),
            Some(None) => Term::call(
                "alltrue",
                [value.for_each(|item| (ForResult::List, self.holds(&item.value(), taken + 1)))],
            ),
        };
        Term::conditional(value.is_null(), Term::Bool(true), inside)
    }
}

#[cfg(test)]
mod tests {
    use crate::prelude::*;
    use crate::testing::support::{assert_mentions, faults};

    #[test]
    fn a_variable_that_terraform_would_refuse_is_a_fault() {
        #[derive(Value)]
        struct Tree {
            children: Vec<Tree>,
        }
        for name in ["count", "source", "version", "providers"] {
            assert_mentions(
                &faults(|stack| drop(stack.variable::<String>(name))),
                &["reserves the name", name],
            );
        }
        let message = faults(|stack| {
            stack.variable::<Tree>("tree");
            stack.variable::<String>("1st");
            Variable::<String>::builder().default(workspace()).add_to(stack, "computed");
        });
        assert_mentions(
            &message,
            &["3 faults", "contains itself", "\"1st\" is not a valid name", "needs a constant"],
        );
    }
}
