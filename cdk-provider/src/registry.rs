//! All the types in the program, each with its code behind untyped functions.
//!
//! The linker collects them, so a type is served even when no stack uses it. It has to be, to
//! delete its last object.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::Arc;

use cdk_core::binding::ProviderSchema;
use cdk_project::own_providers::{DEFAULT_PROVIDER, Types};

use crate::call::Settings;
use crate::value::{Data, Field, Fields};
use crate::{Lifecycle, Lookup, OldState, Provider, Result};

/// Each derive adds its struct here.
#[linkme::distributed_slice]
pub static ENTRIES: [Entry];

/// A resource, a data source or a provider.
#[allow(missing_docs)]
pub struct Entry {
    pub provider: &'static ProviderType,
    pub kind: Kind,
    /// The file and the line of the struct.
    pub place: (&'static str, u32),
}

#[allow(missing_docs)]
pub enum Kind {
    Resource(ResourceType),
    DataSource(DataSourceType),
    Provider,
}

/// The schema of a resource or a data source. Its state is one object with all these attributes.
#[allow(missing_docs)]
pub struct Signature {
    pub type_name: &'static str,
    pub description: &'static str,
    pub version: u32,
    pub arguments: &'static [Field],
    pub outputs: &'static [Field],
}

impl Signature {
    pub(crate) fn fields(&self) -> impl Iterator<Item = &'static Field> {
        self.arguments.iter().chain(self.outputs)
    }
}

#[allow(missing_docs)]
pub struct ProviderType {
    pub schema: &'static ProviderSchema,
    /// Only there to be found in the compiled program. See [`cdk_project::own_providers::MARK`].
    pub mark: &'static str,
    pub description: &'static str,
    pub fields: &'static [Field],
    pub settings: fn(&Data) -> Result<Settings>,
}

/// Reads the settings of a provider.
pub fn settings<P: Provider>(config: &Data) -> Result<Settings> {
    Ok(Arc::new(P::from_object(config)?))
}

/// A [`Lifecycle`], on whole states. `create` and `update` return only the outputs.
pub struct ResourceType {
    pub(crate) signature: &'static Signature,
    pub(crate) id: TypeId,
    /// A state after its way into the Rust types and back, which may round it.
    pub(crate) through_rust: fn(&Data) -> Result<Data>,
    pub(crate) validate: fn(&Data) -> Result<()>,
    pub(crate) create: fn(&Data) -> Result<Data>,
    pub(crate) read: fn(&Data) -> Result<Option<Data>>,
    pub(crate) update: fn(before: &Data, after: &Data) -> Result<Data>,
    pub(crate) delete: fn(&Data) -> Result<()>,
    pub(crate) import: fn(&str) -> Result<Data>,
    pub(crate) upgrade: fn(u32, &mut OldState) -> Result<()>,
}

/// A [`Lookup`]. `read` returns only the outputs.
pub struct DataSourceType {
    pub(crate) signature: &'static Signature,
    pub(crate) validate: fn(&Data) -> Result<()>,
    pub(crate) read: fn(&Data) -> Result<Data>,
}

fn whole<R: Lifecycle>((arguments, outputs): (R, R::State)) -> Data {
    arguments.to_object().merged(outputs.to_object())
}

impl ResourceType {
    /// The type of the struct `R`.
    pub const fn of<R: Lifecycle>() -> Self {
        Self {
            signature: R::SIGNATURE,
            id: TypeId::of::<R>(),
            through_rust: |state| Ok(whole((R::from_object(state)?, Fields::from_object(state)?))),
            validate: |config| R::from_object(config)?.validate(),
            create: |config| Ok(R::from_object(config)?.create()?.to_object()),
            read: |state| Ok(R::from_object(state)?.read(Fields::from_object(state)?)?.map(whole)),
            update: |before, after| {
                let (arguments, state) = (R::from_object(before)?, Fields::from_object(before)?);
                Ok(R::from_object(after)?.update(&arguments, state)?.to_object())
            },
            delete: |state| R::from_object(state)?.delete(Fields::from_object(state)?),
            import: |id| R::import(id).map(whole),
            upgrade: R::upgrade,
        }
    }
}

impl DataSourceType {
    /// The type of the struct `D`.
    pub const fn of<D: Lookup>() -> Self {
        Self {
            signature: D::SIGNATURE,
            validate: |config| D::from_object(config)?.validate(),
            read: |config| Ok(D::from_object(config)?.read()?.to_object()),
        }
    }
}

/// The program's resource types. It fails if two structs have one name, since the engine would then
/// run the code of one on the objects of the other.
pub fn resource_types() -> cdk_project::Result<Types> {
    let (mut types, mut places) = (Types::new(), BTreeMap::new());
    for Entry { provider, kind, place: (file, line) } in ENTRIES {
        let resources = types.entry(provider.schema.name.into()).or_default();
        let (noun, name) = match kind {
            Kind::Resource(it) => ("resource", it.signature.type_name),
            Kind::DataSource(it) => ("data source", it.signature.type_name),
            Kind::Provider => ("provider", provider.schema.name),
        };
        resources.extend(matches!(kind, Kind::Resource(_)).then(|| name.into()));
        let cause = match places.insert((noun, name), (file, line)) {
            Some((file, line)) => format!("as is the one at {file}:{line}"),
            None if [DEFAULT_PROVIDER, "terraform"].contains(&name) => "which is taken".into(),
            None => continue,
        };
        return Err(cdk_project::Error::fixable(
            format!("{file}:{line}").as_ref(),
            format_args!("this {noun} is named `{name}`, {cause}"),
            "give the newer struct another name, with `#[resource(name = \"..\")]`",
        ));
    }
    Ok(types)
}
