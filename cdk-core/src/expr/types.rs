//! Terraform's types, and the typed expression that has one.

use std::any::Any;
use std::cell::OnceCell;
use std::convert::Infallible;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::ptr;

use crate::model::term::Term;

/// A value of the Terraform type `T` that is known only when Terraform runs.
///
/// It cannot be printed or compared in Rust. Pass it to an argument, put it in
/// [`template!`](crate::template) or [`object!`](crate::object), or compute with its methods, its
/// operators and [`fns`](crate::fns). Cloning is cheap, and seldom needed: whatever takes an
/// expression takes `&expr`.
pub struct Expr<T> {
    pub(crate) term: Term,
    /// What a list of one [`OnlyBlock`] dereferences to.
    only_block: OnceCell<Box<dyn Any>>,
    ty: PhantomData<fn() -> T>,
}

impl<T> Clone for Expr<T> {
    fn clone(&self) -> Self {
        Self::wrap(self.term.clone())
    }
}

impl<T> Expr<T> {
    pub(crate) fn wrap(term: Term) -> Self {
        Self { term, only_block: OnceCell::new(), ty: PhantomData }
    }
}

impl<T: Type> Ref for Expr<T> {
    fn from_term(term: Term) -> Self {
        Self::wrap(term)
    }
}

/// A Rust value that has a Terraform type: text, a number, a `bool`, a collection or tuple of
/// values, an [`Expr`], a handle, or a type that derives [`Value`](macro@crate::Value).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a Terraform value",
    note = "an iterator becomes one with `Expr::list(..)`, and a struct or an enum with \
            `#[derive(Value)]`; only optional arguments take an `Option`"
)]
pub trait Value {
    /// Its Terraform type.
    type Ty: Type;

    #[doc(hidden)]
    fn to_term(&self) -> Term;
}

/// A Terraform type: `String`, [`Number`], `bool`, [`List`], [`Set`], [`Map`], a tuple,
/// [`Dynamic`], a generated object type, or a type that derives [`Value`](macro@crate::Value).
pub trait Type: 'static {
    /// What a getter of this type returns: a struct with getters for an object, and otherwise
    /// [`Expr`].
    type Ref: Ref<Ty = Self>;

    /// What `flatten` leaves of it.
    #[doc(hidden)]
    type Leaf: Type;

    #[doc(hidden)]
    fn constraint() -> Constraint;
}

/// A value that only Terraform knows: an [`Expr`], or the handle of a resource or another object.
pub trait Ref: Value + Clone {
    #[doc(hidden)]
    fn from_term(term: Term) -> Self;

    /// The same value as an [`Expr`], which has comparisons and casts.
    fn to_expr(&self) -> Expr<Self::Ty> {
        Expr::from_term(self.to_term())
    }

    /// An attribute that has no getter.
    fn attr(&self, name: impl Into<String>) -> Expr<Dynamic> {
        Expr::from_term(self.to_term().attribute(name.into()))
    }
}

/// A generated object type, which is its own [`Ref`].
///
/// It has no items, because thousands of types implement it. The compiler would compile each item
/// once for each of them, and after every edit of a program that uses one, load them all again.
///
/// # Safety
///
/// `Self` must be a struct whose only field is a `Term`.
pub unsafe trait ObjectType: Value<Ty = Self> + Clone + 'static {}

#[diagnostic::do_not_recommend]
impl<T: ObjectType> Type for T {
    type Ref = T;
    type Leaf = T;

    fn constraint() -> Constraint {
        Constraint::Generated
    }
}

#[diagnostic::do_not_recommend]
impl<T: ObjectType> Ref for T {
    fn from_term(term: Term) -> Self {
        const { assert!(size_of::<T>() == size_of::<Term>()) };
        const { assert!(align_of::<T>() == align_of::<Term>()) };
        let term = ManuallyDrop::new(term);
        // SAFETY: a `T` holds a `Term` and has no room for more. The original is not dropped.
        unsafe { ptr::read(&raw const term as *const T) }
    }
}

/// A generated type of a nested block that may be there only once.
pub trait OnlyBlock: ObjectType {}

/// Terraform has such a block in a list all the same. This gives the list the block's getters, so
/// that `metadata().name()` is `metadata().at(0).name()`.
impl<T: OnlyBlock> Deref for Expr<List<T>> {
    type Target = T;

    fn deref(&self) -> &T {
        let block = || Box::new(T::from_term(self.term.index(Term::Int(0)))) as Box<dyn Any>;
        self.only_block.get_or_init(block).downcast_ref().expect("it was stored as a `T`")
    }
}

/// Terraform's one number type, which is exact.
pub enum Number {}

/// A value of any type. [`Expr::cast`] names the type.
pub enum Dynamic {}

/// The type of [`Null`](super::Null), of empty `list![]` and `map!{}`, and of [`Expr::raw`]. It
/// fits everywhere.
pub enum Unchecked {}

/// Items in order.
pub struct List<T>(Infallible, PhantomData<T>);

/// Distinct items in no order of their own.
pub struct Set<T>(Infallible, PhantomData<T>);

/// Items under string keys.
pub struct Map<T>(Infallible, PhantomData<T>);

macro_rules! types {
    ($($(<$item:ident>)? $name:ident => $constraint:expr, $leaf:ty;)*) => {$(
        impl$(<$item: Type>)? Type for $name$(<$item>)? {
            type Ref = Expr<Self>;
            type Leaf = $leaf;

            fn constraint() -> Constraint {
                $constraint
            }
        }
    )*};
}

types! {
    String => Constraint::String, Self;
    bool => Constraint::Bool, Self;
    Number => Constraint::Number, Self;
    Dynamic => Constraint::Any, Self;
    Unchecked => Constraint::Any, Self;
    <T> List => Constraint::List(T::constraint), T::Leaf;
    <T> Set => Constraint::Set(T::constraint), T::Leaf;
    <T> Map => Constraint::Map(T::constraint), Self;
}

// The markers have no values. They are `Value`s so that a variable's type can be written either
// way: `Vec<u16>` or `List<Number>`.
macro_rules! markers {
    ($($(<$item:ident>)? $name:ident: $marker:ident => $never:expr,)*) => {$(
        impl$(<$item: Value>)? Value for $name$(<$item>)? {
            type Ty = $name$(<$item::Ty>)?;

            fn to_term(&self) -> Term {
                let $marker = self;
                match $never {}
            }
        }
    )*};
}

markers! {
    Number: marker => *marker,
    Dynamic: marker => *marker,
    <T> List: marker => marker.0,
    <T> Set: marker => marker.0,
    <T> Map: marker => marker.0,
}

/// A type, described at run time. Its parts are functions, since a Rust type may contain itself.
#[allow(missing_docs)]
pub enum Constraint {
    String,
    Number,
    Bool,
    Any,
    /// An object type of some bindings, whose attributes are not known at run time.
    Generated,
    /// A string with a fixed choice of values.
    OneOf(&'static [&'static str]),
    List(fn() -> Constraint),
    Set(fn() -> Constraint),
    Map(fn() -> Constraint),
    Tuple(Vec<fn() -> Constraint>),
    Object(Vec<Field>),
}

/// An attribute of an object type.
pub struct Field {
    pub(crate) name: &'static str,
    pub(crate) constraint: fn() -> Constraint,
    pub(super) optional: bool,
    pub(super) default: Option<Term>,
}

impl Term {
    /// The typed attribute `name`. Every generated getter is a call of this.
    #[inline]
    pub fn get<R: Ref>(&self, name: &'static str) -> R {
        R::from_term(self.static_attribute(name))
    }

    fn static_attribute(&self, name: &'static str) -> Self {
        self.attribute(name)
    }
}
