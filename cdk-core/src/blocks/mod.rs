//! The blocks that Terraform itself defines.

mod check;
mod output;
mod provisioner;
mod state_changes;
mod terraform_data;
mod variable;

pub use check::Check;
pub use output::Output;
pub use provisioner::{Connection, FileUpload, LocalExec, OnFailure, Provisioner, RemoteExec};
pub use state_changes::{Import, Removal};
pub(crate) use terraform_data::BUILT_IN;
pub use terraform_data::{TerraformData, TerraformDataBuilder};
pub use variable::Variable;
