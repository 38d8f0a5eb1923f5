//! `for` expressions.

use cdk_hcl::Checked;
use cdk_hcl::syntax::{Expr, For, ForResult, Kind, Step};

use super::types::{Place, Type};
use super::value::Value;
use super::{Translator, returned};
use crate::code::Code;

/// What a closure of a loop is given.
#[derive(Clone, Copy, PartialEq)]
enum Given {
    Item,
    /// An `Each`.
    Entry,
}

fn is_name(expr: &Expr, name: Option<&str>) -> bool {
    matches!(&expr.kind, Kind::Reference(root, steps) if steps.is_empty() && Some(&**root) == name)
}

/// What the items of a loop are called: after its variable, unless that is only a letter or two.
fn subject(each: &For) -> &str {
    collection_name(&each.collection)
        .filter(|_| each.value_name.len() < 3)
        .unwrap_or(&each.value_name)
}

/// The last name in `collection`, if it is a reference.
pub(super) fn collection_name(collection: &Expr) -> Option<&str> {
    let Kind::Reference(_, steps) = &collection.kind else { return None };
    steps.iter().rev().find_map(Step::name).filter(|name| *name != "value")
}

impl<'a> Translator<'a> {
    pub(super) fn for_expression(&mut self, each: &For) -> Checked<Value<'a>> {
        let items = match &each.collection.kind {
            Kind::Reference(root, steps) => self.look_up(root, steps, each.collection.at)?,
            _ => self.expr(&each.collection)?,
        };
        self.has_read_secret |= matches!(items.ty, Type::Object(_)) && items.ty.holds_secret();
        let result = self.repeat(each, items.collection())?;
        self.has_read_secret |= result.ty.holds_secret();
        Ok(result)
    }

    fn repeat(&mut self, each: &For, mut items: Value<'a>) -> Checked<Value<'a>> {
        let over = items.ty.clone();
        let key_name = each.key_name.as_deref();
        let uses_key = |expr: &Expr| key_name.is_some_and(|key| expr.mentions(key));
        let (ignores_keys, keeps_items) =
            (!each.inside().any(uses_key), is_name(&each.value, Some(&each.value_name)));
        let is_map = matches!(over, Type::Map(_));

        // A list that is filtered first has other indexes, and a set would be made a set again.
        let mut filter = each.filter.as_ref();
        let filters_first = |keep: &mut &Expr| {
            ignores_keys && matches!(over, Type::List(_)) || is_map && !uses_key(keep)
        };
        if let Some(keep) = filter.take_if(filters_first) {
            let (keep, _) =
                self.loop_closure(each, &over, Given::Item, None, (keep, Some(Type::Bool)))?;
            items = items.method("filter", [keep], over.clone());
        }
        let (is_filtered, still_filters) =
            (each.filter.is_some() && filter.is_none(), filter.is_some());
        match &each.result {
            _ if still_filters => {}
            ForResult::List if is_filtered && keeps_items && !is_map => return Ok(items),
            ForResult::List if ignores_keys => {
                let (closure, item) =
                    self.loop_closure(each, &over, Given::Item, None, (&each.value, None))?;
                return Ok(items.method("map", [closure], item.list()));
            }
            ForResult::Map(key) if is_map && is_name(key, key_name) && !uses_key(&each.value) => {
                if is_filtered && keeps_items {
                    return Ok(items);
                }
                let (closure, item) =
                    self.loop_closure(each, &over, Given::Item, None, (&each.value, None))?;
                return Ok(items.method("map_values", [closure], item.map()));
            }
            ForResult::Map(key) | ForResult::Groups(key) if ignores_keys && keeps_items => {
                let (closure, _) =
                    self.loop_closure(each, &over, Given::Item, None, (key, Some(Type::String)))?;
                return Ok(match each.result {
                    ForResult::Map(_) => items.method("key_by", [closure], over.item().map()),
                    _ => items.method("group_by", [closure], over.item().list().map()),
                });
            }
            ForResult::Text => {
                let (closure, _) = self.loop_closure(
                    each,
                    &over,
                    Given::Entry,
                    None,
                    (&each.value, Some(Type::String)),
                )?;
                return Ok(items.method("text_for", [closure], Type::String));
            }
            _ => {}
        }

        let mut entries = items.receiver().method("entries", []);
        if let Some(keep) = filter {
            entries = entries.method(
                "filter",
                [self.loop_closure(each, &over, Given::Entry, None, (keep, Some(Type::Bool)))?.0],
            );
        }
        let (method, key, collect): (_, _, fn(Type<'a>) -> Type<'a>) = match &each.result {
            ForResult::Map(key) => ("to_map", Some(key), Type::map),
            ForResult::Groups(key) => ("to_groups", Some(key), |item| item.list().map()),
            ForResult::List | ForResult::Text => ("to_list", None, Type::list),
        };
        let (closure, item) =
            self.loop_closure(each, &over, Given::Entry, key, (&each.value, None))?;
        Ok(Value::call(entries.method(method, [closure]), collect(item)))
    }

    /// A closure that returns `result`, after `key` if there is one, and the type of that result.
    fn loop_closure(
        &mut self,
        each: &For,
        over: &Type<'a>,
        given: Given,
        key: Option<&Expr>,
        (result, wanted): (&Expr, Option<Type<'a>>),
    ) -> Checked<(Code, Type<'a>)> {
        let key_name = each.key_name.as_deref();
        let (((body, ty), item), index) = self.parameter(
            (key_name.map(Into::into), key_name.unwrap_or("unused_key")),
            over.key(),
            |this, index| {
                this.parameter(
                    (Some(each.value_name.as_str().into()), &each.value_name),
                    over.item(),
                    |this, item| {
                        let (own, mut ty) = ([index, item], Type::Dynamic);
                        let body = this.viewing_item(result.at, subject(each), |this| {
                            let first = key
                                .map(|key| this.typed(key, &Type::String, Place::Argument))
                                .transpose()?;
                            let wanted = wanted.as_ref().unwrap_or(&Type::Dynamic);
                            let value = this.typed(result, wanted, Place::Argument)?;
                            let last = returned(&value, &own, false);
                            ty = value.ty;
                            let Some((first, key)) = first.zip(key) else { return Ok(last) };
                            let is_shared = key_name
                                .into_iter()
                                .chain([&*each.value_name])
                                .any(|name| key.mentions(name) && result.mentions(name));
                            Ok(Code::list("(", [returned(&first, &own, is_shared), last], ")"))
                        })?;
                        Ok((body, ty))
                    },
                )
            },
        )?;
        let field = |field: &str, name: &str| {
            if field == name { field.into() } else { format!("{field}: {name}") }
        };
        let parameter = match (&*index, &*item) {
            _ if given == Given::Item => item,
            ("_", "_") => item,
            ("_", _) => format!("Each {{ {}, .. }}", field("value", &item)),
            (_, "_") => format!("Each {{ {}, .. }}", field("key", &index)),
            _ => format!("Each {{ {}, {} }}", field("key", &index), field("value", &item)),
        };
        Ok((Code::closure(parameter, body), ty))
    }
}
