//! What the builders and handles of all constructs have in common.

/// The state of a required argument that has no value yet.
pub struct Missing;

/// The state of a required argument that has a value.
pub struct Given<T>(pub(crate) T);

/// Declares a trait for each required argument, so that the compiler's message can name it.
macro_rules! required {
    ($($name:ident $message:literal)*) => {$(
        #[diagnostic::on_unimplemented(message = $message, label = "call its setter first")]
        pub trait $name<T> {
            fn value(self) -> T;
        }

        #[diagnostic::do_not_recommend]
        impl<T> $name<T> for Given<T> {
            fn value(self) -> T {
                self.0
            }
        }
    )*};
}

required! {
    HasImage "missing required argument `image`"
    HasPartitionKey "missing required argument `partition_key`"
    HasPort "missing required argument `port`"
    HasPrincipal "missing required argument `assumed_by`"
    HasVpc "missing required argument `vpc`"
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
