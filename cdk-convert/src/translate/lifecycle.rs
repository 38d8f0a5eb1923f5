//! Meta-arguments: ordering, providers, `lifecycle` and provisioners.

use cdk_hcl::syntax::{Block, Entry, Expr, Kind, Step};
use cdk_hcl::{Checked, Item, ItemKind};
use heck::ToUpperCamelCase;

use super::core_api::{CONNECTION_FLAGS, CONNECTION_NUMBERS, CONNECTION_STRINGS, EVENTS};
use super::types::{Place, Type};
use super::value::Value;
use super::{Bound, BoundName, Translator, returned};
use crate::code::Code;

/// Method calls that are yet to be added to a builder.
type Calls = Vec<(&'static str, Vec<Code>)>;

impl<'a> Translator<'a> {
    pub(super) fn meta_argument(
        &mut self,
        builder: Code,
        entry: &Entry,
        item: &Item,
        handle: &Type<'a>,
    ) -> Checked<Code> {
        let calls: Calls = match (entry, entry.name()) {
            (Entry::Attribute(attribute), "depends_on") => self.depends_on(&attribute.value)?,
            (Entry::Attribute(attribute), "provider") if attribute.value.dotted()?.len() > 1 => {
                vec![("provider", vec![self.configuration(&attribute.value)?])]
            }
            (Entry::Attribute(attribute), "providers") => {
                let pass = |(name, provider): &(Expr, Expr)| {
                    Ok((
                        "pass_provider",
                        vec![
                            Code::string(&name.dotted()?.join(".")),
                            self.configuration(provider)?,
                        ],
                    ))
                };
                attribute.value.entries()?.iter().map(pass).collect::<Checked<_>>()?
            }
            (Entry::Block(lifecycle), "lifecycle") => {
                let mut builder = builder;
                lifecycle
                    .body
                    .iter()
                    .take(1)
                    .for_each(|first| self.out.comments.forward(lifecycle.at, first.at()));
                for rule in &lifecycle.body {
                    let calls = self.lifecycle_rule(rule, item, handle)?;
                    builder = append(builder, self.comments(rule.at(), item.at), calls);
                }
                return Ok(builder);
            }
            (Entry::Block(block), "provisioner") => {
                vec![(
                    "provisioner",
                    vec![self.with_self(item, handle, |this, _| this.provisioner(block, None))?],
                )]
            }
            (Entry::Block(block), "connection") => {
                vec![(
                    "connection",
                    vec![self.with_self(item, handle, |this, _| this.connection(&[block]))?],
                )]
            }
            _ => Vec::new(),
        };
        let comments =
            if calls.is_empty() { Vec::new() } else { self.comments(entry.at(), item.at) };
        Ok(append(builder, comments, calls))
    }

    pub(super) fn depends_on(&mut self, list: &Expr) -> Checked<Calls> {
        list.items()?
            .iter()
            .map(|entry| Ok(("depends_on", vec![self.dependency(entry)?])))
            .collect()
    }

    fn lifecycle_rule(&mut self, rule: &Entry, item: &Item, handle: &Type<'a>) -> Checked<Calls> {
        let flag = |method, value: &Expr| {
            Ok(vec![(method, vec![value.constant_bool()?.to_string().into()])])
        };
        match (rule, rule.name()) {
            (Entry::Block(block), "precondition") => {
                Ok(vec![("precondition", self.condition(block, None)?)])
            }
            (Entry::Block(block), "postcondition") => {
                let check = |this: &mut Self, own: &str| {
                    Ok(Code::list("(", this.condition(block, Some(own))?, ")"))
                };
                Ok(vec![("postcondition", vec![self.with_self(item, handle, check)?])])
            }
            _ if item.kind != ItemKind::Resource => Err(rule.unexpected("lifecycle")),
            (Entry::Attribute(rule), "create_before_destroy") => {
                flag("create_before_destroy", &rule.value)
            }
            (Entry::Attribute(rule), "prevent_destroy") => flag("prevent_destroy", &rule.value),
            (Entry::Attribute(rule), "ignore_changes")
                if rule.value.as_keyword() == Some("all") =>
            {
                Ok(vec![("ignore_all_changes", Vec::new())])
            }
            (Entry::Attribute(rule), "ignore_changes") => rule
                .value
                .items()?
                .iter()
                .map(|path| Ok(("ignore_changes", vec![self.ignored(path, handle)?])))
                .collect(),
            (Entry::Attribute(rule), "replace_triggered_by") => {
                let trigger =
                    |other| Ok(("replace_triggered_by", vec![self.expr(other)?.argument()]));
                rule.value.items()?.iter().map(trigger).collect()
            }
            (Entry::Block(trigger), "action_trigger") => self.action_trigger(trigger),
            _ => Err(rule.unexpected("lifecycle")),
        }
    }

    /// The closure that picks one attribute of `ignore_changes`.
    fn ignored(&mut self, path: &Expr, handle: &Type<'a>) -> Checked<Code> {
        let Kind::Reference(first, mut steps) = path.unquoted()?.kind else {
            return path.at.refuse("expected the name of an argument");
        };
        steps.insert(0, Step::Attribute(first));
        Ok(Code::closure("this", self.follow(Value::named("this", handle.clone()), &steps)?.code))
    }

    fn action_trigger(&mut self, trigger: &Block) -> Checked<Calls> {
        trigger.only(&["events", "actions", "condition"], &[])?;
        let event = |event: &Expr| match event.as_keyword() {
            Some(name) if EVENTS.split(' ').any(|known| known == name) => {
                Ok(Code::from(format!("Event::{}", name.to_upper_camel_case())))
            }
            _ => event.at.refuse("expected an event, such as `after_create`"),
        };
        let events = Code::list(
            "[",
            trigger.required("events")?.items()?.iter().map(event).collect::<Checked<Vec<_>>>()?,
            "]",
        );
        let condition = trigger
            .attribute("condition")
            .map_or(Ok("true".into()), |holds| self.argument(holds, &Type::Bool))?;
        let module = self.input.module;
        let call = |action: &Expr| {
            let kind = module.target(action).map(|target| module.items()[target].kind);
            let value = self.expr(action)?;
            if kind != Some(ItemKind::Action) || !matches!(value.ty, Type::Object(_)) {
                return action.at.refuse("expected one action");
            }
            Ok(("action_trigger", vec![events.clone(), borrowed(&value), condition.clone()]))
        };
        trigger.required("actions")?.items()?.iter().map(call).collect()
    }

    /// The condition and the message of a rule. `parameter` is that of the closure that returns
    /// them, if there is one.
    pub(super) fn condition(
        &mut self,
        rule: &Block,
        parameter: Option<&str>,
    ) -> Checked<Vec<Code>> {
        rule.only(&["condition", "error_message"], &[])?;
        let holds = self.typed(rule.required("condition")?, &Type::Bool, Place::Argument)?;
        let message =
            self.typed(rule.required("error_message")?, &Type::String, Place::Argument)?;
        Ok(vec![
            returned(&holds, parameter.as_slice(), true),
            returned(&message, parameter.as_slice(), false),
        ])
    }

    /// A closure in which `self` is the element `item`, as is its own address if it has one
    /// instance.
    pub(super) fn with_self(
        &mut self,
        item: &Item,
        handle: &Type<'a>,
        inside: impl FnOnce(&mut Self, &str) -> Checked<Code>,
    ) -> Checked<Code> {
        let is_repeated = item.attribute("count").or(item.attribute("for_each")).is_some();
        let own_address = item.address().filter(|_| !is_repeated).map(BoundName::Item);
        let bound = |name| Bound::whole(name, Value::named("this", handle.clone()));
        let ((body, by_address), by_self) = self.binding(bound(Some("self".into())), |this| {
            this.binding(bound(own_address), |this| inside(this, "this"))
        })?;
        Ok(Code::closure(if by_self || by_address { "this" } else { "_" }, body))
    }

    /// `shared` is the `connection` of the block around it, if that has no place for one.
    pub(super) fn provisioner(&mut self, block: &Block, shared: Option<&Block>) -> Checked<Code> {
        block.expect_labels(1)?;
        let strings = Type::String.list();
        let first_of = |names: &[&'static str]| {
            let given = names.iter().find_map(|name| Some((*name, block.attribute(name)?)));
            given.ok_or_else(|| {
                block.at.fault(format!("this provisioner needs `{}`", names.join("` or `")))
            })
        };
        let (owner, (form, value)) = match &*block.labels[0] {
            "local-exec" => ("LocalExec", first_of(&["command"])?),
            "remote-exec" => ("RemoteExec", first_of(&["inline", "script", "scripts"])?),
            "file" => ("FileUpload", first_of(&["source", "content"])?),
            other => return block.at.refuse(format!("Terraform has no provisioner `{other}`")),
        };
        let mut arguments = vec![match (form, &value.kind) {
            ("script" | "source", _) => self.path_argument(value)?.argument(),
            ("scripts", Kind::Tuple(paths)) => {
                let paths = paths.iter().map(|path| Ok(self.path_argument(path)?.code));
                Code::list("list![", paths.collect::<Checked<Vec<_>>>()?, "]")
            }
            ("inline" | "scripts", _) => self.argument(value, &strings)?,
            _ => self.argument(value, &Type::String)?,
        }];
        if owner == "FileUpload" {
            arguments.push(self.argument(block.required("destination")?, &Type::String)?);
        }

        let mut builder = Code::call(&format!("{owner}::{form}"), arguments);
        for entry in &block.body {
            let keyword = block.attribute(entry.name()).and_then(Expr::as_keyword);
            let mut set = |method, ty: &Type<'a>| {
                Checked::Ok((method, vec![self.argument(block.required(method)?, ty)?]))
            };
            let call = match (owner, entry.name(), keyword) {
                (_, name, _) if name == form => continue,
                ("FileUpload", "destination", _)
                | (_, "connection", _)
                | (_, "when", Some("create")) => continue,
                (_, "when", Some("destroy")) => ("when_destroying", Vec::new()),
                (_, "on_failure", Some("continue")) => {
                    ("on_failure", vec!["OnFailure::Continue".into()])
                }
                (_, "on_failure", Some("fail")) => ("on_failure", vec!["OnFailure::Fail".into()]),
                (_, name @ ("when" | "on_failure"), _) => {
                    return entry.at().refuse(format!("`{name}` cannot be this"));
                }
                ("LocalExec", "working_dir", _) => set("working_dir", &Type::String)?,
                ("LocalExec", "interpreter", _) => set("interpreter", &strings)?,
                ("LocalExec", "environment", _) => set("environment", &Type::String.map())?,
                ("LocalExec", "quiet", _) => set("quiet", &Type::Bool)?,
                _ => return Err(entry.unexpected(&block.labels[0])),
            };
            builder = append(builder, self.comments(entry.at(), block.at), vec![call]);
        }
        let layers = Vec::from_iter(shared.into_iter().chain(block.blocks("connection")));
        if !layers.is_empty() {
            builder = builder.method("connection", [self.connection(&layers)?]);
        }
        Ok(builder)
    }

    /// The connection that `layers` give together. A later one overrides.
    fn connection(&mut self, layers: &[&Block]) -> Checked<Code> {
        let setting = |name: &str| layers.iter().rev().find_map(|layer| layer.attribute(name));
        let host = setting("host").map_or_else(|| layers[0].required("host"), Ok)?;
        let mut builder = Code::call("Connection::host", [self.argument(host, &Type::String)?]);
        for entry in
            layers.iter().flat_map(|layer| &layer.body).filter(|entry| entry.name() != "host")
        {
            let kinds = [
                (CONNECTION_STRINGS, Type::String),
                (CONNECTION_NUMBERS, Type::Number),
                (CONNECTION_FLAGS, Type::Bool),
            ];
            let kind = kinds
                .into_iter()
                .find(|(names, _)| names.split_whitespace().any(|name| name == entry.name()));
            let (Entry::Attribute(attribute), Some((_, ty))) = (entry, kind) else {
                return Err(entry.unexpected("connection"));
            };
            if setting(&attribute.name).is_some_and(|value| std::ptr::eq(value, &attribute.value)) {
                let setter = if attribute.name == "type" { "type_" } else { &attribute.name };
                builder = builder.method(setter, [self.argument(&attribute.value, &ty)?]);
            }
        }
        Ok(builder)
    }
}

pub(super) fn append(builder: Code, mut comments: Vec<String>, calls: Calls) -> Code {
    calls.into_iter().fold(builder, |builder, (method, arguments)| {
        builder.commented_method(std::mem::take(&mut comments), method, arguments)
    })
}

/// `value` for a parameter that is a reference.
pub(super) fn borrowed(value: &Value<'_>) -> Code {
    crate::code::row!["&", value.code.clone()]
}
