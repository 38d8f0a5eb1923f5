//! Calls of Terraform's functions and of those of providers.

use cdk_hcl::syntax::{Call, Expr, Kind};
use cdk_hcl::{Checked, Location};

use super::Translator;
use super::core_api::{METHODS, OTHER_COUNTS, SIGNATURES, rust_name};
use super::expression::with_common_type;
use super::literals::list;
use super::references::suggestion;
use super::types::{Place, Type};
use super::usage::Usage;
use super::value::Value;
use crate::code::Code;

/// Whether a value of the type `ty` is what the word for a kind of collection asks for.
fn is_kind(word: &str, ty: &Type<'_>) -> bool {
    matches!(
        (word, ty),
        ("same", _)
            | ("sequence" | "indexed" | "sized", Type::List(_))
            | ("sequence" | "sized", Type::Set(_))
            | ("mapping" | "sized", Type::Map(_))
            | ("sized", Type::String)
    )
}

/// The type that `word` stands for, where `subject` is that of the collection among the arguments.
fn type_of<'a>(word: &str, subject: &Type<'a>) -> Type<'a> {
    match word.split_once('.') {
        Some(("list", item)) => type_of(item, subject).list(),
        Some(("set", item)) => type_of(item, subject).set(),
        Some((_, item)) => type_of(item, subject).map(),
        None => match word {
            "string" => Type::String,
            "number" => Type::Number,
            "bool" => Type::Bool,
            "same" => subject.clone(),
            "item" => subject.item(),
            "inner" => subject.item().item(),
            "leaf" => subject.leaf(),
            _ => Type::Dynamic,
        },
    }
}

impl<'a> Translator<'a> {
    pub(super) fn call(&mut self, call: &Call, at: Location) -> Checked<Value<'a>> {
        let name = call.name.strip_prefix("core::").unwrap_or(&call.name);
        self.has_read_secret |= name == "sensitive";
        if let Some(value) = self.special_call(name, call, at)? {
            return Ok(value);
        }
        let names = |(names, ..): &'static (&str, &str, &str)| names.split_whitespace();
        let Some((_, parameters, result)) =
            SIGNATURES.iter().find(|row| names(row).any(|known| known == name))
        else {
            return match name.strip_prefix("provider::").and_then(|rest| rest.split_once("::")) {
                Some((provider, function)) => self.provider_call(provider, function, call, at),
                None => {
                    let meant = suggestion(name, SIGNATURES.iter().flat_map(names));
                    let fault = at.fault(format!("Terraform has no function `{name}`{meant}"));
                    self.tolerate(fault, self.in_branch || self.in_dynamic)?;
                    self.untyped_call(name, call, at)
                }
            };
        };
        let mut parameters = Vec::from_iter(parameters.split_whitespace());
        let rest = parameters.pop_if(|last| last.starts_with("..")).map(|last| &last[2..]);
        let count = call.arguments.len();
        let takes_all = rest.map_or(count == parameters.len() && !call.spread, |_| {
            count >= parameters.len() + usize::from(call.spread)
        });
        if !takes_all {
            let is_valid =
                call.spread || OTHER_COUNTS.contains(&(name, count)) || name == "join" && count > 2;
            if !is_valid {
                let cause = format!("`{name}` takes {} arguments, not {count}", parameters.len());
                self.tolerate(at.fault(cause), self.in_branch || self.in_dynamic)?;
            }
            return Ok(self
                .untyped_call(name, call, at)?
                .cast_to(&type_of(result, &Type::Dynamic)));
        }

        let (mut searched, mut usages) = (None, Vec::new());
        if let ("lookup", [map, key, default]) = (name, &call.arguments[..]) {
            let map = self.expr(map)?;
            if let Some(attribute) = self.lookup_of_attribute(&map, key, default)? {
                return Ok(attribute);
            }
            usages = map.usages_under(key.as_text());
            usages.iter().for_each(Usage::note_may_be_missing);
            searched = Some(Value { usages: Vec::new(), ..map });
        }
        let (mut values, mut subject) = (Vec::<Value<'a>>::new(), Type::Dynamic);
        for (word, argument) in parameters.iter().zip(&call.arguments) {
            let value = match *word {
                "path" => self.path_argument(argument)?,
                "dynamic" => self.expr(argument)?.cast_to(&Type::Dynamic),
                "sequence" | "indexed" | "mapping" | "sized" | "same" => {
                    let collection = searched
                        .take()
                        .map_or_else(|| self.expr(argument), Ok)?
                        .or_dynamic(|ty| is_kind(word, ty));
                    subject = collection.ty.clone();
                    collection
                }
                "item" => {
                    // Typed collections and objects would be searched by content, and not as
                    // Terraform does it.
                    let (item, sought) = (subject.item(), self.expr(argument)?);
                    let is_typed = match item.is_primitive() {
                        true => sought.ty.fits(&item, Place::Operand) || sought.ty == Type::Dynamic,
                        false => {
                            item == Type::Dynamic
                                || name == "lookup" && sought.ty.fits(&item, Place::Operand)
                        }
                    };
                    values[0] = values[0].clone().or_dynamic(|_| is_typed);
                    subject = values[0].ty.clone();
                    if name == "lookup" && subject.item() == Type::Dynamic {
                        usages.extend(sought.usages.clone());
                    }
                    sought.fit_to(&subject.item(), Place::Operand)
                }
                _ => self.typed(argument, &type_of(word, &subject), Place::Operand)?,
            };
            values.push(value);
        }
        if let Some(word) = rest {
            let wanted = Some(type_of(word, &subject)).filter(Type::is_primitive);
            let accepts = |item: &Type<'a>| is_kind(word, item) || Some(item) == wanted.as_ref();
            let all = self.remaining(
                &call.arguments[parameters.len()..],
                call.spread,
                at,
                wanted.as_ref(),
                accepts,
            )?;
            subject = all.ty.clone();
            values.push(all.fit_to(&wanted.map_or(Type::Dynamic, Type::list), Place::Operand));
        }

        let (result, arguments) = (type_of(result, &subject), values.iter().map(Value::argument));
        let has_methods = |first: &Value<'a>| !first.is_plain() && first.ty != Type::Unchecked;
        if let Some((_, method)) =
            METHODS.iter().find(|(function, _)| *function == name && has_methods(&values[0]))
        {
            return Ok(Value { usages, ..values[0].method(method, arguments.skip(1), result) });
        }
        Ok(Value::call(Code::call(&format!("fns::{}", rust_name(name)), arguments), result))
    }

    /// The calls that have a better or a different spelling than the table gives.
    fn special_call(
        &mut self,
        name: &str,
        call: &Call,
        at: Location,
    ) -> Checked<Option<Value<'a>>> {
        let numbers = |this: &mut Self| {
            let number =
                |argument| Ok(this.typed(argument, &Type::Number, Place::Operand)?.argument());
            call.arguments.iter().map(number).collect::<Checked<Vec<_>>>()
        };
        Ok(Some(match (name, &call.arguments[..]) {
            ("try", _) if call.spread => {
                return at.refuse("`try` with `...` cannot be converted; write the attempts out");
            }
            _ if call.spread => return Ok(None),
            ("try", [attempt, fallback]) => {
                let (attempt, fallback) =
                    with_common_type(self.expr(attempt)?, self.expr(fallback)?);
                attempt.usages.iter().for_each(Usage::note_may_be_missing);
                attempt
                    .method("or_on_error", [fallback.argument()], attempt.ty.clone())
                    .one_of(&[&attempt, &fallback])
            }
            ("join", [separator, items]) if !matches!(items.kind, Kind::Tuple(_)) => {
                let is_typed = |ty: &Type<'a>| is_kind("sequence", ty) && ty.item().is_primitive();
                let items = self.expr(items)?;
                let items =
                    if is_typed(&items.ty) { items } else { items.cast_to(&Type::String.list()) };
                items.method(
                    "join",
                    [self.typed(separator, &Type::String, Place::Operand)?.argument()],
                    Type::String,
                )
            }
            ("range", [_]) => Value::call(
                Code::call("fns::range", [vec!["0".into()], numbers(self)?].concat()),
                Type::Number.list(),
            ),
            ("range", [_, _, _]) => {
                Value::call(Code::call("fns::range_by", numbers(self)?), Type::Number.list())
            }
            ("convert", [value, constraint]) => {
                let (value, ty) = (
                    self.expr(value)?,
                    self.declared_type(&cdk_hcl::Constraint::parse(constraint)?, "converted", "")?,
                );
                Value::call(
                    Code::call(&format!("fns::convert::<{}>", ty.name()), [value.argument()]),
                    ty,
                )
            }
            ("basename", [path]) => return Ok(self.folder_name(path)),
            ("abspath", _) => {
                self.note_absolute_path(at);
                return Ok(None);
            }
            _ => return Ok(None),
        }))
    }

    /// Arguments as one list, which is typed if they have one type that `accepts`.
    fn remaining(
        &mut self,
        arguments: &[Expr],
        spread: bool,
        at: Location,
        wanted: Option<&Type<'a>>,
        accepts: impl Fn(&Type<'a>) -> bool,
    ) -> Checked<Value<'a>> {
        let Some((last, others)) = arguments.split_last().filter(|_| spread) else {
            return Ok(list(&self.items(arguments, at, wanted)?, accepts));
        };
        let last = self.expr(last)?;
        if others.is_empty() {
            return Ok(last.or_dynamic(|ty| matches!(ty, Type::List(item) if accepts(item))));
        }
        // `concat` takes no set, and a `for` makes a sequence of anything.
        let last =
            last.collection().method("map", [Code::closure("item", "item".into())], Type::Dynamic);
        let both =
            [(list(&self.items(others, at, None)?, |_| false), Vec::new()), (last, Vec::new())];
        let all = Value::call(
            Code::call("fns::concat", [list(&both, |_| false).code]),
            Type::Dynamic.list(),
        );
        Ok(all.cast_to(&Type::Dynamic))
    }

    fn untyped_call(&mut self, name: &str, call: &Call, at: Location) -> Checked<Value<'a>> {
        let arguments = self.remaining(&call.arguments, call.spread, at, None, |_| true)?;
        Ok(Value::call(
            Code::call("fns::call", [Code::string(name), arguments.argument()]),
            Type::Dynamic,
        ))
    }

    fn provider_call(
        &mut self,
        provider: &str,
        name: &str,
        call: &Call,
        at: Location,
    ) -> Checked<Value<'a>> {
        let Some(model) = self.input.bindings.providers.get(provider) else {
            return at.refuse(format!("the provider `{provider}` is not in `required_providers`"));
        };
        let Some(function) = model.functions.iter().find(|function| function.name == name) else {
            let meant = suggestion(name, model.functions.iter().map(|function| &*function.name));
            return at.refuse(format!("the provider `{provider}` has no function `{name}`{meant}"));
        };
        if call.spread || function.parameters.iter().any(|parameter| parameter.variadic) {
            return self.untyped_call(&call.name, call, at);
        }
        if function.parameters.len() != call.arguments.len() {
            return at.refuse(format!(
                "`{name}` takes {} arguments, not {}",
                function.parameters.len(),
                call.arguments.len()
            ));
        }
        self.note_deprecation(&function.docs, name);
        let schema = self.module_of(model, format!("{}::functions", model.crate_ident()));
        let arguments = function.parameters.iter().zip(&call.arguments);
        let arguments = arguments.map(|(parameter, value)| {
            self.argument(value, &schema.convert(parameter.ty.as_input()))
        });
        let code = Code::call(
            &format!("{}::{}", schema.module, function.ident),
            arguments.collect::<Checked<Vec<_>>>()?,
        );
        Ok(Value::call(code, schema.convert(&function.returns)))
    }
}
