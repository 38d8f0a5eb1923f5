//! Plans, applies and destroys the stacks of a cdktf-rs app, with Terraform or OpenTofu.
//!
//! An [`Assembly`] is what an app synthesized. A [`Deployer`] runs an [`Engine`] on its stacks, in
//! dependency order and in parallel, and gives back typed [`Plan`]s, [`Diagnostic`]s and
//! [`Outputs`].
//!
//! ```no_run
//! use cdk_deploy::{Assembly, Deployer, Engine, Project};
//!
//! #[derive(serde::Deserialize)]
//! struct Site {
//!     url: String,
//! }
//!
//! let assembly = Assembly::synthesize(&Project::find(".".as_ref())?)?;
//! let deployer = Deployer::new(&assembly, Engine::find()?);
//! let outputs = deployer.deploy(&["web"], |plan| !plan.summary.is_destructive())?;
//! let site: Site = outputs["web"].parse()?;
//! println!("{}", site.url);
//! # Ok::<(), cdk_deploy::Error>(())
//! ```
//!
//! Sensitive values are removed from every plan, diagnostic and event. Only [`Outputs`] holds them.

// What is printed here would not pass the gate in `secrets`.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod app;
mod assembly;
mod cloud;
mod config;
mod context;
mod deployer;
mod diagnostic;
mod environment;
mod error;
mod event;
mod exec;
#[cfg_attr(not(unix), path = "front/unsupported.rs")]
mod front;
mod graph;
mod import;
mod inspect;
mod maintenance;
mod modules;
mod numbers;
mod options;
mod outputs;
mod plan;
mod postgres;
mod prepared;
mod private;
#[cfg(unix)]
mod providers;
mod report;
mod rollout;
mod schedule;
mod secrets;
mod session;
mod sibling;
mod sources;
mod stack;
mod states;
mod survey;
mod target_folder;
mod unlock;
mod variables;

pub use app::{Assets, Synthesis};
pub use assembly::Assembly;
pub use cdk_engine::{Engine, Interrupt, Version};
pub use cdk_project::{Problem, Project};
pub use deployer::Deployer;
pub use diagnostic::{Diagnostic, Severity};
pub use environment::Environment;
pub use error::{Error, Result};
pub use event::{Event, Stage, Step};
pub use graph::Graph;
pub use import::{Adoption, Existing};
pub use inspect::Tracked;
pub use options::Options;
pub use outputs::{Output, Outputs};
pub use plan::wording::DiffLine;
pub use plan::{
    Action, AttributeChange, Change, OutputChange, Plan, Rename, Review, Shown, Summary,
};
pub use prepared::Prepared;
pub use report::Report;
pub use sources::Location;
pub use stack::Stack;
pub use survey::{Finding, FindingKind};
