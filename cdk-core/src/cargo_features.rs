//! Bounds that have the compiler name the Cargo feature that a call needs.

/// Holds for every type with the Cargo feature `zip`, and for none without it.
#[diagnostic::on_unimplemented(
    message = "zip archives need the feature `zip` of cdk-core",
    label = "this call needs the feature",
    note = "add `features = [\"zip\"]` to `cdk-core` under `[dependencies]` in Cargo.toml"
)]
pub trait FeatureZip {}

#[cfg(feature = "zip")]
impl<T> FeatureZip for T {}

/// Holds for every type with the Cargo feature `assets`, and for none without it.
#[diagnostic::on_unimplemented(
    message = "excludes need the feature `assets` of cdk-core",
    label = "this call needs the feature",
    note = "add `features = [\"assets\"]` to `cdk-core` under `[dependencies]` in Cargo.toml"
)]
pub trait FeatureAssets {}

#[cfg(feature = "assets")]
impl<T> FeatureAssets for T {}
