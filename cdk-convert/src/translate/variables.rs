//! Input variables, and the structs for their object types.

use super::Translator;
use super::lifecycle::append;
use super::types::{Member, Members, Place, Type};
use crate::code::{Code, row};
use crate::config::constants::evaluate;
use crate::config::{Config, address};
use crate::names::{self, singular};
use crate::syntax::{Block, Checked, Entry, Expr, Kind};

/// The longest tuple that `cdk-core` has a type for.
const LONGEST_TUPLE: usize = 8;

/// A field of a struct that is yet to be declared.
pub(super) struct Field<'a> {
    pub name: String,
    pub ty: Type<'a>,
    /// Its type as the struct spells it.
    pub spelling: String,
    pub default: Option<Code>,
    pub comments: Vec<String>,
}

impl<'a> Translator<'a> {
    pub(super) fn variable(&mut self, item: &Block) -> Checked<()> {
        let flags = ["sensitive", "nullable", "ephemeral"];
        item.only(
            &[&["type", "default", "description", "deprecated", "const"], &flags[..]].concat(),
            &["validation"],
        )?;
        let name = &item.labels[0];
        let declared = item
            .attribute("type")
            .map(|constraint| self.constraint(constraint, name, ""))
            .transpose()?;
        let start = declared.as_ref().map_or("Variable::untyped()".into(), |ty| {
            format!("Variable::<{}>::builder()", ty.name())
        });
        let (mut builder, ty) = (Code::from(start), declared.clone().unwrap_or(Type::Dynamic));
        let mut is_bare = declared.is_some();
        for entry in item.body.iter().filter(|entry| entry.name() != "type") {
            let call = match (entry, flags.iter().find(|flag| **flag == entry.name())) {
                (Entry::Attribute(flag), Some(method)) => {
                    (*method, vec![flag.value.constant_bool()?.to_string().into()])
                }
                (Entry::Attribute(attribute), None) => match &*attribute.name {
                    "default" => ("default", vec![self.constant(&attribute.value, &ty)?]),
                    "description" if matches!(attribute.value.kind, Kind::Null) => continue,
                    "description" => ("description", vec![self.constant_text(&attribute.value)?]),
                    other => (
                        "set_argument",
                        vec![Code::string(other), self.constant(&attribute.value, &Type::Dynamic)?],
                    ),
                },
                (Entry::Block(rule), _) => {
                    let (parts, value) =
                        self.parameter((&address(item), "value"), ty.clone(), |this, value| {
                            this.condition(rule, Some(value))
                        })?;
                    ("validation", vec![Code::closure(value, Code::list("(", parts, ")"))])
                }
            };
            builder = append(builder, self.comments(entry.at(), item.at), vec![call]);
            is_bare = false;
        }
        self.read_secret = item.attribute("sensitive").map_or(Ok(false), Expr::constant_bool)?;
        let code = match is_bare {
            true => Code::from("stack")
                .method(&format!("variable::<{}>", ty.name()), [Code::string(name)]),
            false => builder.method("add_to", [self.stack(), Code::string(name)]),
        };
        self.define(code, ty);
        Ok(())
    }

    /// A value for a place that Terraform does not evaluate in JSON.
    pub(super) fn constant(&mut self, expr: &Expr, ty: &Type<'a>) -> Checked<Code> {
        let data = plain_data(expr)?;
        self.in_constant = true;
        let value = self.typed(&data, ty, Place::Argument);
        self.in_constant = false;
        Ok(value?.argument())
    }

    pub(super) fn constant_text(&self, expr: &Expr) -> Checked<Code> {
        Ok(Code::string(plain_data(expr)?.constant_text()?))
    }

    /// The type that a constraint names. Its struct, if it has one, is named after `name` inside
    /// `owner`.
    pub(super) fn constraint(
        &mut self,
        constraint: &Expr,
        name: &str,
        owner: &str,
    ) -> Checked<Type<'a>> {
        let item = |this: &mut Self, item| this.constraint(item, &singular(name), owner);
        Ok(match as_call(constraint) {
            ("string", []) => Type::String,
            ("number", []) => Type::Number,
            ("bool", []) => Type::Bool,
            ("any", []) => Type::Dynamic,
            ("list", []) => Type::Dynamic.list(),
            ("map", []) => Type::Dynamic.map(),
            ("list", [inner]) => item(self, inner)?.list(),
            ("set", [inner]) => item(self, inner)?.set(),
            ("map", [inner]) => item(self, inner)?.map(),
            ("tuple", [items]) => match items.items()? {
                items if (1..=LONGEST_TUPLE).contains(&items.len()) => Type::Tuple(
                    items.iter().map(|inner| item(self, inner)).collect::<Checked<_>>()?,
                ),
                _ => {
                    return items.at.refuse(format!(
                        "a tuple type must have 1 to {LONGEST_TUPLE} items to be converted"
                    ));
                }
            },
            ("object", [attributes]) => {
                let path = self.outline.types.type_name(&[name, &format!("{owner}_{name}")]);
                let field = |(key, constraint): &(Expr, Expr)| {
                    let mut field = self.field(key.constant_text()?, constraint, &path)?;
                    field.comments = self.comments(
                        crate::syntax::At { last_line: constraint.at.last_line, ..key.at },
                        attributes.at,
                    );
                    Ok(field)
                };
                let fields = attributes.entries()?.iter().map(field).collect::<Checked<_>>()?;
                self.declare(path, fields)
            }
            _ => {
                return constraint.at.refuse("expected a type, such as `string` or `list(number)`");
            }
        })
    }

    fn field(&mut self, name: &str, constraint: &Expr, owner: &str) -> Checked<Field<'a>> {
        let (constraint, default, is_optional) = match as_call(constraint) {
            ("optional", [inner] | [inner, Expr { kind: Kind::Null, .. }]) => (inner, None, true),
            ("optional", [inner, default]) => (inner, Some(default), false),
            _ => (constraint, None, false),
        };
        let ty = self.constraint(constraint, name, owner)?;
        let default = default.map(|default| self.constant(default, &ty)).transpose()?;
        let spelling =
            if is_optional { format!("Option<{}>", ty.field_name()) } else { ty.field_name() };
        Ok(Field { name: name.into(), ty, spelling, default, comments: Vec::new() })
    }

    /// Adds a struct to the program.
    pub(super) fn declare(&mut self, path: String, fields: Vec<Field<'a>>) -> Type<'a> {
        let getters = names::fields(&Vec::from_iter(fields.iter().map(|field| &*field.name)));
        let (mut lines, mut members) = (Vec::new(), Vec::new());
        for (Field { name, ty, spelling, default, comments }, getter) in
            fields.into_iter().zip(getters)
        {
            let rename = (name != getter).then(|| row!["rename = ", Code::string(&name)]);
            let options = Vec::from_iter(
                rename.into_iter().chain(default.map(|value| row!["default = ", value])),
            );
            let attribute = (!options.is_empty()).then(|| Code::list("#[value(", options, ")]"));
            lines.push(
                Code::lines(
                    attribute
                        .into_iter()
                        .chain([format!("pub {getter}: {spelling}").into()])
                        .collect(),
                )
                .below(comments),
            );
            members.push(Member { name, getter, ty });
        }
        let declaration = Code::list(format!("pub struct {path} {{ "), lines, " }");
        self.out
            .structs
            .push((path.clone(), Code::lines(vec!["#[derive(Value)]".into(), declaration])));
        Type::object(path, Members::Declared(members))
    }
}

fn plain_data(expr: &Expr) -> Checked<Expr> {
    let cause = "this must be a constant; write out its value";
    evaluate(expr, &Config::default()).ok_or_else(|| expr.at.fault(cause))
}

/// A keyword, or a call and its arguments.
fn as_call(expr: &Expr) -> (&str, &[Expr]) {
    match &expr.kind {
        Kind::Reference(keyword, steps) if steps.is_empty() => (keyword, &[]),
        Kind::Call(call) => (&call.name, &call.arguments),
        _ => ("", &[]),
    }
}
