//! The blocks and the arguments that Terraform itself defines.

mod check;
mod meta_arguments;
mod output;
mod provisioner;
mod state_changes;
mod terraform_data;
mod variable;

pub use check::Check;
pub use meta_arguments::{
    ConditionBuilder, ElementBuilder, Event, ModuleCallBuilder, ProviderConfigBuilder,
    ResourceBuilder, TopLevelBuilder,
};
pub use output::Output;
pub use provisioner::{Connection, FileUpload, LocalExec, OnFailure, Provisioner, RemoteExec};
pub use state_changes::{Import, Removal};
pub use terraform_data::{TerraformData, TerraformDataBuilder};
pub use variable::Variable;
