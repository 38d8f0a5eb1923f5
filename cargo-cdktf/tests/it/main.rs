//! The real binary, with real engines, in folders outside the checkout.

mod bindings;
mod cloud;
mod convert;
#[cfg(unix)]
mod exec;
#[cfg(target_os = "linux")]
mod front;
#[cfg(target_os = "linux")]
mod functions;
mod import;
mod inspect;
mod install;
mod library;
mod order;
#[cfg(unix)]
mod provider_build;
#[cfg(unix)]
mod provider_cache;
mod pull_request;
mod record;
mod reporting;
mod review;
mod sandbox;
mod secrets;
#[cfg(unix)]
mod signals;
mod stack_folder;
mod stacks;
mod state;
mod target_folder;
mod team;
#[cfg(unix)]
mod terminal;
mod transfer;
#[cfg(unix)]
mod unlock;
#[cfg(unix)]
mod watch;
mod workflow;
