//! Where Terraform runs.

use super::{Expr, IntoExpr};
use crate::model::term::{Kind, Term};

/// `path.module`: the stack's folder.
pub fn module() -> Expr<String> {
    Expr::wrap(Term::symbol("path.module"))
}

/// `path.root`: the folder of the root module.
pub fn root() -> Expr<String> {
    Expr::wrap(Term::symbol("path.root"))
}

/// `path.cwd`: the absolute folder in which Terraform was started.
pub fn cwd() -> Expr<String> {
    Expr::wrap(Term::symbol("path.cwd"))
}

/// A path in the project folder, such as `"scripts/start.sh"`, as seen from the stack's folder.
pub fn project(relative: impl IntoExpr<String>) -> Expr<String> {
    let in_project = |path: &str| Term::new(Kind::ProjectPath(path.into()));
    let relative = relative.into_expr().term;
    Expr::wrap(match relative.as_text() {
        Some(path) => in_project(path),
        None => Term::template(vec![in_project(""), Term::text("/"), relative]),
    })
}

/// Takes a path that starts with relative text to be in the project folder. Any other, such as an
/// absolute one or an attribute of a resource, is left as it is.
pub(crate) fn in_project_if_relative(path: Term) -> Term {
    fn start(path: &Term) -> Option<&str> {
        match path.kind() {
            Some(Kind::Template(parts)) => {
                start(parts.iter().find(|part| part.as_text() != Some(""))?)
            }
            _ => path.as_text(),
        }
    }
    // The program may run on another system than Terraform does, so both kinds of root count.
    let is_rooted = |text: &str| text.starts_with(['/', '\\', '~']) || text.get(1..2) == Some(":");
    if start(&path).is_some_and(|text| !is_rooted(text)) {
        project(Expr::<String>::wrap(path)).term
    } else {
        path
    }
}
