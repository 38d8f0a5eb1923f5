//! Expressions that hold paths.

use cdk_hcl::syntax::{Expr, Kind};
use cdk_hcl::{Checked, Location};

use super::Translator;
use super::types::{Place, Type};
use super::value::{Form, Value};
use crate::code::Code;
use crate::paths::{is_path, relative_start, stays_behind};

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
        self.note(
            expr.at,
            format!("`{start}` is not copied, so the path to it changes; a plan may show that"),
        );
        if self.in_constant {
            // A constant cannot call a function, and the stack's folder is one below the project's.
            let path = format!("../{}", self.input.paths.in_project(start));
            return Ok(Some(Value::new(Code::string(&path), Type::String, Form::Plain)));
        }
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

    pub(super) fn note_absolute_path(&mut self, at: Location) {
        self.note(at, "this absolute path now leads into the project; a plan may show that");
    }
}
