//! Terraform's built-in functions.

use crate::expr::path::in_project_if_relative;
use crate::expr::{Expr, IntoExpr, Term, Value};

/// Encodes a value as JSON.
pub fn jsonencode(value: impl Value) -> Expr<String> {
    Expr::wrap(Term::call("jsonencode", [value.to_term()]))
}

/// Reads a file. A path that starts with relative text is in the project folder.
pub fn file(path: impl IntoExpr<String>) -> Expr<String> {
    Expr::wrap(Term::call("file", [in_project_if_relative(path.to_term())]))
}
