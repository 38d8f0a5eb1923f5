//! Constant objects of one shape as Rust structs, and Rust loops over them.

use cdk_hcl::constant::{integer, is_literal};
use cdk_hcl::syntax::{Expr, Kind, Step};
use cdk_hcl::{Checked, Item, ItemKind, Location};

use super::elements::Bindings;
use super::types::{Member, Type};
use super::value::{Form, Value};
use super::variables::Field;
use super::{Bound, Defined, Translator};
use crate::code::{Code, row};
use crate::names::singular;

/// Constants of one Rust type.
struct Column<'a> {
    ty: Type<'a>,
    spelling: String,
    cells: Vec<Code>,
}

/// What a Rust loop finds in its data.
#[derive(Clone)]
pub(super) struct Rows<'a> {
    item: Type<'a>,
    key: Key,
}

/// Where an item's key is.
#[derive(Clone)]
enum Key {
    /// It is the item.
    Itself,
    Field(String),
    /// Before the item, in a pair.
    Beside,
}

fn field<'e>(object: &'e Expr, name: &str) -> Option<&'e Expr> {
    object
        .entries()
        .ok()?
        .iter()
        .find(|(key, _)| key.as_text() == Some(name))
        .map(|(_, value)| value)
}

/// The attributes that all of `rows` have, if they are constant objects that have no others.
fn shared_attributes<'e>(rows: &[&'e Expr]) -> Option<Vec<&'e str>> {
    let names: Vec<&str> = rows
        .first()?
        .entries()
        .ok()?
        .iter()
        .map(|(key, _)| key.as_text())
        .collect::<Option<_>>()?;
    let is_alike = |row: &&Expr| {
        let has_all = names.iter().all(|name| field(row, name).is_some());
        is_literal(row)
            && has_all
            && row.entries().is_ok_and(|entries| entries.len() == names.len())
    };
    let is_name = |name: &&str| name.is_ascii() && cdk_hcl::syntax::is_identifier(name);
    ((1..=MAX_FIELDS).contains(&names.len())
        && names.iter().all(is_name)
        && rows.iter().all(is_alike))
    .then_some(names)
}

/// An object with more attributes than this is a map.
const MAX_FIELDS: usize = 64;

impl<'a> Translator<'a> {
    /// A list or a map of constant objects of one shape, with a struct for them.
    pub(super) fn table(&mut self, name: &str, value: &Expr) -> Checked<Option<Value<'a>>> {
        let (keys, rows): (Vec<_>, Vec<_>) = match &value.kind {
            Kind::Tuple(items) => items.iter().map(|item| (None, item)).unzip(),
            Kind::Object(entries) if entries.len() > 1 && is_literal(value) => {
                entries.iter().map(|(key, item)| (key.as_text(), item)).unzip()
            }
            _ => return Ok(None),
        };
        let Some(Column { ty, cells, .. }) = self.records(name, &rows)? else { return Ok(None) };
        let entries = keys.iter().zip(cells).zip(&rows).map(|((key, cell), row)| {
            let entry = key.map_or(cell.clone(), |key| row![Code::string(key), " => ", cell]);
            entry.with_comments(self.comments(row.at, value.at))
        });
        Ok(Some(match value.kind {
            Kind::Tuple(_) => Value::new(Code::list("[", entries, "]"), ty.list(), Form::Plain),
            _ => Value::call(Code::list("map! { ", entries, " }"), ty.map()),
        }))
    }

    /// `rows` as values of a new struct, which is named after the singular of `name`.
    fn records(&mut self, name: &str, rows: &[&Expr]) -> Checked<Option<Column<'a>>> {
        let Some(attributes) = shared_attributes(rows) else { return Ok(None) };
        let (mut fields, mut columns) = (Vec::new(), Vec::new());
        for attribute in attributes {
            let values = Vec::from_iter(rows.iter().filter_map(|row| field(row, attribute)));
            let Column { ty, spelling, cells } = self.column(&values)?;
            fields.push(Field::new(attribute, spelling, ty));
            columns
                .push(Vec::from_iter(cells.into_iter().zip(values.iter().map(|value| value.at))));
        }
        let path = self.outline.types.type_name(&[&singular(name)]);
        let ty = self.declare(path.clone(), fields);
        let record = |(index, row): (usize, &&Expr)| {
            let cell = |(member, column): (&Member<'a>, &Vec<(Code, Location)>)| {
                let (code, at) = &column[index];
                row![format!("{}: ", member.getter), code.clone()]
                    .with_comments(self.comments(*at, row.at))
            };
            Code::list(format!("{path} {{ "), ty.fields().iter().zip(&columns).map(cell), " }")
        };
        let cells = rows.iter().enumerate().map(record).collect();
        Ok(Some(Column { ty, spelling: path, cells }))
    }

    fn column(&mut self, values: &[&Expr]) -> Checked<Column<'a>> {
        let cells = values.iter().map(|value| self.expr(value)).collect::<Checked<Vec<_>>>()?;
        let all = |test: &dyn Fn(&Expr, &Value<'a>) -> bool| {
            values.iter().zip(&cells).all(|(value, cell)| test(value, cell))
        };
        let are_plain = |ty: Type<'a>| all(&|_, cell| cell.ty == ty && cell.is_plain());
        let is_empty = |value: &Expr| value.items().is_ok_and(<[Expr]>::is_empty);
        let (ty, spelling, cell): (_, _, fn(&Value<'a>) -> Code) = if are_plain(Type::String) {
            (Type::String, "&'static str", Value::argument)
        } else if are_plain(Type::Bool) {
            (Type::Bool, "bool", Value::argument)
        } else if all(&|value, _| integer(value).is_some()) {
            (Type::Number, "i64", Value::argument)
        } else if all(&|value, cell| {
            is_empty(value) || cell.ty == Type::String.list() && cell.is_plain()
        }) {
            (Type::String.list(), "&'static [&'static str]", |cell| row!["&", cell.content()])
        } else {
            (Type::Dynamic, "Expr<Dynamic>", |cell| cell.clone().cast_to(&Type::Dynamic).code)
        };
        Ok(Column { ty, spelling: spelling.into(), cells: cells.iter().map(cell).collect() })
    }

    /// The array that one or more Rust loops run over.
    pub(super) fn loop_data(&mut self, item: &Item, is_set: bool) -> Checked<()> {
        let data = item.required("value")?;
        let (keys, rows): (Vec<_>, Vec<_>) =
            data.entries()?.iter().map(|(key, row)| (key.as_text(), row)).unzip();
        let name = self.outline.places[self.item].1.clone();
        let Column { ty, mut spelling, mut cells } = match self.records(&name, &rows)? {
            Some(records) => records,
            None if is_set => {
                let cells = keys.iter().flatten().map(|key| Code::string(key)).collect();
                Column { ty: Type::String, spelling: "&'static str".into(), cells }
            }
            None => self.column(&rows)?,
        };
        let holds_keys = |member: &&Member<'a>| {
            let is_key = |(key, row): (&Option<&str>, &&Expr)| {
                field(row, &member.name).and_then(Expr::as_text) == *key
            };
            member.ty == Type::String && keys.iter().zip(&rows).all(is_key)
        };
        let key = match ty.fields().iter().find(holds_keys) {
            _ if is_set => Key::Itself,
            Some(member) => Key::Field(member.getter.clone()),
            None => {
                spelling = format!("(&'static str, {spelling})");
                let pair = |(key, cell)| Code::list("(", [Code::string(key), cell], ")");
                cells = keys.iter().copied().flatten().zip(cells).map(pair).collect();
                Key::Beside
            }
        };
        // A number that nothing constrains would be an `i32`, and an empty list of no type.
        let needs_type = ty == Type::Number || ty == Type::String.list();
        let cells = Vec::from_iter(
            cells
                .into_iter()
                .zip(&rows)
                .map(|(cell, row)| cell.with_comments(self.comments(row.at, item.at))),
        );
        let start = if needs_type { format!("Vec::<{spelling}>::from([") } else { "vec![".into() };
        let statement = self.statement();
        statement.code = Some(Code::list(start, cells, if needs_type { "])" } else { "]" }));
        statement.type_name = format!("Vec<{spelling}>");
        let rows = Some(Rows { item: ty, key });
        self.defined[self.item] =
            Some(Defined { ty: Type::Dynamic, is_secret: false, may_hold_copy: false, rows });
        Ok(())
    }

    /// One element for each item of `data`, each of which takes over one instance of the
    /// `for_each`.
    pub(super) fn native_loop(
        &mut self,
        item: &Item,
        data: usize,
        bindings: &Bindings<'a>,
    ) -> Checked<()> {
        let (array, defined) = self.read(data);
        let Some(Rows { item: ty, key }) = defined.and_then(|defined| defined.rows) else {
            return item.at.refuse("this `for_each` refers to its own block");
        };
        let one = singular(&self.outline.places[data].1);
        let (pattern, key, element) = self.with_name(&[&one, "item"], |this, one| {
            this.with_name(&["key", "item_key"], |this, beside| {
                let (pattern, key) = match &key {
                    Key::Itself => (one.into(), one.into()),
                    Key::Field(getter) => (one.into(), format!("{one}.{getter}")),
                    Key::Beside if reads_each_value(item) => {
                        (format!("({beside}, {one})"), beside.into())
                    }
                    Key::Beside => (format!("({beside}, _)"), beside.into()),
                };
                let form = if matches!(ty, Type::Object(_)) { Form::Record } else { Form::Plain };
                let element = this.loop_element(item, bindings, &key, Value::new(one, ty, form))?;
                Ok((pattern, Code::from(key), element))
            })
        })?;

        let (own, head) = (
            self.outline.places[self.item].1.clone(),
            row![format!("for {pattern} in "), array.argument(), " "],
        );
        let collected =
            Code::from(&*own).method("push", [Code::list("(", [key, element.clone()], ")")]);
        self.define(
            Code::call("Expr::from_entries", [own.clone().into()]),
            bindings.handle.clone().map(),
        );
        let statement = self.statement();
        statement.before = vec![
            format!("let mut {own} = Vec::new();").into(),
            Code::block(head.clone(), vec![row![collected, ";"]]),
        ];
        statement.if_unused = Some(Code::block(head, vec![row![element, ";"]]));
        Ok(())
    }

    /// The element that one turn of a Rust loop adds. `key` is the Rust code for `each.key`.
    fn loop_element(
        &mut self,
        item: &Item,
        bindings: &Bindings<'a>,
        key: &str,
        value: Value<'a>,
    ) -> Checked<Code> {
        let members = vec![("key", Value::new(key, Type::String, Form::Plain)), ("value", value)];
        let configure = |this: &mut Self| this.configure(bindings.builder.clone(), item, bindings);
        let (mut builder, _) = self.binding(Bound::members("each", members), configure)?;
        // `format!` captures a variable by its name, but not a field.
        let (captured, passed) = if key.contains('.') { ("", Some(key)) } else { (key, None) };
        let format = |pattern: String| {
            Code::call(
                "format!",
                [Code::string(&pattern)].into_iter().chain(passed.map(Into::into)),
            )
        };
        if matches!(item.kind, ItemKind::Resource | ItemKind::Module) {
            builder = builder.method("moved_from", [format(format!("{item}[{{{captured}:?}}]"))]);
        }
        let id = format(format!("{}-{{{captured}}}", item.name()));
        Ok(builder.method("add_to", [self.stack(), id]))
    }
}

/// Whether `item` reads more of `each` than its key.
fn reads_each_value(item: &Item) -> bool {
    let mut found = false;
    item.walk(&mut |expr| {
        if let Kind::Reference(root, steps) = &expr.kind {
            found |= root == "each" && steps.first().and_then(Step::name) != Some("key");
        }
    });
    found
}
