/// The result of reading or converting a configuration.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a configuration was not converted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Something in it is invalid, or cannot be written in Rust.
    #[error(transparent)]
    Source(#[from] cdk_hcl::Error),
    /// The schema of a provider could not be fetched.
    #[error("{place}: {cause}")]
    Provider {
        /// The file and the line at which the configuration first names the provider.
        place: String,
        /// Why not.
        cause: Box<cdk_gen::Error>,
    },
    /// The project or its bindings could not be written.
    #[error(transparent)]
    Project(#[from] cdk_gen::Error),
    /// A file or folder could not be used.
    #[error(transparent)]
    File(#[from] cdk_project::Error),
}
