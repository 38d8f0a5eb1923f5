//! Typed policies, and roles.

pub mod action;
mod policy;
mod role;

pub use action::Action;
pub(crate) use policy::guards;
pub use policy::{Condition, Policy, Principal, Statement};
pub use role::{Role, RoleBuilder, RoleRef};
