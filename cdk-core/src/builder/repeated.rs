//! `for_each`, `count` and `dynamic`: repetition that Terraform carries out.

use std::marker::PhantomData;
use std::panic::Location;

use super::{Block, Blocks};
use crate::error::At;
use crate::expr::{Collection, Dynamic, List, Map, Set};
use crate::model::body::Body;
use crate::model::nested::{Instance, Origin, WhenEmpty};
use crate::model::term::{Binder, Term};

/// A finished builder that Terraform repeats over a `C`.
#[must_use = "call `add_to`, or return it from the closure of a nested block"]
pub struct Repeated<T, C> {
    pub(crate) body: Body,
    pub(crate) binder: Binder,
    pub(crate) over: Term,
    pub(crate) at: At,
    types: PhantomData<fn() -> (T, C)>,
}

/// What `count` repeats over.
pub enum Counted {}

/// What `only_if` repeats over, once or never.
pub enum Conditional {}

/// What a resource, a data source or a module can be repeated over.
#[diagnostic::on_unimplemented(
    message = "`for_each` needs a map or a set of strings, and a `{Self}` has no keys",
    note = "choose each item's key with `.key_by(|item| ..)`, or call `.to_set()` on a list of \
            strings"
)]
pub trait Keyed {
    /// The collection of the instances.
    type Of<T>;

    #[doc(hidden)]
    const COUNTED: bool = false;

    /// The value of `for_each` or `count`.
    #[doc(hidden)]
    fn instances(over: Term) -> Term {
        over
    }
}

impl<Item> Keyed for Map<Item> {
    type Of<T> = Map<T>;
}

/// A string, or an enum that stands for one.
pub trait Textual {}

impl Textual for String {}

#[diagnostic::do_not_recommend]
impl<Item: Textual> Keyed for Set<Item> {
    type Of<T> = Map<T>;
}

impl Keyed for Dynamic {
    type Of<T> = Map<T>;
}

impl Keyed for Counted {
    type Of<T> = List<T>;
    const COUNTED: bool = true;
}

impl Keyed for Conditional {
    type Of<T> = List<T>;
    const COUNTED: bool = true;

    fn instances(condition: Term) -> Term {
        Term::conditional(condition, Term::Int(1), Term::Int(0))
    }
}

/// What a nested block can be repeated over.
#[diagnostic::on_unimplemented(message = "a nested block cannot be repeated over a `{Self}`")]
pub trait Iterated {
    /// The value of the `dynamic` block's `for_each`.
    #[doc(hidden)]
    fn items(over: Term) -> Term {
        over
    }
}

#[diagnostic::do_not_recommend]
impl<C: Collection> Iterated for C {}

impl Iterated for Conditional {
    fn items(condition: Term) -> Term {
        Term::conditional(condition, Term::list(vec![Term::Int(1)]), Term::list(Vec::new()))
    }
}

impl<T, C> Repeated<T, C> {
    #[track_caller]
    pub(crate) fn new(body: Body, binder: Binder, over: Term) -> Self {
        Self { body, binder, over, at: Location::caller(), types: PhantomData }
    }
}

impl<T, C: Iterated> Repeated<T, C> {
    /// Leaves an attribute that is written like blocks, such as a security group's `ingress`,
    /// unmanaged while the collection is empty, as a `dynamic` block does in HCL. Whatever exists
    /// then stays, even the last rule that this loop made.
    ///
    /// It is for rules that other resources manage while this loop has none. It has no effect on
    /// real nested blocks, or if the attribute is also set by a call without it.
    pub fn keep_when_empty(self) -> Blocks<T> {
        self.blocks(WhenEmpty::Keep)
    }

    fn blocks(self, when_empty: WhenEmpty) -> Blocks<T> {
        let origin = Origin::ForEach(self.binder, C::items(self.over), when_empty);
        Blocks(vec![Instance { origin, ..Instance::once(self.body, self.at) }], PhantomData)
    }
}

impl<T, C: Iterated> Block<T> for Repeated<T, C> {
    fn into_blocks(this: Self, _: At) -> Blocks<T> {
        this.blocks(WhenEmpty::Remove)
    }
}
