//! The one place where expressions become Terraform code.
//!
//! Terraform reads a value in one of three contexts, listed in [`Context`]. Plain data stays data
//! ([`Rendered`]), for each output format to write in its own way; the rest becomes native syntax.

mod escape;

use std::fmt::Write;
use std::rc::Rc;

use cdk_project::Problem;
pub(crate) use escape::{is_plain, push_quoted, push_template_text};

use crate::address::is_identifier;
use crate::asset_files::data::AssetData;
use crate::model::body::Context;
use crate::model::term::{Binder, For, ForResult, Kind, Node, Part, Term};

/// A value, ready for any output format.
#[derive(Clone, PartialEq)]
pub(crate) enum Rendered {
    Null,
    Bool(bool),
    Number(String),
    Text(Rc<str>),
    /// Never starts or ends with empty text, and never has two texts in a row.
    Template(Vec<TemplatePart>),
    List(Vec<Rendered>),
    /// Sorted by key.
    Object(Vec<(Rc<str>, Rendered)>),
    /// Native syntax.
    Code(String),
}

#[derive(Clone, PartialEq)]
pub(crate) enum TemplatePart {
    Text(String),
    Code(String),
}

/// What the renderer needs to know about the stack that it writes for.
pub(crate) trait Names {
    /// The name under which the stack can read `node`, if it is not to be written out: an element's
    /// address, a value from another stack, or a local that holds a shared expression.
    fn name_of<'n>(&'n self, node: &'n Node) -> Option<&'n str>;

    /// A path in the project folder, as seen from the stack's folder.
    fn project_path(&self, relative: &str) -> String;

    /// Notes that the stack's folder needs a copy of `asset`.
    fn uses_asset(&self, _asset: &Rc<AssetData>) {}

    /// Whether Terraform runs in another folder than the stack's, so that paths must start at
    /// `path.module`.
    fn is_module(&self) -> bool {
        false
    }
}

/// How the variables of a loop are written.
#[derive(Clone)]
pub(crate) struct Variables {
    pub key: String,
    pub value: String,
}

pub(crate) struct Renderer<'a> {
    names: &'a dyn Names,
    /// The loops around the current value, innermost last.
    pub loops: Vec<(Binder, Variables)>,
    /// What was wrong with the values rendered so far.
    pub problems: Vec<Problem>,
}

/// Plain data in native syntax, outside any stack.
pub(crate) fn constant(term: &Term) -> Result<String, Problem> {
    struct NoStack;
    impl Names for NoStack {
        fn name_of<'n>(&'n self, _: &'n Node) -> Option<&'n str> {
            None
        }

        fn project_path(&self, relative: &str) -> String {
            relative.into()
        }
    }
    let mut renderer = Renderer::new(&NoStack);
    let mut code = String::new();
    renderer.render(term, Context::Literal).push_native(&mut code);
    renderer.problems.pop().map_or(Ok(code), Err)
}

impl Rendered {
    /// Appends the value in native syntax, on one line.
    pub fn push_native(&self, out: &mut String) {
        match self {
            Self::Null => out.push_str("null"),
            Self::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
            Self::Number(code) | Self::Code(code) => out.push_str(code),
            Self::Text(text) => push_string(out, text),
            Self::Template(parts) => {
                out.push('"');
                for (index, part) in parts.iter().enumerate() {
                    match part {
                        TemplatePart::Text(text) => push_quoted(out, text, index + 1 < parts.len()),
                        TemplatePart::Code(code) => out.extend(["${", code, "}"]),
                    }
                }
                out.push('"');
            }
            Self::List(items) => {
                push_joined(out, ["[", "]"], items, |out, item| item.push_native(out))
            }
            Self::Object(entries) => {
                push_joined(out, ["{ ", " }"], entries, |out, (key, value)| {
                    push_key(out, key);
                    out.push_str(" = ");
                    value.push_native(out);
                })
            }
        }
    }
}

fn push_string(out: &mut String, text: &str) {
    out.push('"');
    push_quoted(out, text, false);
    out.push('"');
}

/// Appends the key of an object, bare where that is safe.
pub(crate) fn push_key(out: &mut String, key: &str) {
    if key.is_ascii() && is_identifier(key) && !matches!(key, "for" | "null" | "true" | "false") {
        out.push_str(key);
    } else {
        push_string(out, key);
    }
}

fn push_joined<T>(
    out: &mut String,
    [open, close]: [&str; 2],
    items: &[T],
    mut push: impl FnMut(&mut String, &T),
) {
    if items.is_empty() {
        return out.extend([open.trim(), close.trim()]);
    }
    for (index, item) in items.iter().enumerate() {
        out.push_str(if index == 0 { open } else { ", " });
        push(out, item);
    }
    out.push_str(close);
}

/// How tightly code binds, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    Conditional,
    Or,
    And,
    Equality,
    Comparison,
    Sum,
    Product,
    Unary,
    /// A number or a splat, after which `.name` would mean something else.
    Operand,
    Atom,
}

impl Precedence {
    /// The precedence of an operator, and the next tighter one.
    fn of_operator(operator: &str) -> (Self, Self) {
        match operator {
            "||" => (Self::Or, Self::And),
            "&&" => (Self::And, Self::Equality),
            "==" | "!=" => (Self::Equality, Self::Comparison),
            "+" | "-" => (Self::Sum, Self::Product),
            "*" | "/" | "%" => (Self::Product, Self::Unary),
            _ => (Self::Comparison, Self::Sum),
        }
    }

    fn of(term: &Term) -> Self {
        match (term, term.kind()) {
            (Term::Int(..0), _) | (_, Some(Kind::Unary(..))) => Self::Unary,
            (_, Some(Kind::Number(digits))) if digits.starts_with('-') => Self::Unary,
            (Term::Int(_), _) | (_, Some(Kind::Number(_))) => Self::Operand,
            (_, Some(Kind::For(each))) if matches!(each.result, ForResult::Splat) => Self::Operand,
            (_, Some(Kind::Binary(operator, _))) => Self::of_operator(operator).0,
            (_, Some(Kind::Conditional(_) | Kind::Raw(_))) => Self::Conditional,
            _ => Self::Atom,
        }
    }
}

impl<'a> Renderer<'a> {
    pub fn new(names: &'a dyn Names) -> Self {
        Self { names, loops: Vec::new(), problems: Vec::new() }
    }

    pub fn render(&mut self, term: &Term, context: Context) -> Rendered {
        match term {
            Term::Null => Rendered::Null,
            Term::Bool(flag) => Rendered::Bool(*flag),
            Term::Int(number) => Rendered::Number(number.to_string()),
            Term::Text(text) => self.text(text.clone(), context),
            Term::Node(node) => match self.names.name_of(node) {
                Some(name) => self.evaluated(name.into(), context),
                None => self.render_unnamed(term, context),
            },
        }
    }

    /// Renders `term` itself, even if it has a name. This gives the value of the local that has
    /// that name.
    pub fn render_unnamed(&mut self, term: &Term, context: Context) -> Rendered {
        let Some(kind) = term.kind() else { return self.render(term, context) };
        match kind {
            Kind::Number(digits) => Rendered::Number(digits.to_string()),
            Kind::ProjectPath(path) if context != Context::Template => {
                self.text(self.names.project_path(path).into(), context)
            }
            Kind::ProjectPath(_) | Kind::Asset(_) => {
                self.template(std::slice::from_ref(term), context)
            }
            Kind::List(items) => {
                Rendered::List(items.iter().map(|item| self.render(item, context)).collect())
            }
            // A computed key stays in native syntax: as a JSON key, a sensitive one crashes the
            // engine.
            Kind::Object(entries)
                if entries.iter().all(|(key, _)| matches!(key, Term::Text(_))) =>
            {
                let mut rendered = Vec::with_capacity(entries.len());
                for (key, value) in entries {
                    if let Rendered::Text(key) = self.render(key, context) {
                        rendered.push((key, self.render(value, context)));
                    }
                }
                Rendered::Object(rendered)
            }
            Kind::Template(parts) => self.template(parts, context),
            // No call is allowed here, and the declared type turns the list into a set anyway.
            Kind::Call(call)
                if context != Context::Template
                    && call.function == "toset"
                    && call.arguments.len() == 1 =>
            {
                self.render(&call.arguments[0], context)
            }
            _ => {
                let mut code = String::new();
                self.push_operation(&mut code, term, kind);
                if matches!(kind, Kind::Invalid(_)) {
                    Rendered::Null
                } else {
                    self.evaluated(code, context)
                }
            }
        }
    }

    fn text(&mut self, text: Rc<str>, context: Context) -> Rendered {
        if context == Context::Setting && (text.contains("${") || text.contains("%{")) {
            self.problems.push(Problem::new(
                "this setting contains `${` or `%{`, which one engine reads as text and another \
                 as a template",
                "remove it, or pass the setting to `terraform init -backend-config`",
            ));
        }
        Rendered::Text(text)
    }

    fn evaluated(&mut self, code: String, context: Context) -> Rendered {
        if matches!(context, Context::Literal | Context::Setting) {
            self.problems.push(Problem::new(
                "Terraform needs a constant here, but this value is known only when it runs",
                "pass a plain Rust value",
            ));
        }
        Rendered::Code(code)
    }

    fn template(&mut self, parts: &[Term], context: Context) -> Rendered {
        let mut flat = Vec::new();
        self.flatten(parts, &mut flat);
        match &mut flat[..] {
            [] => Rendered::Text("".into()),
            [TemplatePart::Text(text)] => self.text(text.as_str().into(), context),
            // A template of one interpolation would keep the type of its value.
            [TemplatePart::Code(code)] => self.evaluated(format!("tostring({code})"), context),
            _ if context == Context::Template => Rendered::Template(flat),
            _ => {
                let mut code = String::new();
                Rendered::Template(flat).push_native(&mut code);
                self.evaluated(code, context)
            }
        }
    }

    fn flatten(&mut self, parts: &[Term], flat: &mut Vec<TemplatePart>) {
        fn push_text(flat: &mut Vec<TemplatePart>, text: &str) {
            match flat.last_mut() {
                Some(TemplatePart::Text(earlier)) => earlier.push_str(text),
                _ if text.is_empty() => {}
                _ => flat.push(TemplatePart::Text(text.into())),
            }
        }
        let names = self.names;
        let push_path = |flat: &mut Vec<TemplatePart>, path: &str| {
            if names.is_module() && std::path::Path::new(path).is_relative() {
                flat.extend([
                    TemplatePart::Code("path.module".into()),
                    TemplatePart::Text("/".into()),
                ]);
            }
            push_text(flat, path);
        };
        for part in parts {
            let unnamed = match part {
                Term::Node(node) if self.names.name_of(node).is_none() => Some(&node.kind),
                _ => None,
            };
            let mut code = String::new();
            match (part, unnamed) {
                (Term::Text(text), _) => push_text(flat, text),
                (_, Some(Kind::ProjectPath(path))) => push_path(flat, &names.project_path(path)),
                (_, Some(Kind::Asset(asset))) => {
                    let asset = &asset.current();
                    names.uses_asset(asset);
                    push_path(flat, &asset.path);
                }
                (_, Some(Kind::Template(inner))) => self.flatten(inner, flat),
                // An interpolation converts by itself.
                (_, Some(Kind::Call(call)))
                    if call.function == "tostring" && call.arguments.len() == 1 =>
                {
                    self.push_code(&mut code, &call.arguments[0], Precedence::Conditional);
                }
                _ => self.push_code(&mut code, part, Precedence::Conditional),
            }
            if !code.is_empty() {
                flat.push(TemplatePart::Code(code));
            }
        }
    }

    /// Appends `term`, in parentheses if it binds less tightly than `needed`.
    fn push_code(&mut self, out: &mut String, term: &Term, needed: Precedence) {
        if let Term::Node(node) = term
            && let Some(name) = self.names.name_of(node)
        {
            return out.push_str(name);
        }
        let parenthesized = Precedence::of(term) < needed;
        out.extend(parenthesized.then_some('('));
        match term.kind() {
            Some(kind) => self.push_operation(out, term, kind),
            None => self.render(term, Context::Template).push_native(out),
        }
        out.extend(parenthesized.then_some(')'));
    }

    fn push_operation(&mut self, out: &mut String, term: &Term, kind: &Kind) {
        use Precedence::{Atom, Conditional, Operand, Or};
        match kind {
            Kind::Number(_) | Kind::ProjectPath(_) | Kind::Asset(_) | Kind::Template(_) => {
                self.render_unnamed(term, Context::Template).push_native(out);
            }
            Kind::List(items) => push_joined(out, ["[", "]"], items, |out, item| {
                self.push_code(out, item, Conditional)
            }),
            Kind::Object(entries) => {
                push_joined(out, ["{ ", " }"], entries, |out, entry| self.push_entry(out, entry))
            }
            Kind::Symbol(name) => out.push_str(name),
            Kind::Raw(code) => self.push_raw(out, code),
            Kind::Bound(binder, part) => self.push_variable(out, binder, *part),
            Kind::Attribute(base, name) => {
                let start = out.len();
                self.push_code(out, base, Atom);
                if is_identifier(name) {
                    // The paths of `ignore_changes` start from nothing.
                    out.extend((out.len() > start).then_some('.'));
                    out.push_str(name);
                } else {
                    out.push('[');
                    push_string(out, name);
                    out.push(']');
                }
            }
            Kind::Index(base, key) => {
                self.push_code(out, base, Atom);
                out.push('[');
                self.push_code(out, key, Conditional);
                out.push(']');
            }
            Kind::Call(call) => {
                out.extend(
                    call.provider.iter().flat_map(|provider| ["provider::", provider.name, "::"]),
                );
                out.push_str(&call.function);
                let brackets = ["(", if call.spread { "...)" } else { ")" }];
                push_joined(out, brackets, &call.arguments, |out, argument| {
                    self.push_code(out, argument, Conditional)
                });
            }
            Kind::Unary(operator, operand) => {
                out.push_str(operator);
                self.push_code(out, operand, Operand);
            }
            Kind::Binary(operator, operands) => {
                let (own, tighter) = Precedence::of_operator(operator);
                self.push_code(out, &operands[0], own);
                out.extend([" ", operator, " "]);
                self.push_code(out, &operands[1], tighter);
            }
            Kind::Conditional(parts) => {
                for (separator, part) in ["", " ? ", " : "].into_iter().zip(parts.iter()) {
                    out.push_str(separator);
                    self.push_code(out, part, Or);
                }
            }
            Kind::For(each) => self.push_for(out, each),
            Kind::Invalid(problem) => self.problems.push(Problem::clone(problem)),
            Kind::Reference(_) => self.problems.push(Problem::new(
                "this value belongs to another stack or another `App`, and cannot be used here",
                "use an element of the same stack",
            )),
        }
    }

    fn push_entry(&mut self, out: &mut String, (key, value): &(Term, Term)) {
        if let Some(key) = key.as_text() {
            push_key(out, key);
        } else {
            out.push('(');
            self.push_code(out, key, Precedence::Conditional);
            out.push(')');
        }
        out.push_str(" = ");
        self.push_code(out, value, Precedence::Conditional);
    }

    fn push_raw(&mut self, out: &mut String, code: &str) {
        if code.trim().is_empty() {
            self.problems
                .push(Problem::new("`Expr::raw` was given no code", "pass a Terraform expression"));
        } else if code.contains(['\n', '#']) || code.contains("//") {
            // A heredoc or a comment must end its line, and a line may end only inside brackets.
            out.extend(["(", code, "\n)"]);
        } else {
            out.push_str(code);
        }
    }

    fn push_variable(&mut self, out: &mut String, binder: &Binder, part: Part) {
        match self.loops.iter().rev().find(|(bound, _)| bound == binder) {
            Some((_, variables)) if part == Part::Key => out.push_str(&variables.key),
            Some((_, variables)) => out.push_str(&variables.value),
            None => self.problems.push(Problem::new(
                "a loop's `each`, a `count` index or a `self` is used outside the block or loop \
                 that it belongs to",
                "use it only in what its closure returns; elsewhere, read the instances through \
                 their handle",
            )),
        }
    }

    fn push_for(&mut self, out: &mut String, each: &For) {
        let level = self.loops.len() + 1;
        let mut variables = Variables { key: format!("k{level}"), value: format!("v{level}") };
        let (open, close, key, ellipsis) = match &each.result {
            ForResult::List => ("[", "]", None, ""),
            ForResult::Map(key) => ("{ ", " }", Some(key), ""),
            ForResult::Groups(key) => ("{ ", " }", Some(key), "..."),
            ForResult::Splat => {
                variables.value.clear();
                self.push_code(&mut variables.value, &each.collection, Precedence::Atom);
                variables.value.push_str("[*]");
                self.loops.push((each.binder.clone(), variables));
                self.push_code(out, &each.value, Precedence::Conditional);
                self.loops.pop();
                return;
            }
        };
        let _ = write!(out, "{open}for {}, {} in ", variables.key, variables.value);
        self.push_code(out, &each.collection, Precedence::Or);
        out.push_str(" : ");
        self.loops.push((each.binder.clone(), variables));
        if let Some(key) = key {
            self.push_code(out, key, Precedence::Conditional);
            out.push_str(" => ");
        }
        self.push_code(
            out,
            &each.value,
            if ellipsis.is_empty() { Precedence::Conditional } else { Precedence::Atom },
        );
        out.push_str(ellipsis);
        if let Some(filter) = &each.filter {
            out.push_str(" if ");
            self.push_code(out, filter, Precedence::Conditional);
        }
        self.loops.pop();
        out.push_str(close);
    }
}

#[cfg(test)]
mod tests {
    use crate::prelude::*;
    use crate::testing::support::{assert_mentions, faults};

    #[test]
    fn a_loop_variable_outside_its_loop_is_a_fault() {
        let message = faults(|stack| {
            TerraformData::builder()
                .count(2, |data, index| {
                    stack.output("index", index);
                    data
                })
                .add_to(stack, "counted");
            TerraformData::builder()
                .for_each(map! { "a" => 1 }, |data, each| {
                    data.input(stack.local("item", each.value))
                })
                .add_to(stack, "keyed");
            list![1].map(|item| TerraformData::builder().input(item).add_to(stack, "inside").id());
        });
        assert_mentions(
            &message,
            &["3 faults", "is used outside the block or loop", "default/index", "default/item"],
        );
    }
}
