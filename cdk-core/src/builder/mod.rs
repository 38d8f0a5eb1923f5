//! Builders: what all of them can do. Each is a typed shell over a [`Body`].

mod nested;
mod repeated;

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::panic::Location;
use std::ptr;

pub use nested::{Block, Blocks};
pub use repeated::{Conditional, Counted, Keyed, Repeated, Textual};

use crate::error::At;
use crate::expr::{Collection, Each, IntoExpr, IntoOptional, OptionalValue, Value, convert};
use crate::model::body::Body;
use crate::model::nested::{Instance, Mode, Nested, Nesting, Origin};
use crate::model::term::{Binder, Name, Term};

/// The state of a required argument once it is set. Before that, it is a marker named after the
/// argument.
pub struct Given;

/// The state of a builder that has all its required arguments.
#[diagnostic::on_unimplemented(
    message = "missing required argument `{Self}`",
    label = "call that argument's setter on the builder first"
)]
pub trait IsGiven {}

impl IsGiven for Given {}
impl IsGiven for () {}

macro_rules! given_tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: IsGiven, $($rest: IsGiven),*> IsGiven for ($first, $($rest),*) {}
        given_tuples!($($rest)*);
    };
}

given_tuples!(A B C D E F G H I J K L M N O P);

/// The arguments that a builder has so far. `S` says which required ones are among them.
pub struct Draft<S>(pub(crate) Body, PhantomData<fn() -> S>);

// Each of these is compiled once for every setter that a program calls, so the work is done in
// plain functions.
impl<S> Draft<S> {
    /// No arguments. Unlike a function, a constant is not compiled again for each builder that a
    /// program starts.
    pub const EMPTY: Self = Self(Body::EMPTY, PhantomData);

    pub(crate) fn of(body: Body) -> Self {
        Self(body, PhantomData)
    }

    /// Sets an optional argument.
    #[inline]
    #[track_caller]
    pub fn set<T>(self, name: &'static str, value: impl IntoOptional<T>) -> Self {
        Self(with_argument(self.0, name, value.to_optional_term()), PhantomData)
    }

    /// Sets a required argument.
    #[inline]
    #[track_caller]
    pub fn require<T, Next>(self, name: &'static str, value: impl IntoExpr<T>) -> Draft<Next> {
        Draft(with_argument(self.0, name, Some(value.to_term())), PhantomData)
    }

    /// Like [`set`](Self::set), where Terraform knows no type to convert the value to.
    #[inline]
    #[track_caller]
    pub fn set_converted<T, V: IntoOptional<T>>(self, name: &'static str, value: V) -> Self {
        Self(
            with_argument(self.0, name, value.to_optional_term().map(convert::<V::Ty, T>)),
            PhantomData,
        )
    }

    /// Like [`require`](Self::require), where Terraform knows no type to convert the value to.
    #[inline]
    #[track_caller]
    pub fn require_converted<T, Next>(
        self,
        name: &'static str,
        value: impl IntoExpr<T>,
    ) -> Draft<Next> {
        Draft(with_argument(self.0, name, Some(value.into_expr().term)), PhantomData)
    }

    /// The arguments as the fields of an object, which also has `constants`.
    #[track_caller]
    pub fn into_object(self, constants: &[(&'static str, &str)]) -> Term {
        let (mut body, at) = (self.0, Location::caller());
        constants.iter().for_each(|(name, text)| body.set(*name, Some(Term::text(text)), at));
        Nested { nesting: Nesting::SINGLE, instances: vec![Instance::once(body, at)] }
            .to_term("build")
    }

    /// Adds nested blocks. A `max` of 0 is no limit.
    #[inline]
    #[track_caller]
    pub fn block<B: Builder, R: Block<B::Target>, Next>(
        self,
        name: &'static str,
        mode: Mode,
        min: u32,
        max: u32,
        build: impl FnOnce(B) -> R,
    ) -> Draft<Next> {
        self.nest(Name::Borrowed(name), Nesting { mode, min, max, object_fields: None }, build)
    }

    /// Adds objects to an attribute. Those of `fields` that an object lacks become null.
    #[inline]
    #[track_caller]
    pub fn object<B: Builder, R: Block<B::Target>, Next>(
        self,
        name: &'static str,
        mode: Mode,
        fields: &'static str,
        build: impl FnOnce(B) -> R,
    ) -> Draft<Next> {
        self.nest(
            Name::Borrowed(name),
            Nesting { mode, min: 0, max: 0, object_fields: Some(fields) },
            build,
        )
    }

    #[track_caller]
    fn nest<B: Builder, R: Block<B::Target>, Next>(
        self,
        name: Name,
        nesting: Nesting,
        build: impl FnOnce(B) -> R,
    ) -> Draft<Next> {
        let at = Location::caller();
        let blocks = R::into_blocks(build(builder_of(Body::EMPTY)), at);
        Draft(with_blocks(self.0, name, nesting, blocks.0, at), PhantomData)
    }
}

#[track_caller]
fn with_argument(mut body: Body, name: &'static str, value: Option<Term>) -> Body {
    body.set(name, value, Location::caller());
    body
}

fn with_blocks(
    mut body: Body,
    name: Name,
    nesting: Nesting,
    instances: Vec<Instance>,
    at: At,
) -> Body {
    // A missing object is left out and not set to null, because a null would replace the default of
    // a module's variable or of a chart.
    let is_left_out =
        instances.is_empty() && nesting.mode == Mode::Single && nesting.object_fields.is_some();
    if !is_left_out {
        body.nested(name, nesting, at).extend(instances);
    }
    body
}

/// A struct that wraps the arguments of a block. That makes it a [`Builder`].
///
/// It has no methods, for the same reason as `ObjectType`.
///
/// # Safety
///
/// `Self` must be a struct whose only field with a size is a [`Draft`].
#[diagnostic::on_unimplemented(message = "`{Self}` is not a builder")]
pub unsafe trait BuilderType: Sized {
    /// What it builds.
    type Target;
    /// Which of the required arguments it has.
    type State;
}

const fn has_layout_of_body<B>() -> bool {
    size_of::<B>() == size_of::<Body>() && align_of::<B>() == align_of::<Body>()
}

pub(crate) fn body_of<B: BuilderType>(builder: B) -> Body {
    const { assert!(has_layout_of_body::<B>()) };
    let builder = ManuallyDrop::new(builder);
    // SAFETY: a `B` holds a `Body` and has no room for more. The original is not dropped.
    unsafe { ptr::read(&raw const builder as *const Body) }
}

pub(crate) fn builder_of<B: BuilderType>(body: Body) -> B {
    const { assert!(has_layout_of_body::<B>()) };
    let body = ManuallyDrop::new(body);
    // SAFETY: as in `body_of`.
    unsafe { ptr::read(&raw const body as *const B) }
}

/// Changes the body of a builder, and tells `change` where the user's call is.
#[track_caller]
pub(crate) fn update<B: Builder>(builder: B, change: impl FnOnce(&mut Body, At)) -> B {
    let mut body = body_of(builder);
    change(&mut body, Location::caller());
    builder_of(body)
}

/// What every builder can do, besides setting the arguments of its schema.
pub trait Builder: BuilderType {
    /// Applies `build` only if `condition` holds.
    #[must_use]
    fn when(self, condition: bool, build: impl FnOnce(Self) -> Self) -> Self {
        if condition { build(self) } else { self }
    }

    /// Applies `build` to this one builder for each item of a Rust iterator. For one block for each
    /// item, see [`repeat`](Self::repeat).
    #[must_use]
    fn with_each<I: IntoIterator>(
        self,
        items: I,
        build: impl FnMut(Self, I::Item) -> Self,
    ) -> Self {
        items.into_iter().fold(self, build)
    }

    /// Sets an argument by its Terraform name, whatever the schema says. `None` leaves it out.
    #[must_use]
    #[track_caller]
    fn set_argument(self, name: impl Into<String>, value: impl OptionalValue) -> Self {
        update(self, |body, at| body.set(name.into(), value.to_optional_term(), at))
    }

    /// Adds a nested block by its Terraform name, whatever the schema says.
    #[must_use]
    #[track_caller]
    fn set_block<R: Block<UntypedBlock>>(
        self,
        name: impl Into<String>,
        build: impl FnOnce(UntypedBlock) -> R,
    ) -> Self {
        let (draft, name) = (Draft::<()>::of(body_of(self)), Name::Owned(name.into()));
        builder_of(draft.nest::<_, _, ()>(name, Nesting::ANY_NUMBER, build).0)
    }

    /// One nested block for each item of a Rust iterator. Each starts from the arguments set so
    /// far. To add to one block for each item, see [`with_each`](Self::with_each).
    #[track_caller]
    fn repeat<I: IntoIterator, R: Block<Self::Target>>(
        self,
        items: I,
        mut build: impl FnMut(Self, I::Item) -> R,
    ) -> Blocks<Self::Target> {
        let (common, at) = (body_of(self), Location::caller());
        let instances = items
            .into_iter()
            .flat_map(|item| R::into_blocks(build(builder_of(common.clone()), item), at).0);
        Blocks(instances.collect(), PhantomData)
    }

    /// One for each item of a collection that only Terraform knows: a `dynamic` block inside a
    /// nested block's closure, and `for_each` on a resource, a data source or a module.
    #[track_caller]
    fn for_each<V: Value<Ty: Collection>, R: Builder<Target = Self::Target, State: IsGiven>>(
        self,
        collection: V,
        build: impl FnOnce(Self, Each<V::Ty>) -> R,
    ) -> Repeated<Self::Target, V::Ty> {
        let binder = Binder::default();
        let body = body_of(build(self, Each::of(&binder)));
        Repeated::new(body, binder, collection.to_term())
    }

    /// One or none, by a condition that only Terraform knows: a `dynamic` block inside a nested
    /// block's closure, and `count` on a resource, a data source or a module.
    #[track_caller]
    fn only_if<R: Builder<Target = Self::Target, State: IsGiven>>(
        self,
        condition: impl IntoExpr<bool>,
        build: impl FnOnce(Self) -> R,
    ) -> Repeated<Self::Target, Conditional> {
        Repeated::new(body_of(build(self)), Binder::default(), condition.to_term())
    }

    /// Gives a nested block its key, where the schema has a map of them.
    #[must_use]
    fn keyed(self, key: impl IntoExpr<String>) -> Self {
        update(self, |body, _| body.meta_mut().key = Some(key.into_expr().term))
    }

    /// No nested blocks. For an attribute that is written like blocks, such as a security group's
    /// `ingress`, this is the empty list, which removes all that exist; leaving the attribute out
    /// does not.
    fn none(self) -> Blocks<Self::Target> {
        Blocks(Vec::new(), PhantomData)
    }

    /// The whole value of an attribute that is written like blocks, from one expression.
    #[track_caller]
    fn whole(self, value: impl Value) -> Blocks<Self::Target> {
        let origin = Origin::Whole(value.to_term());
        Blocks(
            vec![Instance { origin, ..Instance::once(Body::default(), Location::caller()) }],
            PhantomData,
        )
    }
}

#[diagnostic::do_not_recommend]
impl<B: BuilderType> Builder for B {}

impl<B: BuilderType<State: IsGiven>> Block<B::Target> for B {
    fn into_blocks(this: Self, at: At) -> Blocks<B::Target> {
        Blocks(vec![Instance::once(body_of(this), at)], PhantomData)
    }
}

/// Writes the setters of a hand-written builder, in the shape of generated ones.
macro_rules! setters {
    ($($(#[$doc:meta])* $method:ident $(as $name:literal)?: $ty:ty,)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $method(self, value: impl $crate::IntoOptional<$ty>) -> Self {
            Self(self.0.set([$($name,)? stringify!($method)][0], value))
        }
    )*};
}
pub(crate) use setters;

/// Makes `struct Name(Draft<()>)`, which has no required arguments, the builder of `Target`.
macro_rules! plain_builder {
    ($builder:ty => $target:ty) => {
        const _: fn($builder) -> $crate::builder::Draft<()> = |builder| builder.0;

        // SAFETY: the line above compiles only if the struct has a draft, and `body_of` only if it
        // has nothing else.
        unsafe impl $crate::BuilderType for $builder {
            type Target = $target;
            type State = ();
        }
    };
}
pub(crate) use plain_builder;

/// The builder of a nested block that has no bindings.
#[must_use]
pub struct UntypedBlock(Draft<()>);

plain_builder!(UntypedBlock => UntypedBlock);
