//! What a program has built, without its Rust types: terms, bodies and the tree.
//!
//! These three are the only import circle in the crate, because the data itself is circular. The
//! tree holds elements, an element's body holds terms, and a term may refer to an element. That
//! reference carries a weak pointer to its tree, so that a handle can edit its element by itself
//! and a value of another app can be recognized, with no global table.

pub(crate) mod body;
pub(crate) mod element;
pub(crate) mod former;
pub(crate) mod ids;
pub(crate) mod nested;
pub(crate) mod term;
pub(crate) mod tree;
