//! What the builders and handles of all constructs have in common.

/// A required argument that has been given. Before that, its state is a marker from [`missing`].
pub struct Given<T>(pub(crate) T);

/// The state of a required argument once it has a value.
#[diagnostic::on_unimplemented(
    message = "missing required argument `{Self}`",
    label = "call `.{Self}(..)` on the builder first"
)]
pub trait IsGiven<T> {
    fn value(self) -> T;
}

#[diagnostic::do_not_recommend]
impl<T> IsGiven<T> for Given<T> {
    fn value(self) -> T {
        self.0
    }
}

/// Markers that are named after setters, so that the compiler's message names what to call.
#[allow(non_camel_case_types)]
pub mod missing {
    pub struct assumed_by;
    pub struct image;
    pub struct partition_key;
    pub struct port;
    pub struct vpc;
}

/// Writes setters, each of which stores a value in the field of `self.options` that has its name.
macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident($($parameter:ident: $ty:ty),*) = $value:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name(mut self, $($parameter: $ty),*) -> Self {
            self.options.$name = $value;
            self
        }
    )*};
}
pub(crate) use setters;

/// Writes getters, each of which returns the field that has its name.
macro_rules! getters {
    ($($(#[$doc:meta])* $name:ident: $ty:ty;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self) -> $ty {
            self.$name.clone()
        }
    )*};
}
pub(crate) use getters;

/// Lets a construct stand for the reference in its field `reference`.
macro_rules! refers_to {
    ($construct:ty => $reference:ty) => {
        impl std::ops::Deref for $construct {
            type Target = $reference;

            fn deref(&self) -> &$reference {
                &self.reference
            }
        }
    };
}
pub(crate) use refers_to;
