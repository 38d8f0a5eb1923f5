//! From the items of a configuration to Rust statements.
//!
//! An expression is translated to one that synthesizes to the same expression again. Types never
//! change that: where they do not fit, a cast satisfies the compiler and Terraform converts as it
//! did before.

mod blocks;
mod body;
pub mod core_api;
mod defaults;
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
mod usage;
mod value;
mod variables;
mod views;

use std::collections::{BTreeMap, BTreeSet};

use cdk_gen::model::Shape;
use cdk_hcl::syntax::Comments;
use cdk_hcl::{Address, Checked, Fault, ItemKind, Location, Module};
pub use elements::built_in_shape;

use types::Type;
use value::{Form, Value};
use views::Views;

use crate::code::Code;
use crate::outline::Outline;
use crate::paths::Paths;
use crate::requests::Bindings;
use crate::rewrite::loops::NativeLoops;

/// What the translation works from.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub module: &'a Module,
    pub loops: &'a NativeLoops,
    pub bindings: &'a Bindings,
    pub paths: &'a Paths,
    /// The schema of `terraform_data`.
    pub built_in: &'a Shape,
    /// Whether the engine is OpenTofu.
    pub opentofu: bool,
    /// The ids for `import_from`, by the labels of their resources.
    pub import_ids: &'a BTreeMap<Vec<String>, String>,
}

/// The translation of one item.
#[derive(Default)]
pub struct Statement {
    pub comments: Vec<String>,
    /// Whole statements that come first.
    pub before: Vec<Code>,
    /// The expression whose value the item's variable gets, if anything uses that.
    pub code: Option<Code>,
    /// The statement to write instead of `before` and `code` if nothing uses the value.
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
    /// Whether it comes from an element that was given a secret, which a provider may have copied.
    may_hold_copy: bool,
    rows: Option<records::Rows<'a>>,
}

/// What a reference can start with to mean something in scope.
#[derive(PartialEq)]
enum BoundName {
    Word(String),
    /// The address of the block around it, or of the data source of a check.
    Item(Address),
}

impl From<&str> for BoundName {
    fn from(word: &str) -> Self {
        Self::Word(word.into())
    }
}

/// A name that a loop or a block binds.
struct Bound<'a> {
    /// Absent if the configuration cannot refer to it.
    name: Option<BoundName>,
    /// What the name stands for by itself; `each`, `count` and an iterator have only members.
    whole: Option<Value<'a>>,
    members: Vec<(&'static str, Value<'a>)>,
    is_used: bool,
}

struct Translator<'a> {
    input: Input<'a>,
    outline: Outline,
    out: Translation,
    defined: Vec<Option<Defined<'a>>>,
    /// The item that is being translated.
    item: usize,
    /// Innermost last.
    scope: Vec<Bound<'a>>,
    views: Views<'a>,
    /// Whether the item has read anything in which synthesis might find a secret.
    has_read_secret: bool,
    /// Whether it has read anything that [may hold a copy](Defined::may_hold_copy) of one.
    has_read_copy: bool,
    /// Whether this must be plain data, as a default must.
    in_constant: bool,
    /// Whether this is a part of an expression that Terraform may never evaluate, such as a branch.
    in_branch: bool,
    /// Whether this is the content of a `dynamic` block, which Terraform checks only for the items
    /// that there are.
    in_dynamic: bool,
}

/// Translates every item, and claims in `outline` the names that this takes.
pub fn translate(input: Input<'_>, outline: &mut Outline) -> Checked<Translation> {
    let mut translator = run(input, outline.clone(), Views::default())?;
    if let Some(views) = std::mem::take(&mut translator.views).learned() {
        translator = run(input, outline.clone(), views)?;
    }
    *outline = translator.outline;
    Ok(translator.out)
}

fn run<'a>(input: Input<'a>, outline: Outline, views: Views<'a>) -> Checked<Translator<'a>> {
    let items = input.module.items();
    let order = Vec::from_iter(outline.parts.iter().flat_map(|part| part.items.clone()));
    let statements = items.iter().map(|_| Statement::default()).collect();
    let mut translator = Translator {
        input,
        outline,
        out: Translation {
            statements,
            comments: input.module.comments.clone(),
            ..Translation::default()
        },
        defined: vec![None; items.len()],
        item: 0,
        scope: Vec::new(),
        views,
        has_read_secret: false,
        has_read_copy: false,
        in_constant: false,
        in_branch: false,
        in_dynamic: false,
    };
    order.into_iter().try_for_each(|item| translator.item(item))?;
    Ok(translator)
}

impl<'a> Translator<'a> {
    fn item(&mut self, index: usize) -> Checked<()> {
        (self.item, self.has_read_secret, self.has_read_copy) = (index, false, false);
        let item = &self.input.module.items()[index];
        match item.kind {
            ItemKind::Terraform => self.settings(item),
            ItemKind::Variable => self.variable(item),
            ItemKind::Local => match self.input.loops.data(item) {
                Some(data) => self.loop_data(item, data.is_set),
                None => self.local(item),
            },
            ItemKind::Output => self.output(item),
            ItemKind::Provider => self.provider(item),
            ItemKind::Moved => self.moved(item),
            ItemKind::Import => self.import(item),
            ItemKind::Removed => self.removed(item),
            ItemKind::Check => self.check(item),
            ItemKind::Resource
            | ItemKind::Data
            | ItemKind::Ephemeral
            | ItemKind::Action
            | ItemKind::Module => self.element(item),
        }?;
        self.statement().comments = self.out.comments.take(item.at);
        Ok(())
    }

    fn statement(&mut self) -> &mut Statement {
        &mut self.out.statements[self.item]
    }

    /// Ends the item with a call that has no value.
    fn emit_call(&mut self, call: Code) {
        self.statement().code = Some(call);
    }

    /// Ends the item with the value that its variable holds.
    fn define(&mut self, code: Code, ty: Type<'a>) {
        let statement = self.statement();
        (statement.code, statement.type_name) = (Some(code), ty.handle_name());
        let (is_secret, kind) = (self.has_read_secret, self.input.module.items()[self.item].kind);
        let may_hold_copy = self.has_read_copy || is_secret && kind.has_type();
        self.defined[self.item] = Some(Defined { ty, is_secret, may_hold_copy, rows: None });
    }

    fn part(&self) -> usize {
        self.outline.places[self.item].0
    }

    /// The stack, as an argument.
    fn stack(&self) -> Code {
        if self.outline.parts.len() == 1 { "&stack" } else { "stack" }.into()
    }

    fn note(&mut self, at: Location, text: impl Into<String>) {
        self.out.notes.push(at.fault(text));
    }

    /// Lets `fault` pass with a warning if Terraform `may_skip` the code that has it.
    fn tolerate(&mut self, mut fault: Fault, may_skip: bool) -> Checked<()> {
        if !may_skip {
            return Err(fault);
        }
        fault.problem.fix = "mend or delete it; a plan fails once Terraform evaluates it".into();
        self.out.notes.push(fault);
        Ok(())
    }

    /// Takes the comments at `at`, unless that starts on the same line as the code `around` it,
    /// which takes them itself.
    fn comments(&mut self, at: Location, around: Location) -> Vec<String> {
        if (at.file, at.line) == (around.file, around.line) {
            Vec::new()
        } else {
            self.out.comments.take(at)
        }
    }

    /// Runs `inside` with the first of `candidates` that shadows no other Rust name.
    fn with_name<R>(
        &mut self,
        candidates: &[&str],
        inside: impl FnOnce(&mut Self, &str) -> Checked<R>,
    ) -> Checked<R> {
        let part = self.part();
        let name = self.outline.parts[part].names.value(candidates);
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
        (name, rust_name): (Option<BoundName>, &str),
        ty: Type<'a>,
        inside: impl FnOnce(&mut Self, &str) -> Checked<R>,
    ) -> Checked<(R, String)> {
        self.with_name(&[rust_name, &format!("{rust_name}_item")], |this, parameter| {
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
    fn whole(name: Option<BoundName>, value: Value<'a>) -> Self {
        Self { name, whole: Some(value), members: Vec::new(), is_used: false }
    }

    /// The item, if this is a loop's.
    fn item_mut(&mut self) -> Option<&mut Value<'a>> {
        let member = self.members.iter_mut().find(|(name, _)| *name == "value");
        self.whole.as_mut().or(member.map(|(_, value)| value))
    }

    fn members(name: &str, members: Vec<(&'static str, Value<'a>)>) -> Self {
        Self { name: Some(name.into()), whole: None, members, is_used: false }
    }
}

/// `value` as the result of a closure that owns `parameters`. If it is one of them, it is moved, or
/// cloned if the closure needs it again.
fn returned(value: &Value<'_>, parameters: &[&str], is_needed_after: bool) -> Code {
    match &value.form {
        Form::Named(name) if parameters.contains(&name.as_str()) && is_needed_after => {
            value.code.method("clone", [])
        }
        Form::Named(name) if parameters.contains(&name.as_str()) => value.code.clone(),
        _ => value.argument(),
    }
}
