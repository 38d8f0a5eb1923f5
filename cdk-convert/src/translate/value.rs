//! A translated expression, and the ways to use it that leave its meaning to Terraform unchanged.

use super::types::{Place, Type};
use super::usage::Usage;
use crate::code::{Code, row};

#[derive(Clone)]
pub struct Value<'a> {
    pub code: Code,
    pub ty: Type<'a>,
    pub form: Form,
    /// How `object!` writes it, if it is a literal that has a shorter spelling there.
    pub in_object: Option<Code>,
    /// The untyped values that it may be. They learn what it is cast to.
    pub usages: Vec<Usage<'a>>,
}

/// What kind of Rust expression a value is.
#[derive(Clone, PartialEq)]
pub enum Form {
    /// A variable or a field, which must not be moved.
    Named(String),
    /// A plain Rust value, which has none of the methods of `Expr`.
    Plain,
    /// A plain struct, whose fields can be read.
    Record,
    /// A call, to which methods can be added.
    Call,
    /// An operator, with how tightly it binds.
    Operation(u8),
}

impl<'a> Value<'a> {
    pub fn new(code: impl Into<Code>, ty: Type<'a>, form: Form) -> Self {
        Self { code: code.into(), ty, form, in_object: None, usages: Vec::new() }
    }

    pub fn call(code: Code, ty: Type<'a>) -> Self {
        Self::new(code, ty, Form::Call)
    }

    pub fn named(name: &str, ty: Type<'a>) -> Self {
        Self::new(name, ty, Form::Named(name.into()))
    }

    /// What `object!` makes of `content`.
    pub fn object(content: Code) -> Self {
        Self {
            in_object: Some(content.clone()),
            ..Self::call(Code::call("object!", [content]), Type::Dynamic)
        }
    }

    pub fn is_plain(&self) -> bool {
        matches!(self.form, Form::Plain | Form::Record)
    }

    /// As the argument of a function. A macro takes `code`, and borrows by itself.
    pub fn argument(&self) -> Code {
        match &self.form {
            Form::Named(name) => format!("&{name}").into(),
            _ => self.code.clone(),
        }
    }

    pub fn content(&self) -> Code {
        self.in_object.as_ref().unwrap_or(&self.code).clone()
    }

    /// As code to which a method call can be added.
    pub fn receiver(&self) -> Code {
        match self.form {
            Form::Named(_) | Form::Call => self.code.clone(),
            Form::Plain | Form::Record => Code::call("Expr::new", [self.code.clone()]),
            Form::Operation(_) => row!["(", self.code.clone(), ")"],
        }
    }

    /// Calls a method of `Expr`.
    pub fn method(
        &self,
        name: &str,
        arguments: impl IntoIterator<Item = Code>,
        result: Type<'a>,
    ) -> Self {
        let receiver = match self.ty {
            Type::Object(_) if !self.is_plain() => self.receiver().method("to_expr", []),
            _ => self.receiver(),
        };
        Self::call(receiver.method(name, arguments), result)
    }

    /// An attribute that has no getter.
    pub fn attribute(&self, name: &str) -> Self {
        Self::call(self.receiver().method("attr", [Code::string(name)]), Type::Dynamic)
    }

    /// The usages of its attribute `name`, or of what a computed key finds in it.
    pub fn usages_under(&self, name: Option<&str>) -> Vec<Usage<'a>> {
        let part = |usage: &Usage<'a>| match name {
            Some(name) => cdk_hcl::syntax::is_identifier(name).then(|| usage.attribute(name)),
            None => Some(usage.entries()),
        };
        self.usages.iter().filter(|_| self.ty.has_untyped_attributes()).filter_map(part).collect()
    }

    /// The same, known to be one of `alternatives`.
    pub fn one_of(self, alternatives: &[&Self]) -> Self {
        Self { usages: alternatives.iter().flat_map(|one| one.usages.clone()).collect(), ..self }
    }

    /// With exactly the type `wanted`. A cast is only for the compiler: Terraform never sees it.
    pub fn cast_to(self, wanted: &Type<'a>) -> Self {
        match wanted {
            _ if self.ty == *wanted => self,
            Type::Dynamic if self.in_object.is_some() || self.is_plain() => {
                Self::object(self.content())
            }
            Type::Dynamic => self.method("dynamic", [], Type::Dynamic),
            _ => {
                self.usages.iter().for_each(|usage| usage.note_cast(wanted));
                self.method(&format!("cast::<{}>", wanted.name()), [], wanted.clone())
            }
        }
    }

    /// With a type that `place` takes for `wanted`.
    pub fn fit_to(self, wanted: &Type<'a>, place: Place) -> Self {
        if self.ty.fits(wanted, place) { self } else { self.cast_to(wanted) }
    }

    /// Unchanged if `accepts` takes its type, and otherwise cast to a dynamic value.
    pub fn or_dynamic(self, accepts: impl FnOnce(&Type<'a>) -> bool) -> Self {
        self.usages.iter().for_each(Usage::note_use_as_collection);
        if accepts(&self.ty) { self } else { self.cast_to(&Type::Dynamic) }
    }

    /// As something that Terraform can loop over.
    pub fn collection(self) -> Self {
        self.or_dynamic(|ty| matches!(ty, Type::List(_) | Type::Set(_) | Type::Map(_)))
    }
}
