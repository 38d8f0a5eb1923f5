//! What generated bindings tell synthesis about a provider, its types, or a module.

/// The provider that some bindings were generated from.
pub struct ProviderSchema {
    /// Its local name.
    pub name: &'static str,
    /// Its source address.
    pub source: &'static str,
    /// Its exact version, if it has one.
    pub version: Option<&'static str>,
    /// The fingerprint of its entry in `cdktf.json`.
    pub request: &'static str,
    /// The construct library that the bindings are a part of.
    pub library: Option<Library>,
}

/// A construct library, as the user of a provider.
pub struct Library {
    /// Its Cargo package.
    pub name: &'static str,
    /// The constraint on the provider's version that it works with.
    pub range: Option<&'static str>,
}

/// What synthesis knows about a generated type. [`cdk_project::schema_table`] defines the form of
/// its tables.
pub struct Schema {
    /// The type's name in Terraform.
    pub type_name: &'static str,
    /// Its provider.
    pub provider: &'static ProviderSchema,
    /// The table of its top-level arguments.
    pub arguments: &'static str,
    /// The paths of its sensitive attributes.
    pub secrets: &'static str,
    /// The paths of its write-only arguments.
    pub write_only: &'static str,
}

/// What synthesis knows about a generated module.
pub struct ModuleSchema {
    /// The name of its entry in `cdktf.json`.
    pub name: &'static str,
    /// The fingerprint of that entry. A library's module has none, since the entry is not the
    /// app's.
    pub request: Option<&'static str>,
    /// Its source; a local one is relative to the project folder.
    pub source: &'static str,
    /// Its version, if it comes from a registry.
    pub version: Option<&'static str>,
    /// Its sensitive outputs.
    pub secrets: &'static str,
    /// Its sensitive variables.
    pub sensitive_inputs: &'static str,
    /// Its ephemeral variables.
    pub ephemeral_inputs: &'static str,
    /// The provider configurations that a call must pass, such as `aws.replica`.
    pub provider_aliases: &'static str,
    /// If it has a map of strings called `tags`, the entries of that variable's default.
    pub tags: Option<&'static [(&'static str, &'static str)]>,
}

/// The provider that is part of the engine.
pub(crate) static BUILT_IN: ProviderSchema = ProviderSchema {
    name: "terraform",
    source: cdk_project::providers::BUILT_IN_SOURCE,
    version: None,
    request: "",
    library: None,
};
