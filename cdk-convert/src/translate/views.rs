//! Types for values that the configuration leaves untyped, such as the items of a `list(any)`.
//!
//! A first translation notes the [`Usage`] of each local, variable and loop item. A second one
//! casts each once to the type that its uses suggest, and reads its attributes with getters.

use std::collections::HashMap;

use cdk_hcl::syntax::{Expr, is_identifier};
use cdk_hcl::{Checked, Location};

use super::Translator;
use super::types::{Place, Type};
use super::usage::{Attribute, Guess, Usage};
use super::value::{Form, Value};
use super::variables::Field;
use crate::code::{Code, row};
use crate::names::singular;

/// A struct and its cast are worth their lines if they save at least this many casts.
const LEAST_SAVED_BY_A_STRUCT: usize = 3;

/// A value whose uses are followed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Root {
    Item(usize),
    /// The item of the loop in this file and line, by its name there.
    Loop(usize, usize, String),
}

#[derive(Default)]
pub(super) struct Views<'a> {
    usages: HashMap<Root, Usage<'a>>,
    /// What the translation before this one has found.
    guesses: HashMap<Root, Guess<'a>>,
    /// The structs so far, which equal guesses share.
    declared: Vec<(Guess<'a>, Type<'a>)>,
    /// Those of the loops around the present expression.
    open: Vec<View<'a>>,
}

/// A variable that holds a loop's item as a struct. All but its attributes use the item itself.
struct View<'a> {
    of: Usage<'a>,
    variable: Value<'a>,
    is_used: bool,
}

impl<'a> Views<'a> {
    /// The views for another translation, unless this one has found no use for any.
    pub fn learned(self) -> Option<Self> {
        let worthwhile = |(root, usage): (Root, Usage<'a>)| {
            let (guess, saved) = usage.guess()?;
            let least = match (&guess, &root) {
                (Guess::Object(_), _) => LEAST_SAVED_BY_A_STRUCT,
                (_, Root::Item(_)) => 2,
                (_, Root::Loop(..)) => return None,
            };
            (saved >= least).then_some((root, guess))
        };
        let guesses = HashMap::from_iter(self.usages.into_iter().filter_map(worthwhile));
        (!guesses.is_empty()).then(|| Self { guesses, ..Self::default() })
    }
}

impl<'a> Translator<'a> {
    /// The usage of the local or the variable `item`, whose type is `ty`.
    pub(super) fn usage_of_item(&mut self, item: usize, ty: &Type<'a>) -> Option<Usage<'a>> {
        let is_untyped = *ty == Type::Dynamic || *ty == Type::Dynamic.map();
        is_untyped.then(|| self.views.usages.entry(Root::Item(item)).or_default().clone())
    }

    /// The local or the variable that is being defined, with the type that its uses suggest.
    pub(super) fn with_guessed_type(&mut self, name: &str, value: Value<'a>) -> Value<'a> {
        let is_untyped = self.usage_of_item(self.item, &value.ty).is_some();
        match self.views.guesses.get(&Root::Item(self.item)).cloned().filter(|_| is_untyped) {
            Some(guess) => value.cast_to(&self.declare_guess(&guess, name, "")),
            None => value,
        }
    }

    /// The body of the closure for the innermost loop, which is at `at`. If its item is better read
    /// as a struct, the body starts with a variable for that, which is named after `subject`.
    pub(super) fn viewing_item(
        &mut self,
        at: Location,
        subject: &str,
        body: impl FnOnce(&mut Self) -> Checked<Code>,
    ) -> Checked<Code> {
        let item = self.scope.last_mut().and_then(|bound| bound.item_mut());
        let Some(item) = item.filter(|item| item.ty.has_untyped_attributes()) else {
            return body(self);
        };
        let root = Root::Loop(at.file, at.line, subject.into());
        let usage = self.views.usages.entry(root.clone()).or_default().clone();
        item.usages = vec![usage.clone()];
        let item = Value { usages: Vec::new(), ..item.clone() };
        let Some(guess) = self.views.guesses.get(&root).cloned() else { return body(self) };

        let one = singular(subject);
        let ty = self.declare_guess(&guess, &one, "");
        self.with_name(&[&one, &format!("{one}_item")], |this, name| {
            let variable = Value::named(name, ty.clone());
            this.views.open.push(View { of: usage, variable, is_used: false });
            let body = body(this)?;
            if !this.views.open.pop().is_some_and(|view| view.is_used) {
                return Ok(body);
            }
            Ok(Code::lines(vec![row![format!("let {name} = "), item.cast_to(&ty).code, ";"], body]))
        })
    }

    /// The attribute `name` of `base`, if that is a loop's item and its view has a getter for it.
    pub(super) fn viewed(&mut self, base: &Value<'a>, name: &str) -> Option<Value<'a>> {
        let ([usage], Form::Named(_)) = (&base.usages[..], &base.form) else { return None };
        let index = self.views.open.iter().rposition(|view| view.of.is(usage))?;
        let member = self.member(&self.views.open[index].variable.clone(), name)?;
        self.views.open[index].is_used = true;
        Some(member)
    }

    /// `lookup` of a constant `key` in an object, which keeps the attribute's type.
    pub(super) fn lookup_of_attribute(
        &mut self,
        object: &Value<'a>,
        key: &Expr,
        default: &Expr,
    ) -> Checked<Option<Value<'a>>> {
        let Some(name) = key.as_text().filter(|name| is_identifier(name)) else { return Ok(None) };
        // `lookup` may mark its whole result if any part of the object is a secret.
        let is_object =
            matches!(object.ty, Type::Object(_)) && !object.is_plain() && !object.ty.holds_secret();
        let attribute = match self.viewed(object, name) {
            Some(attribute) => attribute,
            None if is_object => {
                self.member(object, name).unwrap_or_else(|| object.attribute(name))
            }
            None => return Ok(None),
        };
        let default = self.typed(default, &attribute.ty, Place::Operand)?;
        Ok(Some(attribute.method("or_if_missing", [default.argument()], attribute.ty.clone())))
    }

    /// The type for `guess`. Its struct, if it has one, is named after `name` inside `owner`.
    fn declare_guess(&mut self, guess: &Guess<'a>, name: &str, owner: &str) -> Type<'a> {
        let attributes = match guess {
            Guess::Plain(ty) => return ty.clone(),
            Guess::Map(item) => return self.declare_guess(item, &singular(name), owner).map(),
            Guess::Object(attributes) => attributes,
        };
        if let Some((_, ty)) = self.views.declared.iter().find(|(other, _)| other == guess) {
            return ty.clone();
        }
        let other_name =
            if owner.is_empty() { format!("{name}_fields") } else { format!("{owner}_{name}") };
        let path = self.outline.types.type_name(&[name, &other_name]);
        let field = |Attribute { name, guess, may_be_missing }: &Attribute<'a>| {
            let ty = self.declare_guess(guess, name, &path);
            Field::new(name, ty.spelling(*may_be_missing), ty)
        };
        let fields = attributes.iter().map(field).collect();
        let ty = self.declare(path, fields);
        if let Some((_, code)) = self.out.structs.last_mut() {
            let note =
                "The configuration gives this no type. These are the attributes that it reads.";
            *code = code.clone().with_comments(vec![note.into()]);
        }
        self.views.declared.push((guess.clone(), ty.clone()));
        ty
    }
}
