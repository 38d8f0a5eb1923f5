/// The result of running the engine.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a command could not be carried out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Neither Terraform nor OpenTofu was found.
    #[error(
        "cannot find {0}\n  fix: install Terraform or OpenTofu on your PATH, \
         or set TERRAFORM_BINARY_NAME to the program's name or path"
    )]
    NoEngine(String),
    /// A command of the engine failed.
    #[error("`{command}` failed:\n{printed}")]
    Command {
        /// The program and its subcommand, such as `terraform init`.
        command: String,
        /// What it printed.
        printed: String,
    },
    /// A file could not be used.
    #[error(transparent)]
    Project(#[from] cdk_project::Error),
}
