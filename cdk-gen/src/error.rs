use std::path::PathBuf;

/// The result of generating bindings.
pub type Result<T> = std::result::Result<T, Error>;

/// Why bindings could not be generated. The project's files are as they were.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written, or its content is wrong.
    #[error(transparent)]
    File(#[from] cdk_project::Error),
    /// Terraform is missing.
    #[error(transparent)]
    Engine(#[from] cdk_engine::Error),
    /// Terraform could not install or start a provider.
    #[error(
        "cannot get the provider {provider}\n{printed}\n  \
         fix: check the address, the version and your connection; a provider outside `hashicorp` needs its namespace, as in `kreuzwerker/docker`"
    )]
    Provider {
        /// The source address and constraint.
        provider: String,
        /// What Terraform printed.
        printed: String,
    },
    /// A schema is truncated, or is not one.
    #[error("{origin} is not a usable provider schema: {cause}\n  fix: {fix}")]
    Schema {
        /// The file, or the provider that reported it.
        origin: String,
        /// What is wrong with it.
        cause: String,
        /// How to get a good one.
        fix: &'static str,
    },
    /// What was asked for cannot be done.
    #[error("{cause}\n  fix: {fix}")]
    Request {
        /// What is wrong.
        cause: String,
        /// What to do about it.
        fix: String,
    },
    /// A generated crate would go into a folder that holds something else.
    #[error(
        "{} holds files that `cargo cdktf get` did not write\n  \
         fix: move the folder away, or set `codeMakerOutput` in cdktf.json to another place", .0.display()
    )]
    ForeignFolder(PathBuf),
}

impl Error {
    pub(crate) fn request(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Request { cause: cause.into(), fix: fix.into() }
    }
}
