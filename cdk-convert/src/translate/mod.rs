//! From the items of a configuration to Rust statements.
//!
//! An expression is translated to one that synthesizes to the same expression again. Types never
//! change that: where they do not fit, a cast satisfies the compiler and Terraform converts as it
//! did before.

mod blocks;
mod body;
mod elements;
mod expression;
mod functions;
mod lifecycle;
mod literals;
mod loops;
mod paths;
mod records;
mod references;
mod settings;
mod types;
mod value;
mod variables;

use std::collections::BTreeSet;

use cdk_gen::model::Shape;
pub use elements::built_in_shape;
pub use paths::{Paths, is_path, relative_start};
use types::Type;
use value::{Form, Value};

use crate::code::Code;
use crate::config::loops::DATA;
use crate::config::{Config, LOCAL};
use crate::outline::Outline;
use crate::requests::Bindings;
use crate::syntax::{At, Checked, Comments, Fault};

/// What the translation works from.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub config: &'a Config,
    pub bindings: &'a Bindings,
    pub paths: &'a Paths,
    /// The schema of `terraform_data`.
    pub built_in: &'a Shape,
    /// Whether the engine is OpenTofu.
    pub opentofu: bool,
}

/// The translation of one item.
#[derive(Default)]
pub struct Statement {
    pub comments: Vec<String>,
    /// Whole statements that come first.
    pub before: Vec<Code>,
    /// The expression whose value the item's variable gets, if anything uses that.
    pub code: Option<Code>,
    /// What stands for all of the above if nothing does.
    pub if_unused: Option<Code>,
    /// The Rust type of that value.
    pub type_name: String,
    /// The parts that use the value.
    pub users: BTreeSet<usize>,
    /// The deprecated types and arguments that it uses.
    pub deprecated: BTreeSet<String>,
}

/// The translation of all items.
#[derive(Default)]
pub struct Translation {
    /// By item.
    pub statements: Vec<Statement>,
    /// The structs for object types, each with its name.
    pub structs: Vec<(String, Code)>,
    /// The comments that belong to no statement.
    pub comments: Comments,
    pub expressions: usize,
    pub raw: usize,
    /// What needs the user's attention.
    pub notes: Vec<Fault>,
}

/// What the variable of a translated item holds.
#[derive(Clone)]
struct Defined<'a> {
    ty: Type<'a>,
    /// Whether synthesis might find a secret in it.
    is_secret: bool,
    rows: Option<records::Rows<'a>>,
}

/// A name that a loop or a block binds.
struct Bound<'a> {
    name: String,
    /// What the name stands for by itself; `each`, `count` and an iterator have only members.
    whole: Option<Value<'a>>,
    members: Vec<(&'static str, Value<'a>)>,
    is_used: bool,
}

struct Translator<'a> {
    input: Input<'a>,
    outline: &'a mut Outline,
    out: Translation,
    defined: Vec<Option<Defined<'a>>>,
    /// The item that is being translated.
    item: usize,
    /// Innermost last.
    scope: Vec<Bound<'a>>,
    /// Whether the item has read anything in which synthesis might find a secret.
    read_secret: bool,
    /// Whether Terraform wants plain data here, which it does not evaluate.
    in_constant: bool,
}

pub fn translate<'a>(input: Input<'a>, outline: &'a mut Outline) -> Checked<Translation> {
    let items = &input.config.items;
    let order = Vec::from_iter(outline.parts.iter().flat_map(|part| part.items.clone()));
    let statements = items.iter().map(|_| Statement::default()).collect();
    let mut translator = Translator {
        input,
        outline,
        out: Translation {
            statements,
            comments: input.config.comments.clone(),
            ..Translation::default()
        },
        defined: vec![None; items.len()],
        item: 0,
        scope: Vec::new(),
        read_secret: false,
        in_constant: false,
    };
    order.into_iter().try_for_each(|item| translator.item(item))?;
    Ok(translator.out)
}

impl<'a> Translator<'a> {
    fn item(&mut self, index: usize) -> Checked<()> {
        (self.item, self.read_secret) = (index, false);
        let item = &self.input.config.items[index];
        match &*item.keyword {
            "terraform" => self.settings(item),
            "variable" => self.variable(item),
            LOCAL => self.local(item),
            DATA => self.loop_data(item),
            "output" => self.output(item),
            "provider" => self.provider(item),
            "moved" => self.moved(item),
            "import" => self.import(item),
            "removed" => self.removed(item),
            "check" => self.check(item),
            _ => self.element(item),
        }?;
        self.statement().comments = self.out.comments.take(item.at);
        Ok(())
    }

    fn statement(&mut self) -> &mut Statement {
        &mut self.out.statements[self.item]
    }

    /// Ends the item with a call that has no value.
    fn perform(&mut self, call: Code) {
        self.statement().code = Some(call);
    }

    /// Ends the item with the value that its variable holds.
    fn define(&mut self, code: Code, ty: Type<'a>) {
        let statement = self.statement();
        (statement.code, statement.type_name) = (Some(code), ty.handle_name());
        self.defined[self.item] = Some(Defined { ty, is_secret: self.read_secret, rows: None });
    }

    fn part(&self) -> usize {
        self.outline.places[self.item].0
    }

    /// The stack, as an argument.
    fn stack(&self) -> Code {
        if self.outline.parts.len() == 1 { "&stack" } else { "stack" }.into()
    }

    fn note(&mut self, at: At, text: impl Into<String>) {
        self.out.notes.push(at.fault(text));
    }

    /// The comments of something at `at` inside something at `around`, unless both start on one
    /// line.
    fn comments(&mut self, at: At, around: At) -> Vec<String> {
        if (at.file, at.line) == (around.file, around.line) {
            Vec::new()
        } else {
            self.out.comments.take(at)
        }
    }

    /// Runs `inside` with a Rust name that hides no other.
    fn with_name<R>(
        &mut self,
        wishes: &[&str],
        inside: impl FnOnce(&mut Self, &str) -> Checked<R>,
    ) -> Checked<R> {
        let part = self.part();
        let name = self.outline.parts[part].names.value(wishes);
        let result = inside(self, &name);
        self.outline.parts[part].names.release(&name);
        result
    }

    /// Runs `inside` with `bound` in scope. Also returns whether it was used.
    fn binding<R>(
        &mut self,
        bound: Bound<'a>,
        inside: impl FnOnce(&mut Self) -> Checked<R>,
    ) -> Checked<(R, bool)> {
        self.scope.push(bound);
        let result = inside(self)?;
        Ok((result, self.scope.pop().is_some_and(|bound| bound.is_used)))
    }

    /// Runs `inside` with `name` standing for a closure's parameter. Also returns that parameter,
    /// or `_`.
    fn parameter<R>(
        &mut self,
        (name, wish): (&str, &str),
        ty: Type<'a>,
        inside: impl FnOnce(&mut Self, &str) -> Checked<R>,
    ) -> Checked<(R, String)> {
        self.with_name(&[wish, &format!("{wish}_item")], |this, parameter| {
            let bound = Bound::whole(name, Value::named(parameter, ty));
            let (result, is_used) = this.binding(bound, |this| inside(this, parameter))?;
            Ok((result, if is_used { parameter } else { "_" }.into()))
        })
    }

    /// Like [`Self::parameter`], for the `Each` of a loop over `collection`.
    fn each_parameter<R>(
        &mut self,
        name: &str,
        collection: &Type<'a>,
        inside: impl FnOnce(&mut Self) -> Checked<R>,
    ) -> Checked<(R, String)> {
        self.with_name(&[name, &format!("each_{name}")], |this, parameter| {
            let member = |member, ty| (member, Value::named(&format!("{parameter}.{member}"), ty));
            let members = vec![member("key", collection.key()), member("value", collection.item())];
            let (result, is_used) = this.binding(Bound::members(name, members), inside)?;
            Ok((result, if is_used { parameter } else { "_" }.into()))
        })
    }
}

impl<'a> Bound<'a> {
    fn whole(name: &str, value: Value<'a>) -> Self {
        Self { whole: Some(value), ..Self::members(name, Vec::new()) }
    }

    fn members(name: &str, members: Vec<(&'static str, Value<'a>)>) -> Self {
        Self { name: name.into(), whole: None, members, is_used: false }
    }
}

/// `value` as the result of a closure that owns `parameters`. One of them is moved, unless it is
/// needed after.
fn returned(value: &Value<'_>, parameters: &[&str], is_needed_after: bool) -> Code {
    match &value.form {
        Form::Named(name) if parameters.contains(&name.as_str()) && is_needed_after => {
            value.code.method("clone", [])
        }
        Form::Named(name) if parameters.contains(&name.as_str()) => value.code.clone(),
        _ => value.argument(),
    }
}
