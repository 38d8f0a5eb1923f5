//! Input variables, and the structs for their object types.

use cdk_gen::model::LONGEST_TUPLE;
use cdk_hcl::constant::evaluate;
use cdk_hcl::syntax::{Entry, Expr, Kind};
use cdk_hcl::{Checked, Constraint, Item, Module, ObjectAttribute};

use super::lifecycle::append;
use super::types::{Member, Members, Place, Type};
use super::value::Value;
use super::{BoundName, Translator};
use crate::code::{Code, row};
use crate::names::{self, singular};

/// A field of a struct that is yet to be declared.
pub(super) struct Field<'a> {
    pub name: String,
    pub ty: Type<'a>,
    /// Its type as the struct spells it.
    pub spelling: String,
    /// Its value when it is left out, as plain data and as code.
    pub default: Option<(Expr, Code)>,
    pub comments: Vec<String>,
}

impl<'a> Field<'a> {
    pub fn new(name: &str, spelling: String, ty: Type<'a>) -> Self {
        Self { name: name.into(), ty, spelling, default: None, comments: Vec::new() }
    }
}

impl<'a> Translator<'a> {
    pub(super) fn variable(&mut self, item: &Item) -> Checked<()> {
        let flags = ["sensitive", "nullable", "ephemeral"];
        item.only(
            &[&["type", "default", "description", "deprecated", "const"], &flags[..]].concat(),
            &["validation"],
        )?;
        let name = &item.labels[0];
        let declared = item
            .attribute("type")
            .map(|constraint| self.declared_type(&Constraint::parse(constraint)?, name, ""))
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
                    let (parts, value) = self.parameter(
                        (item.address().map(BoundName::Item), "value"),
                        ty.clone(),
                        |this, value| this.condition(rule, Some(value)),
                    )?;
                    ("validation", vec![Code::closure(value, Code::list("(", parts, ")"))])
                }
            };
            builder = append(builder, self.comments(entry.at(), item.at), vec![call]);
            is_bare = false;
        }
        self.has_read_secret =
            item.attribute("sensitive").map_or(Ok(false), Expr::constant_bool)?;
        let code = match is_bare {
            true => Code::from("stack")
                .method(&format!("variable::<{}>", ty.name()), [Code::string(name)]),
            false => builder.method("add_to", [self.stack(), Code::string(name)]),
        };
        let Value { code, ty, .. } = self.with_guessed_type(name, Value::call(code, ty));
        self.define(code, ty);
        Ok(())
    }

    /// A value for a place that Terraform does not evaluate in JSON.
    pub(super) fn constant(&mut self, expr: &Expr, ty: &Type<'a>) -> Checked<Code> {
        let data = plain_data(expr)?;
        if let Some(literal) = self.struct_literals(&data, ty) {
            return Ok(literal);
        }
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
    pub(super) fn declared_type(
        &mut self,
        constraint: &Constraint<'_>,
        name: &str,
        owner: &str,
    ) -> Checked<Type<'a>> {
        let mut item = |item| self.declared_type(item, &singular(name), owner);
        Ok(match constraint {
            Constraint::String => Type::String,
            Constraint::Number => Type::Number,
            Constraint::Bool => Type::Bool,
            Constraint::Any => Type::Dynamic,
            Constraint::List(inner) => item(inner)?.list(),
            Constraint::Set(inner) => item(inner)?.set(),
            Constraint::Map(inner) => item(inner)?.map(),
            Constraint::Tuple(items, _) if (1..=LONGEST_TUPLE).contains(&items.len()) => {
                Type::Tuple(items.iter().map(item).collect::<Checked<_>>()?)
            }
            Constraint::Tuple(_, at) => {
                let cause =
                    format!("a tuple type must have 1 to {LONGEST_TUPLE} items to be converted");
                return at.refuse(cause);
            }
            Constraint::Object(attributes, at) => {
                let path = self.outline.types.type_name(&[name, &format!("{owner}_{name}")]);
                let fields = attributes.iter().map(|attribute| self.field(attribute, &path, *at));
                let fields = fields.collect::<Checked<_>>()?;
                self.declare(path, fields)
            }
        })
    }

    /// The field for `attribute` in the struct `owner`, whose type is written at `around`.
    fn field(
        &mut self,
        attribute: &ObjectAttribute<'_>,
        owner: &str,
        around: cdk_hcl::Location,
    ) -> Checked<Field<'a>> {
        let ty = self.declared_type(&attribute.constraint, attribute.name, owner)?;
        let default = attribute
            .default
            .map(|default| Ok((plain_data(default)?, self.constant(default, &ty)?)));
        let default = default.transpose()?;
        let spelling = ty.spelling(attribute.is_optional && default.is_none());
        let comments = self.comments(attribute.at, around);
        Ok(Field { default, comments, ..Field::new(attribute.name, spelling, ty) })
    }

    /// Adds a struct to the program.
    pub(super) fn declare(&mut self, path: String, fields: Vec<Field<'a>>) -> Type<'a> {
        let getters = names::fields(&Vec::from_iter(fields.iter().map(|field| &*field.name)));
        let (mut lines, mut members) = (Vec::new(), Vec::new());
        for (Field { name, ty, spelling, default, comments }, getter) in
            fields.into_iter().zip(getters)
        {
            let (is_option, (data, default)) = (spelling.starts_with("Option<"), default.unzip());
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
                .with_comments(comments),
            );
            members.push(Member { name, getter, ty, is_option, default: data });
        }
        let declaration = Code::list(format!("pub struct {path} {{ "), lines, " }");
        let derive = match members.iter().all(|member| member.is_option) {
            true => "#[derive(Default, Value)]",
            false => "#[derive(Value)]",
        };
        self.out.structs.push((path.clone(), Code::lines(vec![derive.into(), declaration])));
        Type::object(path, Members::Declared(members))
    }
}

fn plain_data(expr: &Expr) -> Checked<Expr> {
    let cause = "this must be a constant; write out its value";
    evaluate(expr, &Module::default()).ok_or_else(|| expr.at.fault(cause))
}
