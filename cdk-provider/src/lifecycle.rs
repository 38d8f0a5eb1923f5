//! The traits that a user implements, and those that the derives do.

use std::any::TypeId;
use std::sync::Arc;

use cdk_project::own_providers::DEFAULT_PROVIDER;

use crate::registry::{ProviderType, Signature};
use crate::value::{Data, Field, Fields, Outputs};
use crate::{Error, PlainValue, Result, call};

/// How a resource is created, read, updated and deleted.
///
/// `self` is the arguments, as plain values. Each call has a thread of its own, so it may block,
/// and calls for different objects run at the same time. The working folder is the stack's.
#[diagnostic::on_unimplemented(
    message = "the resource `{Self}` has no `impl Lifecycle`",
    note = "that is where its `create`, `read`, `update` and `delete` go"
)]
pub trait Lifecycle: Resource {
    /// What the state keeps besides the arguments: `()`, or a struct that derives
    /// [`PlainValue`](macro@crate::PlainValue). Its fields are the resource's outputs.
    type State: Outputs;

    /// Makes the object. If this fails, nothing is recorded but the last
    /// [`checkpoint`](Self::checkpoint).
    fn create(&self) -> Result<Self::State>;

    /// The object as it is now, or `None` if it no longer exists. `self` is what the state has.
    ///
    /// Any argument that then differs from the program is mended by the next deploy. If it is
    /// unclear whether the object exists, return an error.
    fn read(self, state: Self::State) -> Result<Option<(Self, Self::State)>>;

    /// Changes the object from `before` to `self`, which differ in no field that has `replace`.
    /// If this fails, the state keeps `before`, so the next deploy tries again.
    fn update(&self, before: &Self, state: Self::State) -> Result<Self::State>;

    /// Deletes the object. It should succeed if the object is already gone.
    fn delete(&self, state: Self::State) -> Result<()>;

    /// Checks the arguments together, once they are all known. That is usually in the plan, and
    /// always before `create` or `update`. The provider's settings are not available here.
    fn validate(&self) -> Result<()> {
        Ok(())
    }

    /// Starts to adopt the existing object that `id` names. The result goes to
    /// [`read`](Self::read), so only what that needs has to be right.
    fn import(id: &str) -> Result<(Self, Self::State)> {
        let _ = id;
        Err(Error::own("it has no `Lifecycle::import`"))
    }

    /// Changes a state of the version `from` into one of the version after that. It is called for
    /// each step up to the struct's `#[resource(version = ..)]`. The provider's settings are not
    /// available here.
    fn upgrade(from: u32, state: &mut OldState) -> Result<()> {
        let _ = state;
        Err(Error::own(format_args!("it has version {from}, and there is no `Lifecycle::upgrade`")))
    }

    /// The settings of the provider.
    ///
    /// # Panics
    /// In `validate` and `upgrade`, and on a thread that the user's own code has started.
    #[track_caller]
    fn provider() -> Arc<Self::Provider> {
        call::provider()
    }

    /// Records `state`, in case the rest of `create` or `update` fails or panics.
    ///
    /// Call it as soon as the object exists. After a failed `create`, the next deploy then deletes
    /// the object and makes a new one. Without it, the object would be left behind.
    ///
    /// # Panics
    /// On a thread that the user's own code has started.
    #[track_caller]
    fn checkpoint(state: &Self::State) {
        call::checkpoint(TypeId::of::<Self>(), Self::State::FIELDS, state.to_object());
    }
}

/// How a data source is read. What [`Lifecycle`] says of its calls holds here too.
#[diagnostic::on_unimplemented(message = "the data source `{Self}` has no `impl Lookup`")]
pub trait Lookup: DataSource {
    /// What it finds: a struct that derives [`PlainValue`](macro@crate::PlainValue).
    type Output: Outputs;

    /// Looks it up.
    fn read(&self) -> Result<Self::Output>;

    /// The same as [`Lifecycle::validate`].
    fn validate(&self) -> Result<()> {
        Ok(())
    }

    /// The same as [`Lifecycle::provider`].
    #[track_caller]
    fn provider() -> Arc<Self::Provider> {
        call::provider()
    }
}

/// What the derive of a resource or a data source declares.
pub trait Declared: Fields {
    /// Its provider's settings.
    type Provider: Provider;

    /// Its name and its attributes.
    const SIGNATURE: &'static Signature;
}

/// A struct that derives [`Resource`](macro@crate::Resource).
#[diagnostic::on_unimplemented(message = "`{Self}` needs `#[derive(Resource)]`")]
pub trait Resource: Declared {}

/// A struct that derives [`DataSource`](macro@crate::DataSource).
#[diagnostic::on_unimplemented(message = "`{Self}` needs `#[derive(DataSource)]`")]
pub trait DataSource: Declared {}

/// A struct that derives [`Provider`](macro@crate::Provider).
#[diagnostic::on_unimplemented(message = "`{Self}` needs `#[derive(Provider)]`")]
pub trait Provider: Fields + Send + Sync {
    #[doc(hidden)]
    const TYPE: &'static ProviderType;
}

/// `rust`, the provider of the types that name none. It has no settings, and no stack has to add
/// it.
pub struct DefaultProvider;

impl Fields for DefaultProvider {
    const FIELDS: &'static [Field] = &[];

    fn from_object(_: &Data) -> Result<Self> {
        Ok(Self)
    }

    fn to_object(&self) -> Data {
        Data::object([])
    }
}

crate::provider_type!(DefaultProvider, DEFAULT_PROVIDER, "");

/// The arguments and outputs of a resource as an earlier struct saved them, by their names in
/// Terraform. Whatever today's struct lacks is dropped after the last upgrade.
pub struct OldState(pub(crate) Data);

impl OldState {
    /// The attribute `name`, as the type that it had. One that is missing is `None` for an
    /// `Option`.
    #[track_caller]
    pub fn get<T: PlainValue>(&self, name: &str) -> Result<T> {
        match T::from_data(self.0.get(name)) {
            Ok(value) => Ok(value),
            Err(error) => Err(Error::new(format_args!("`{name}` in the state: {error}"))),
        }
    }

    /// Adds or replaces the attribute `name`.
    pub fn set(&mut self, name: &str, value: impl PlainValue) {
        self.0.set(name, value.to_data());
    }

    /// Gives the attribute `from` the name `to`. It fails if there is none, since a misspelled name
    /// would lose the value.
    #[track_caller]
    pub fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        let value = if let Data::Map(entries) = &mut self.0 { entries.remove(from) } else { None };
        let Some(value) = value else {
            return Err(Error::new(format_args!("the state has no attribute `{from}`")));
        };
        self.0.set(to, value);
        Ok(())
    }
}
