//! The types of elements, as the compiler sees them.

use crate::builder::Builder;
use crate::expr::ObjectType;
use crate::model::element::ElementKind;
use crate::schema::{ModuleSchema, Schema};

/// The handle of a resource, a data source, an ephemeral resource, an action, a module call or a
/// provider's configuration.
pub trait Element: ObjectType {
    /// Which of those it is.
    type Kind: kind::Kind;
    /// Its builder, before any argument is set.
    type Builder: Builder<Target = Self>;

    /// The same type in all bindings of one Terraform type.
    #[doc(hidden)]
    type Identity;
    #[doc(hidden)]
    const DEFINITION: Definition;
}

/// The identity of a generated type: a digest of its source, its kind and its name.
pub enum Digest<const N: u64> {}

/// A handle of the same Terraform type as `T`, from any set of bindings.
///
/// A library has bindings of its own. It takes `&impl SameAs<S3Bucket>` to accept the app's bucket
/// too, and calls [`rebind`](super::Handle::rebind) on it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` and `{T}` are not handles of the same Terraform type"
)]
pub trait SameAs<T>: Element {}

#[diagnostic::do_not_recommend]
impl<A: Element, B: Element> SameAs<B> for A where (A::Identity, B::Identity): sealed::Equal {}

mod sealed {
    /// Unlike `Identity = ..` in a bound, this leaves the compiler's message to [`super::SameAs`].
    pub trait Equal {}

    impl<T> Equal for (T, T) {}
}

/// Where an element type comes from.
pub enum Definition {
    /// A provider's schema.
    Provided(&'static Schema),
    /// A module's variables and outputs.
    Module(&'static ModuleSchema),
    /// The builder's own `Meta::source`.
    Untyped,
}

/// The kinds of [`Element`], as types.
pub mod kind {
    /// A kind of element.
    pub trait Kind: 'static {
        #[doc(hidden)]
        const KIND: super::ElementKind;
    }

    /// A kind whose elements have an id and an address.
    pub trait Named: Kind {}

    /// A kind that takes pre- and postconditions.
    pub trait Checked: Named {}

    macro_rules! kinds {
        ($($(#[$doc:meta])* $kind:ident: $($group:ident)*;)*) => {$(
            $(#[$doc])*
            pub enum $kind {}

            impl Kind for $kind {
                const KIND: super::ElementKind = super::ElementKind::$kind;
            }

            $(impl $group for $kind {})*
        )*};
    }

    kinds! {
        /// `resource`
        Resource: Named Checked;
        /// `data`
        DataSource: Named Checked;
        /// `ephemeral`
        Ephemeral: Named Checked;
        /// `action`
        Action: Named;
        /// `module`
        Module: Named;
        /// `provider`
        Provider: ;
    }
}
