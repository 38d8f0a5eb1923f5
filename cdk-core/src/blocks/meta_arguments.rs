//! The arguments that Terraform itself defines, written once for all generated builders.

use super::{Connection, Provisioner};
use crate::builder::{Builder, Counted, IsGiven, Keyed, Repeated, body_of, update};
use crate::construct::{Dependable, Element, Scope, kind};
use crate::expr::{Expr, IntoExpr, Number, Ref, Value};
use crate::model::body::{Body, Context, Override, Repetition};
use crate::model::former::Former;
use crate::model::nested::Instance;
use crate::model::term::{Binder, Kind, Term};

/// Overrides, which any top-level block can have.
pub trait TopLevelBuilder: Builder {
    /// Sets the value at `path` in the finished block, in place of what any other call set there.
    ///
    /// The path is names, keys and list indexes between dots, as in `"boot_disk.0.auto_delete"`. A
    /// dot in a key is written `\.`. [`Null`](crate::Null) writes `null`.
    #[must_use]
    #[track_caller]
    fn add_override(self, path: &str, value: impl Value) -> Self {
        update(self, |body, at| {
            body.meta_mut().overrides.push(Override::new(path, Some(value.to_term()), at))
        })
    }

    /// Leaves out what is at `path`; see [`add_override`](Self::add_override).
    #[must_use]
    #[track_caller]
    fn remove_override(self, path: &str) -> Self {
        update(self, |body, at| body.meta_mut().overrides.push(Override::new(path, None, at)))
    }
}

impl<B: Builder<Target: Element>> TopLevelBuilder for B {}

/// The builder of a resource, a data source, an ephemeral resource, an action or a module call.
pub trait ElementBuilder: Builder<Target: Element<Kind: kind::Named>> {
    /// Adds the element to `scope`, and returns its handle. The scope's path and `id` make its
    /// address.
    #[track_caller]
    fn add_to(self, scope: &Scope, id: impl AsRef<str>) -> Self::Target
    where
        Self::State: IsGiven,
    {
        // This is compiled once for every type that a program adds, so it does little itself.
        let kind = <<Self::Target as Element>::Kind as kind::Kind>::KIND;
        Ref::from_term(scope.add_defined(
            kind,
            Self::Target::DEFINITION,
            id.as_ref(),
            body_of(self),
        ))
    }

    /// As many instances as a number that only Terraform knows. `build` gets `count.index`.
    #[track_caller]
    fn count<R: Builder<Target = Self::Target, State: IsGiven>>(
        self,
        count: impl IntoExpr<Number>,
        build: impl FnOnce(Self, Expr<Number>) -> R,
    ) -> Repeated<Self::Target, Counted> {
        let binder = Binder::default();
        let body = body_of(build(self, Expr::wrap(binder.key())));
        Repeated::new(body, binder, count.to_term())
    }

    /// Uses `id` as the name in the address, in place of the one that the construct path gives.
    #[must_use]
    #[track_caller]
    fn logical_id(self, id: impl Into<String>) -> Self {
        update(self, |body, at| body.meta_mut().logical_id = Some((id.into(), at)))
    }

    /// Waits for an element, a list of them, everything in a scope, or another stack. Each call
    /// adds to the earlier ones.
    #[must_use]
    #[track_caller]
    fn depends_on(self, other: &impl Dependable) -> Self {
        update(self, |body, at| {
            body.meta_mut().depends_on.push((Dependable::dependency(other), at))
        })
    }

    /// Uses this configuration of the provider, in place of the scope's or the default one.
    #[must_use]
    #[track_caller]
    fn provider(self, provider: &impl Element<Kind = kind::Provider>) -> Self {
        update(self, |body, at| body.meta_mut().provider = Some((provider.to_term(), at)))
    }

    /// Keeps the object that this resource or module had under an earlier id or address; see
    /// [`Former`]. Several calls list several earlier names, oldest first.
    #[must_use]
    #[track_caller]
    fn moved_from(self, former: impl Into<Former>) -> Self {
        update(self, |body, at| body.meta_mut().former.push((former.into(), at)))
    }
}

impl<B: Builder<Target: Element<Kind: kind::Named>>> ElementBuilder for B {}

impl<T, C> Repeated<T, C> {
    /// Adds the instances to `scope`, and returns them: a map for `for_each`, and a list for
    /// `count` and `only_if`.
    #[track_caller]
    // With `C::Of<T>` as the result, the compiler would drop the message of `Keyed`.
    pub fn add_to<Instances>(self, scope: &Scope, id: impl AsRef<str>) -> Expr<Instances>
    where
        T: Element<Kind: kind::Named>,
        C: Keyed<Of<T> = Instances>,
    {
        let Self { mut body, binder, over, at, .. } = self;
        body.meta_mut().repetition =
            Some(Repetition { binder, over: C::instances(over), counted: C::COUNTED, at });
        Expr::wrap(scope.add_element::<T>(id.as_ref(), body))
    }
}

/// The builder of a resource, a data source or an ephemeral resource.
pub trait ConditionBuilder: Builder<Target: Element<Kind: kind::Checked>> {
    /// Stops Terraform with `message`, before it touches this element, unless `holds` is true.
    #[must_use]
    #[track_caller]
    fn precondition(self, holds: impl IntoExpr<bool>, message: impl IntoExpr<String>) -> Self {
        update(self, |body, at| {
            body.section("lifecycle", at)
                .push_block("precondition", Instance::condition(holds, message, at))
        })
    }

    /// Checks the result. `check` gets `self`, and returns the condition and the message for when
    /// it is false.
    #[must_use]
    #[track_caller]
    fn postcondition<C: IntoExpr<bool>, M: IntoExpr<String>>(
        self,
        check: impl FnOnce(Self::Target) -> (C, M),
    ) -> Self {
        update(self, |body, at| {
            body.section("lifecycle", at)
                .push_block("postcondition", Instance::condition_on_self(check, at));
        })
    }
}

impl<B: Builder<Target: Element<Kind: kind::Checked>>> ConditionBuilder for B {}

/// A moment in the life of a resource, at which an action can run.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// `before_create`
    BeforeCreate,
    /// `after_create`
    AfterCreate,
    /// `before_update`
    BeforeUpdate,
    /// `after_update`
    AfterUpdate,
}

impl Event {
    fn keyword(self) -> &'static str {
        match self {
            Self::BeforeCreate => "before_create",
            Self::AfterCreate => "after_create",
            Self::BeforeUpdate => "before_update",
            Self::AfterUpdate => "after_update",
        }
    }
}

/// The builder of a managed resource.
pub trait ResourceBuilder: Builder<Target: Element<Kind = kind::Resource>> {
    /// Makes the replacement first, when the resource must be replaced.
    #[must_use]
    #[track_caller]
    fn create_before_destroy(self, enabled: bool) -> Self {
        lifecycle_flag(self, "create_before_destroy", enabled)
    }

    /// Makes a plan fail if it would destroy the resource.
    #[must_use]
    #[track_caller]
    fn prevent_destroy(self, enabled: bool) -> Self {
        lifecycle_flag(self, "prevent_destroy", enabled)
    }

    /// Plans no change for the attribute that `attribute` picks, such as
    /// `|vm| vm.tags().at("Owner")`. Each call adds one.
    #[must_use]
    #[track_caller]
    fn ignore_changes<V: Value>(self, attribute: impl FnOnce(Self::Target) -> V) -> Self {
        let start = Term::symbol("");
        let picked = attribute(Ref::from_term(start)).to_term();
        let is_path =
            |term: &Term| matches!(term.kind(), Some(Kind::Symbol(name)) if name.is_empty());
        let path = match is_path(picked.root()) && !is_path(&picked) {
            true => picked,
            false => Term::invalid(
                "`ignore_changes` was not given an attribute of the resource",
                "return a getter of the closure's argument, as in `|r| r.tags()`; an item of a \
                 set cannot be picked",
            ),
        };
        update(self, |body, at| {
            let lifecycle = body.section("lifecycle", at);
            let ignores_all = matches!(
                lifecycle.value("ignore_changes").and_then(Term::kind),
                Some(Kind::Symbol(_))
            );
            if !ignores_all {
                lifecycle.push_address("ignore_changes", path, at);
            }
        })
    }

    /// Plans no update at all, once the resource exists.
    #[must_use]
    #[track_caller]
    fn ignore_all_changes(self) -> Self {
        update(self, |body, at| {
            body.section("lifecycle", at).set_keyword("ignore_changes", "all", at)
        })
    }

    /// Replaces the resource when another resource, or an attribute of one, changes. Each call adds
    /// one.
    #[must_use]
    #[track_caller]
    fn replace_triggered_by(self, other: impl Value) -> Self {
        let other = reference_or_fault(
            other.to_term(),
            "replace_triggered_by",
            "a resource or one of its attributes",
        );
        update(self, |body, at| {
            body.section("lifecycle", at).push_address("replace_triggered_by", other, at)
        })
    }

    /// Runs `action` at each of `events`, if `condition` is true.
    #[must_use]
    #[track_caller]
    fn action_trigger(
        self,
        events: impl IntoIterator<Item = Event>,
        action: &impl Element<Kind = kind::Action>,
        condition: impl IntoExpr<bool>,
    ) -> Self {
        update(self, |body, at| {
            let mut trigger = Body::default();
            let events =
                Term::list(events.into_iter().map(|event| Term::symbol(event.keyword())).collect());
            trigger.set_in(Context::Address, "events", Some(events), at);
            trigger.push_address(
                "actions",
                reference_or_fault(action.to_term(), "action_trigger", "an action"),
                at,
            );
            trigger.set(
                "condition",
                Some(condition.to_term()).filter(|term| !matches!(term, Term::Bool(true))),
                at,
            );
            body.section("lifecycle", at).push_block("action_trigger", Instance::once(trigger, at));
        })
    }

    /// Adds a provisioner after those that are there. `build` gets `self`.
    #[must_use]
    #[track_caller]
    fn provisioner<P: Provisioner>(self, build: impl FnOnce(Self::Target) -> P) -> Self {
        update(self, |body, at| {
            body.push_block(
                "provisioner",
                Instance::with_self(|this| Instance::provisioner(build(this), at)),
            )
        })
    }

    /// Says how all provisioners of the resource connect. `build` gets `self`.
    #[must_use]
    #[track_caller]
    fn connection(self, build: impl FnOnce(Self::Target) -> Connection) -> Self {
        update(self, |body, at| {
            Connection::attach(
                body,
                Instance::with_self(|this| Instance::once(body_of(build(this)), at)),
            );
        })
    }

    /// Adopts the existing object with this id, instead of creating one. [`Import`](crate::Import)
    /// has more forms.
    #[must_use]
    #[track_caller]
    fn import_from(self, id: impl IntoExpr<String>) -> Self {
        update(self, |body, at| body.meta_mut().import_id = Some((id.into_expr().term, at)))
    }
}

impl<B: Builder<Target: Element<Kind = kind::Resource>>> ResourceBuilder for B {}

#[track_caller]
fn lifecycle_flag<B: Builder>(builder: B, name: &'static str, enabled: bool) -> B {
    update(builder, |body, at| {
        body.section("lifecycle", at).set(name, Some(Term::Bool(enabled)), at)
    })
}

fn reference_or_fault(term: Term, method: &str, wanted: &str) -> Term {
    match term.root().as_reference() {
        Some(_) => term,
        None => Term::invalid(
            format!("`{method}` was given a computed value"),
            format!("pass {wanted}"),
        ),
    }
}

/// The builder of a module call.
pub trait ModuleCallBuilder: Builder<Target: Element<Kind = kind::Module>> {
    /// Hands `provider` to the module, where it is called `name`, such as `"aws"` or
    /// `"aws.replica"`.
    #[must_use]
    #[track_caller]
    fn pass_provider(
        self,
        name: impl Into<String>,
        provider: &impl Element<Kind = kind::Provider>,
    ) -> Self {
        update(self, |body, at| {
            body.meta_mut().passed_providers.push((name.into(), provider.to_term(), at))
        })
    }
}

impl<B: Builder<Target: Element<Kind = kind::Module>>> ModuleCallBuilder for B {}

/// The builder of a provider's configuration.
pub trait ProviderConfigBuilder: Builder<Target: Element<Kind = kind::Provider>> {
    /// Names the configuration. Elements use it only when told to, by their own `provider` or by
    /// [`Scope::use_provider`].
    #[must_use]
    #[track_caller]
    fn alias(self, alias: impl AsRef<str>) -> Self {
        update(self, |body, at| {
            body.set_in(Context::Literal, "alias", Some(Term::text(alias.as_ref())), at)
        })
    }

    /// Adds the configuration to the stack of `scope`, and returns its handle.
    #[track_caller]
    fn add_to(self, scope: &Scope) -> Self::Target
    where
        Self::State: IsGiven,
    {
        Ref::from_term(scope.add_element::<Self::Target>("", body_of(self)))
    }
}

impl<B: Builder<Target: Element<Kind = kind::Provider>>> ProviderConfigBuilder for B {}

#[cfg(test)]
mod tests {
    use crate::prelude::*;
    use crate::testing::support::{assert_mentions, faults};

    #[test]
    fn a_meta_argument_that_is_no_address_is_a_fault() {
        let message = faults(|stack| {
            let name = stack.variable::<String>("name");
            TerraformData::builder()
                .ignore_changes(|data| data.id().upper())
                .add_to(stack, "computed");
            TerraformData::builder().replace_triggered_by(&name).add_to(stack, "variable");
            stack.moved("terraform_data.a", "${b}");
            let _ = stack.check("empty");
        });
        let parts = [
            "4 faults",
            "not given an attribute",
            "keep the value in a `TerraformData`",
            "not the address",
            "no `assert`",
        ];
        assert_mentions(&message, &parts);
    }
}
