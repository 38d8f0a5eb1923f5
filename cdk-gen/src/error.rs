use std::path::Path;

use cdk_project::{Problem, env};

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
    #[error(transparent)]
    Provider(Problem),
    /// A schema is cut short, or is not one.
    #[error(transparent)]
    Schema(Problem),
    /// The folder of cached schemas cannot be written.
    #[error(transparent)]
    Cache(Problem),
    /// What was asked for cannot be done.
    #[error(transparent)]
    Request(Problem),
    /// A generated crate would go into a folder that holds something else.
    #[error(transparent)]
    ForeignFolder(Problem),
}

impl Error {
    pub(crate) fn request(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Request(Problem { cause: cause.into(), fix: fix.into() })
    }

    /// `provider` is the source and constraint, and `printed` is what the engine said.
    pub(crate) fn provider(provider: &str, printed: &str) -> Self {
        let fix = "check the address, the version and your connection; a provider outside \
                   `hashicorp` needs its namespace, as in `kreuzwerker/docker`";
        Self::Provider(Problem::new(format!("cannot get the provider {provider}\n{printed}"), fix))
    }

    pub(crate) fn cache(cause: cdk_project::Error) -> Self {
        let fix = format!("set {} to a folder that you can write to", env::CACHE_DIR);
        Self::Cache(Problem::new(cause, fix))
    }

    pub(crate) fn foreign_folder(folder: &Path) -> Self {
        Self::ForeignFolder(Problem::new(
            format!("{} holds files that `cargo cdktf get` did not write", folder.display()),
            "move the folder away, or set `codeMakerOutput` in cdktf.json to another place",
        ))
    }
}
