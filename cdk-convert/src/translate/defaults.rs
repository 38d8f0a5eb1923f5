//! The default of an object type, as a value of its struct.

use cdk_hcl::syntax::{Expr, Kind};

use super::Translator;
use super::types::{Member, Type};
use crate::code::{Code, row};

/// A struct with more fields to write than this is shorter as the object that HCL has.
const MOST_FIELDS: usize = 16;

impl<'a> Translator<'a> {
    /// Rust code for the constant `data`, if `ty` is a struct or a collection of them that holds it
    /// exactly.
    pub(super) fn struct_literals(&mut self, data: &Expr, ty: &Type<'a>) -> Option<Code> {
        match (&data.kind, ty) {
            (Kind::Object(_), Type::Object(_)) => self.owned(data, ty),
            (Kind::Tuple(items), Type::List(item) | Type::Set(item)) if !items.is_empty() => {
                let items = items.iter().map(|one| self.struct_literals(one, item));
                Some(Code::list("[", items.collect::<Option<Vec<_>>>()?, "]"))
            }
            (Kind::Object(entries), Type::Map(item)) if !entries.is_empty() => {
                let entry = |(key, value): &(Expr, Expr)| {
                    Some(row![
                        Code::string(key.as_text()?),
                        " => ",
                        self.struct_literals(value, item)?
                    ])
                };
                Some(Code::list(
                    "map! { ",
                    entries.iter().map(entry).collect::<Option<Vec<_>>>()?,
                    " }",
                ))
            }
            _ => None,
        }
    }

    /// `data` as the Rust type that a field of the type `ty` has.
    fn owned(&mut self, data: &Expr, ty: &Type<'a>) -> Option<Code> {
        let text = |text: &str| Code::string(text).method("into", []);
        Some(match (&data.kind, ty) {
            (Kind::Text(value), Type::String) => text(value),
            (Kind::Bool(flag), Type::Bool) => flag.to_string().into(),
            (Kind::Number(digits), Type::Number) => {
                let exact = digits.parse::<f64>().ok().filter(|float| float.to_string() == *digits);
                format!("{:?}", exact?).into()
            }
            (Kind::Tuple(items), Type::List(item)) => {
                let items = items.iter().map(|one| self.owned(one, item));
                Code::list("vec![", items.collect::<Option<Vec<_>>>()?, "]")
            }
            (Kind::Tuple(items), Type::Set(_)) if items.is_empty() => "BTreeSet::new()".into(),
            (Kind::Object(entries), Type::Map(_)) if entries.is_empty() => "BTreeMap::new()".into(),
            (Kind::Object(entries), Type::Map(item)) => {
                let entry = |(key, value): &(Expr, Expr)| {
                    Some(Code::list("(", [text(key.as_text()?), self.owned(value, item)?], ")"))
                };
                let entries = entries.iter().map(entry).collect::<Option<Vec<_>>>()?;
                Code::list("BTreeMap::from([", entries, "])")
            }
            (Kind::Object(entries), Type::Object(object)) => {
                self.struct_literal(&object.path, ty.fields(), entries)?
            }
            _ => return None,
        })
    }

    fn struct_literal(
        &mut self,
        path: &str,
        members: &[Member<'a>],
        entries: &[(Expr, Expr)],
    ) -> Option<Code> {
        let is_known =
            |(key, _): &(Expr, Expr)| members.iter().any(|it| key.as_text() == Some(&it.name));
        let has_default = members.iter().all(|member| member.is_option);
        let mut fields = Vec::new();
        for Member { name, getter, ty, is_option, default } in members {
            let given = entries.iter().find(|(key, _)| key.as_text() == Some(name));
            let given = given.map(|(_, value)| value).filter(|it| !matches!(it.kind, Kind::Null));
            let value = match (given.or(default.as_ref()), is_option) {
                (Some(value), true) => Code::call("Some", [self.owned(value, ty)?]),
                (Some(value), false) => self.owned(value, ty)?,
                (None, true) if has_default => continue,
                (None, true) => "None".into(),
                (None, false) => return None,
            };
            fields.push(row![format!("{getter}: "), value]);
        }
        if !entries.iter().all(is_known) || fields.len() > MOST_FIELDS {
            return None;
        }
        Some(match fields.len() {
            0 => Code::call(&format!("{path}::default"), []),
            count if count == members.len() => Code::list(format!("{path} {{ "), fields, " }"),
            _ => Code::struct_with_rest(path, fields, "..Default::default()"),
        })
    }
}
