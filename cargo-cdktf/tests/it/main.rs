//! The real binary, with real engines, in folders outside the checkout.

mod bindings;
mod cloud;
mod convert;
#[cfg(unix)]
mod exec;
#[cfg(target_os = "linux")]
mod front;
mod inspect;
mod install;
#[cfg(unix)]
mod provider_cache;
mod pull_request;
mod sandbox;
mod secrets;
#[cfg(unix)]
mod signals;
mod stacks;
mod state;
mod target_folder;
#[cfg(unix)]
mod terminal;
#[cfg(unix)]
mod unlock;
#[cfg(unix)]
mod watch;
mod workflow;
