//! The items that derived code uses. It changes together with the derives, so programs do not use
//! it.

pub use cdk_core as core;
use cdk_core::binding::Schema;
pub use cdk_core::binding::{Draft, Mode, ProviderSchema, Term};
pub use cdk_project::own_providers::{MARK, SOURCE_PREFIX};
pub use linkme;

pub use crate::lifecycle::Declared;
pub use crate::registry::{
    DataSourceType, ENTRIES, Entry, Kind, ProviderType, ResourceType, Signature, settings,
};
pub use crate::tables::*;
pub use crate::value::{Data, Field, Fields, Nested, Outputs, Presence, Shape};

/// The error of a `validate` function, whatever its type.
#[track_caller]
pub fn rejection(error: impl Into<crate::Error>) -> crate::Error {
    error.into()
}

/// What `cdk-core` knows of a provider.
pub const fn provider_schema(name: &'static str, source: &'static str) -> ProviderSchema {
    ProviderSchema { name, source, version: None, request: "", library: None }
}

/// What `cdk-core` knows of a type.
pub const fn schema(
    type_name: &'static str,
    provider: &ProviderType,
    [arguments, secrets, write_only]: [&'static str; 3],
) -> Schema {
    Schema { type_name, provider: provider.schema, arguments, secrets, write_only }
}

/// The result of a function of `tables`, as a constant `&str`.
#[doc(hidden)]
#[macro_export]
macro_rules! const_text {
    ($write:ident($($argument:expr),*)) => {{
        const LENGTH: usize = $crate::derived::$write::<0>($($argument),*).len;
        const TEXT: &$crate::derived::Text<LENGTH> = &$crate::derived::$write($($argument),*);
        TEXT.as_str()
    }};
}

/// Makes a handle an element of `cdk-core`, and lists its struct for the server.
#[doc(hidden)]
#[macro_export]
macro_rules! register_type {
    (
        $kind:ident, $target:ty, $handle:ident, $builder:ident, $provider:ty,
        $type_name:expr, $outputs:expr, $entry:expr
    ) => {
        const _: () = {
            const ARGUMENTS: &[$crate::derived::Field] =
                <$target as $crate::derived::Fields>::FIELDS;
            const TABLES: [&str; 3] = [
                $crate::const_text!(argument_table(ARGUMENTS)),
                $crate::const_text!(secret_table(ARGUMENTS, $outputs)),
                $crate::const_text!(write_only_table(ARGUMENTS)),
            ];
            $crate::derived::core::element_type!(
                $handle,
                $builder,
                $kind,
                $crate::derived::schema($type_name, <$provider as $crate::Provider>::TYPE, TABLES)
            );

            #[$crate::derived::linkme::distributed_slice($crate::derived::ENTRIES)]
            #[linkme(crate = $crate::derived::linkme)]
            static ENTRY: $crate::derived::Entry = $crate::derived::Entry {
                provider: <$provider as $crate::Provider>::TYPE,
                kind: $entry,
                place: (::core::file!(), ::core::line!()),
            };
        };
    };
}

/// Makes a struct a resource or a data source.
#[doc(hidden)]
#[macro_export]
macro_rules! declared_type {
    (@entry Resource $target:ident) => {
        $crate::derived::Kind::Resource($crate::derived::ResourceType::of::<$target>())
    };
    (@entry DataSource $target:ident) => {
        $crate::derived::Kind::DataSource($crate::derived::DataSourceType::of::<$target>())
    };
    (
        $kind:ident, $code:ident::$outputs:ident, $target:ident, $handle:ident, $builder:ident,
        $provider:ty, $name:literal, $description:literal, $version:literal
    ) => {
        impl $crate::$kind for $target {}

        impl $crate::derived::Declared for $target {
            type Provider = $provider;

            const SIGNATURE: &'static $crate::derived::Signature = &$crate::derived::Signature {
                type_name: $crate::const_text!(joined(&[
                    <$provider as $crate::Provider>::TYPE.schema.name,
                    "_",
                    $name
                ])),
                description: $description,
                version: $version,
                arguments: <Self as $crate::derived::Fields>::FIELDS,
                outputs: <<Self as $crate::$code>::$outputs as $crate::derived::Fields>::FIELDS,
            };
        }

        impl ::core::ops::Deref for $handle {
            type Target =
                <<$target as $crate::$code>::$outputs as $crate::derived::Outputs>::Getters;

            fn deref(&self) -> &Self::Target {
                <<$target as $crate::$code>::$outputs as $crate::derived::Outputs>::getters(&self.0)
            }
        }

        const _: () =
            $crate::derived::check_outputs(<$target as $crate::derived::Declared>::SIGNATURE);

        $crate::register_type!(
            $kind,
            $target,
            $handle,
            $builder,
            $provider,
            <$target as $crate::derived::Declared>::SIGNATURE.type_name,
            <$target as $crate::derived::Declared>::SIGNATURE.outputs,
            $crate::declared_type!(@entry $kind $target)
        );
    };
}

/// Makes a struct a provider.
#[doc(hidden)]
#[macro_export]
macro_rules! provider_type {
    ($target:ident, $handle:ident, $builder:ident, $name:expr, $description:expr) => {
        $crate::provider_type!($target, $name, $description);
        $crate::register_type!(
            Provider,
            $target,
            $handle,
            $builder,
            $target,
            $name,
            &[],
            $crate::derived::Kind::Provider
        );
    };
    ($target:ident, $name:expr, $description:expr) => {
        impl $crate::Provider for $target {
            const TYPE: &'static $crate::derived::ProviderType = &$crate::derived::ProviderType {
                schema: &$crate::derived::provider_schema(
                    $name,
                    $crate::const_text!(joined(&[$crate::derived::SOURCE_PREFIX, $name])),
                ),
                mark: $crate::const_text!(joined(&[
                    $crate::derived::MARK[0],
                    $name,
                    $crate::derived::MARK[1]
                ])),
                description: $description,
                fields: <Self as $crate::derived::Fields>::FIELDS,
                settings: $crate::derived::settings::<Self>,
            };
        }
    };
}

/// Lets a setter take a value of the type.
#[doc(hidden)]
#[macro_export]
macro_rules! literal_type {
    ($target:ident) => {
        impl $crate::derived::core::Value for $target {
            type Ty = <Self as $crate::PlainValue>::Ty;

            fn to_term(&self) -> $crate::derived::Term {
                $crate::PlainValue::to_data(self).to_term()
            }
        }
    };
}

/// Makes a struct an object. `$handle` must be a transparent wrapper of a [`Term`].
#[doc(hidden)]
#[macro_export]
macro_rules! plain_object {
    ($target:ident, $handle:ident, $builder:ident) => {
        $crate::literal_type!($target);

        impl $crate::PlainValue for $target {
            type Ty = $handle;
            const SHAPE: $crate::derived::Shape =
                $crate::derived::Shape::Object(<Self as $crate::derived::Fields>::FIELDS);

            fn from_data(data: &$crate::derived::Data) -> $crate::Result<Self> {
                match data {
                    $crate::derived::Data::Map(_) => $crate::derived::Fields::from_object(data),
                    _ => ::core::result::Result::Err(data.expected("an object")),
                }
            }

            fn to_data(&self) -> $crate::derived::Data {
                $crate::derived::Fields::to_object(self)
            }
        }

        impl $crate::derived::Nested for $target {
            type Handle = $handle;
            type Builder = $builder;
            const MODE: $crate::derived::Mode = $crate::derived::Mode::Single;
        }

        impl $crate::derived::Outputs for $target {
            type Getters = $handle;

            fn getters(handle: &$crate::derived::Term) -> &$handle {
                // SAFETY: the derive gives the handle `repr(transparent)`, and a term as its field.
                unsafe { &*::core::ptr::from_ref(handle).cast() }
            }
        }
    };
}

/// Makes an enum a string.
#[doc(hidden)]
#[macro_export]
macro_rules! plain_choice {
    ($target:ident, $($variant:ident = $text:literal)*) => {
        $crate::literal_type!($target);

        impl $crate::PlainValue for $target {
            type Ty = ::std::string::String;
            const SHAPE: $crate::derived::Shape = $crate::derived::Shape::Text;

            fn from_data(data: &$crate::derived::Data) -> $crate::Result<Self> {
                match data {
                    $($crate::derived::Data::Text(text) if text == $text => {
                        ::core::result::Result::Ok(Self::$variant)
                    })*
                    _ => ::core::result::Result::Err(
                        data.expected(::core::format_args!("one of {:?}", [$($text),*])),
                    ),
                }
            }

            fn to_data(&self) -> $crate::derived::Data {
                $crate::derived::Data::Text(match self { $(Self::$variant => $text,)* }.into())
            }
        }
    };
}
