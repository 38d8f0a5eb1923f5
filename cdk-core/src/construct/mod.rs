//! The typed side of the construct tree: stacks, scopes, and the handles of elements.

mod element;
mod handle;
mod scope;
mod stack;

pub use element::{Definition, Digest, Element, SameAs, kind};
pub use handle::{Dependable, Handle};
pub use scope::Scope;
pub use stack::Stack;
