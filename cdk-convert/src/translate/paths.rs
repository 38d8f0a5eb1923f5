//! Paths. Terraform ran in the source folder, and now runs in the stack's folder.
//!
//! The files of the source folder are copied into the stack's, so a path inside it keeps its text,
//! and an argument that holds one plans no change. Only paths that leave the folder are rewritten.

use std::path::PathBuf;

use super::Translator;
use super::types::{Place, Type};
use super::value::{Form, Value};
use crate::code::Code;
use crate::folder::carried::is_never_copied;
use crate::syntax::{At, Checked, Expr, Kind};

/// How the project reaches what the source folder had around it.
#[derive(Default)]
pub struct Paths {
    /// The source folder, unless the configuration came as text.
    pub source: Option<PathBuf>,
    /// What a path inside the source folder starts with in the project. Empty, or with a final
    /// slash.
    pub inside: String,
    /// The source folder as seen from the project, in the same form.
    pub outside: String,
    /// Whether the modules inside the source folder are used there, and not through their copies.
    pub modules_stay: bool,
    /// What the stack copies from the project into its folder.
    pub copied: Vec<String>,
}

impl Paths {
    /// `relative`, which starts in the source folder, as seen from the project.
    pub fn in_project(&self, relative: &str) -> String {
        let relative = relative.trim_start_matches("./");
        let relative = if relative == "." { "" } else { relative };
        if !stays_behind(relative) {
            return Some(format!("{}{relative}", self.inside))
                .filter(|path| !path.is_empty())
                .unwrap_or(".".into());
        }
        // The source folder's own name cancels against the first step up.
        let (mut way, mut rest) = (self.outside.as_str(), relative);
        while let Some(below) =
            rest.strip_prefix("../").filter(|_| !way.is_empty() && !way.ends_with("../"))
        {
            (way, rest) =
                (way.trim_end_matches('/').trim_end_matches(|letter| letter != '/'), below);
        }
        format!("{way}{rest}")
    }
}

/// Whether the project has no copy of what is at `relative`.
fn stays_behind(relative: &str) -> bool {
    relative == ".." || relative.starts_with("../") || relative.split('/').any(is_never_copied)
}

/// Whether `expr` is `path.` and one of `names`.
pub fn is_path(expr: &Expr, names: &[&str]) -> bool {
    matches!(expr.kind, Kind::Reference(..))
        && matches!(expr.dotted().as_deref(), Ok(["path", name]) if names.contains(name))
}

/// The text that a path starts with, after any `path.module`, and the parts after that text.
pub fn relative_start(path: &Expr) -> Option<(&str, &[Expr])> {
    let (text, rest) = match &path.kind {
        Kind::Template(parts) => match &parts[..] {
            [folder, text, rest @ ..] if is_path(folder, &["module", "root", "cwd"]) => {
                return Some((text.as_text()?.strip_prefix('/')?, rest));
            }
            _ => parts.split_first()?,
        },
        _ => (path, &[][..]),
    };
    // The same test as that of `cdk-core`'s file functions.
    let is_rooted = |text: &&str| text.starts_with(['/', '\\', '~']) || text.get(1..2) == Some(":");
    Some((text.as_text().filter(|text| !is_rooted(text))?, rest))
}

impl<'a> Translator<'a> {
    /// The argument of something that reads a file, and that takes relative text to be in the
    /// project folder.
    pub(super) fn path_argument(&mut self, path: &Expr) -> Checked<Value<'a>> {
        let Some((start, rest)) = relative_start(path) else {
            return self.typed(path, &Type::String, Place::Operand);
        };
        let start = self.input.paths.in_project(start);
        if rest.is_empty() {
            return Ok(Value::new(Code::string(&start), Type::String, Form::Plain));
        }
        self.template(
            &[&[Expr::text(if start == "." { "./" } else { &start }, path.at)], rest].concat(),
        )
    }

    /// `expr` from the project folder, if it is the path of something outside the source folder.
    pub(super) fn path_outside(&mut self, expr: &Expr) -> Checked<Option<Value<'a>>> {
        let Some(((start, rest), source)) =
            relative_start(expr).zip(self.input.paths.source.as_ref())
        else {
            return Ok(None);
        };
        let start = start.trim_start_matches("./");
        let is_certain =
            matches!(&expr.kind, Kind::Template(parts) if parts[0].as_text().is_none());
        let named =
            if rest.is_empty() { start } else { start.trim_end_matches(|letter| letter != '/') };
        // A plain `terraform.tfstate` is more often the key of a remote state than a path.
        let is_there = || {
            named.contains('/')
                && named.contains(char::is_alphanumeric)
                && source.join(named).exists()
        };
        if !stays_behind(start) || !is_certain && !is_there() {
            return Ok(None);
        }
        if self.in_constant {
            self.note(
                expr.at,
                format!("`{start}` is not copied, and this constant no longer leads to it"),
            );
            return Ok(None);
        }
        self.note(
            expr.at,
            format!("`{start}` is not copied, so the path to it changes; a plan may show that"),
        );
        Ok(Some(Value::call(
            Code::call("path::project", [self.path_argument(expr)?.code]),
            Type::String,
        )))
    }

    /// The name of the source folder, if `path` is its absolute path. Resources are often named
    /// after it.
    pub(super) fn folder_name(&self, path: &Expr) -> Option<Value<'a>> {
        let is_folder = match &path.kind {
            Kind::Call(call) if call.name == "abspath" => {
                call.arguments.first().is_some_and(|path| {
                    is_path(path, &["module", "root", "cwd"]) || path.as_text() == Some(".")
                })
            }
            _ => is_path(path, &["cwd"]),
        };
        let name = self.input.paths.source.as_ref().filter(|_| is_folder)?.file_name()?.to_str()?;
        Some(Value::new(Code::string(name), Type::String, Form::Plain))
    }

    pub(super) fn note_absolute_path(&mut self, at: At) {
        self.note(at, "this absolute path now leads into the project; a plan may show that");
    }
}
