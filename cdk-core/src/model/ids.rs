//! Typed indexes, so that the id of a stack, a scope or an element cannot be taken for another.
//!
//! Programs are mostly run as debug builds, where only `inline(always)` makes these free.

use std::marker::PhantomData;
use std::ops::{Deref, Index, IndexMut};

/// A position in an [`IdVec`].
pub(crate) trait Id: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Defines types that implement [`Id`].
macro_rules! id_types {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(u32);

        impl $crate::model::ids::Id for $name {
            #[inline(always)]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline(always)]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}
pub(crate) use id_types;

id_types! {
    /// A stack of one app.
    StackId;
    /// A scope of one app. It is greater than the id of its parent.
    ScopeId;
    /// An element of one app. Ids rise in the order in which elements are added.
    ElementId;
}

/// A list that has one `T` for each `I`, and is indexed by it.
#[derive(Clone)]
pub(crate) struct IdVec<I, T>(Vec<T>, PhantomData<I>);

impl<I: Id, T> IdVec<I, T> {
    /// The id that the next item will get.
    #[inline(always)]
    pub fn next_id(&self) -> I {
        I::new(self.0.len())
    }

    /// Adds an item, and returns its id.
    #[inline(always)]
    pub fn push(&mut self, item: T) -> I {
        let id = self.next_id();
        self.0.push(item);
        id
    }

    pub fn ids(&self) -> impl Iterator<Item = I> + use<I, T> {
        (0..self.0.len()).map(I::new)
    }

    /// Each item with its id.
    pub fn entries(&self) -> impl Iterator<Item = (I, &T)> {
        Entries { rest: &self.0, next: 0, id: PhantomData }
    }

    /// A list with a default value for each id of this one.
    pub fn defaults<U: Default>(&self) -> IdVec<I, U> {
        self.0.iter().map(|_| U::default()).collect()
    }
}

/// Unoptimized, this is several times faster than `zip` or `enumerate`.
struct Entries<'a, I, T> {
    rest: &'a [T],
    next: usize,
    id: PhantomData<I>,
}

impl<'a, I: Id, T> Iterator for Entries<'a, I, T> {
    type Item = (I, &'a T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let [first, rest @ ..] = self.rest else { return None };
        (self.rest, self.next) = (rest, self.next + 1);
        Some((I::new(self.next - 1), first))
    }
}

impl<I, T> Default for IdVec<I, T> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<I, T> FromIterator<T> for IdVec<I, T> {
    fn from_iter<Items: IntoIterator<Item = T>>(items: Items) -> Self {
        Self(Vec::from_iter(items), PhantomData)
    }
}

impl<I, T> Deref for IdVec<I, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.0.as_slice()
    }
}

impl<I: Id, T> Index<I> for IdVec<I, T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, id: I) -> &T {
        &self.0.as_slice()[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for IdVec<I, T> {
    #[inline(always)]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0.as_mut_slice()[id.index()]
    }
}
