//! Locals, outputs, checks, and the blocks that change the state.

use cdk_hcl::syntax::{Entry, Expr, Kind, Step};
use cdk_hcl::{Address, Checked, Item, ItemKind};

use super::lifecycle::{append, borrowed};
use super::types::{Members, Type};
use super::value::Value;
use super::{Bound, BoundName, Translator};
use crate::code::{Code, row};
use crate::names::is_kept_as_id;

const UNTYPED_RESOURCE: &str = "cdk_core::untyped::Resource";

impl<'a> Translator<'a> {
    /// The construct id of a local, which is also its name to Terraform.
    pub(super) fn local_id(&self, item: usize) -> String {
        let name = &self.input.module.items()[item].labels[0];
        if is_kept_as_id(name) {
            name.clone()
        } else {
            format!("{}-{item}", self.outline.places[item].1)
        }
    }

    pub(super) fn local(&mut self, item: &Item) -> Checked<()> {
        let value = item.required("value")?;
        let value = match self.table(&item.labels[0], value)? {
            Some(table) => table,
            None => self.expr(value)?,
        };
        // Locals that wrap each other would otherwise reach the compiler's limit on the depth of a
        // type.
        let value = value.or_dynamic(|ty| ty.name().matches('<').count() < 16);
        let id = Code::string(&self.local_id(self.item));
        let local =
            Value::call(Code::from("stack").method("local", [id, value.argument()]), value.ty);
        let Value { code, ty, .. } = self.with_guessed_type(&item.labels[0], local);
        self.define(code, ty);
        Ok(())
    }

    pub(super) fn output(&mut self, item: &Item) -> Checked<()> {
        item.only(
            &["value", "description", "sensitive", "depends_on", "ephemeral", "deprecated"],
            &["precondition"],
        )?;
        let (name, value) =
            (Code::string(&item.labels[0]), self.expr(item.required("value")?)?.argument());
        let mut calls = Vec::new();
        // Synthesis would mark an output that might hold a secret, and the plan would change. A
        // copy of a secret is left for it to mark, although Terraform showed it.
        if self.has_read_secret && !self.has_read_copy && item.attribute("sensitive").is_none() {
            calls.push(("sensitive", vec!["false".into()]));
        }
        for entry in &item.body {
            match (entry, entry.name()) {
                (Entry::Block(rule), _) => {
                    calls.push(("precondition", self.condition(rule, None)?))
                }
                (_, "value") => {}
                (Entry::Attribute(list), "depends_on") => {
                    calls.extend(self.depends_on(&list.value)?)
                }
                (Entry::Attribute(text), "description") => {
                    calls.push(("description", vec![self.constant_text(&text.value)?]))
                }
                (Entry::Attribute(flag), "sensitive") => {
                    calls.push(("sensitive", vec![flag.value.constant_bool()?.to_string().into()]));
                }
                _ => calls.push(("set_argument", self.untyped_setter(entry)?.1)),
            }
        }
        self.emit_call(match calls.is_empty() {
            true => Code::from("stack").method("output", [name, value]),
            false => append(Code::call("Output::builder", [value]), Vec::new(), calls)
                .method("add_to", [self.stack(), name]),
        });
        Ok(())
    }

    pub(super) fn check(&mut self, item: &Item) -> Checked<()> {
        item.only(&[], &["data", "assert"])?;
        let check = Code::from("stack").method("check", [Code::string(&item.labels[0])]);
        let assert = |this: &mut Self, check: Code| {
            item.blocks("assert").try_fold(check, |check, rule| {
                let condition = this.condition(rule, None)?;
                Ok(check.commented_method(this.comments(rule.at, item.at), "assert", condition))
            })
        };
        let scoped = item.scoped_data()?;
        let data = match (&scoped[..], item.blocks("assert").next()) {
            (_, None) => return item.at.refuse("a check needs an `assert` block"),
            ([], _) => return assert(self, check).map(|call| self.emit_call(call)),
            ([data], _) => data,
            ([_, second, ..], _) => {
                return second.at.refuse("a check can have only one data source");
            }
        };
        if let Some(repetition) = data.attribute("count").or(data.attribute("for_each")) {
            return repetition.at.refuse("the data source of a check cannot be repeated");
        }
        let bindings = self.bindings(data)?;
        let builder = self.configure(bindings.builder.clone(), data, &bindings)?;
        let source = Code::from("check").method("data", [builder, Code::string(&data.labels[1])]);
        let statements = self.with_name(&[&data.labels[1], "checked"], |this, name| {
            let bound = Bound::whole(
                data.address().map(BoundName::Item),
                Value::named(name, bindings.handle),
            );
            let (assertions, is_used) = this.binding(bound, |this| assert(this, "check".into()))?;
            let start = if is_used { format!("let {name} = ") } else { String::new() };
            Ok([row!["let check = ", check, ";"], row![start, source, ";"], row![assertions, ";"]])
        })?;
        self.statement().before = statements.into();
        Ok(())
    }

    pub(super) fn moved(&mut self, item: &Item) -> Checked<()> {
        item.only(&["from", "to"], &[])?;
        let (from, to) =
            (written_address(item.required("from")?)?, written_address(item.required("to")?)?);
        self.emit_call(Code::from("stack").method("moved", [from, to]));
        Ok(())
    }

    pub(super) fn removed(&mut self, item: &Item) -> Checked<()> {
        item.only(&["from"], &["lifecycle", "provisioner", "connection"])?;
        // The engines differ in what they do when the block does not say.
        let mut destroys = !self.input.opentofu;
        for lifecycle in item.blocks("lifecycle") {
            lifecycle.only(&["destroy"], &[])?;
            destroys = lifecycle.attribute("destroy").map_or(Ok(destroys), Expr::constant_bool)?;
        }
        let mut removal =
            Code::from(if destroys { "Removal::destroy()" } else { "Removal::forget()" });
        let (handle, shared) =
            (Type::object(UNTYPED_RESOURCE, Members::Unknown), item.blocks("connection").next());
        for block in item.blocks("provisioner") {
            removal = removal.method(
                "provisioner",
                [self.with_self(item, &handle, |this, _| this.provisioner(block, shared))?],
            );
        }
        self.emit_call(
            Code::from("stack")
                .method("removed", [written_address(item.required("from")?)?, removal]),
        );
        Ok(())
    }

    pub(super) fn import(&mut self, item: &Item) -> Checked<()> {
        item.only(&["to", "id", "identity", "for_each", "provider"], &[])?;
        let import = match item.attribute("for_each") {
            None => self.one_import(item)?,
            Some(collection) => {
                let over = self.expr(collection)?.collection();
                let (import, each) =
                    self.each_parameter("each", &over.ty, |this| this.one_import(item))?;
                Code::call("Import::for_each", [over.argument(), Code::closure(each, import)])
            }
        };
        self.emit_call(import.method("add_to", [self.stack()]));
        Ok(())
    }

    fn one_import(&mut self, item: &Item) -> Checked<Code> {
        let (module, to) = (self.input.module, item.required("to")?);
        let target = module.target(to).map(|target| &module.items()[target]);
        if let Some(provider) = item.attribute("provider") {
            let own = match target.map(|target| (target, target.attribute("provider"))) {
                Some((_, Some(own))) => Some(Address::of_provider(own)?),
                Some((target, None)) => {
                    Some(Address::new(ItemKind::Provider, [target.provider_name()?]))
                }
                None => None,
            };
            if own != Some(Address::of_provider(provider)?) {
                return provider.at.refuse("an import's `provider` must be that of its resource");
            }
        }
        let start = match (target, written_address(to)) {
            (Some(resource), _) if resource.kind == ItemKind::Resource => {
                let is_whole = match &to.kind {
                    Kind::Reference(root, steps) => {
                        Address::at_start_of(root, steps).is_some_and(|(_, rest)| rest.len() < 2)
                    }
                    _ => false,
                };
                match self.expr(to)? {
                    value if is_whole && matches!(value.ty, Type::Object(_)) => {
                        Code::call("Import::to", [borrowed(&value)])
                    }
                    _ => return to.at.refuse("expected one instance of a resource"),
                }
            }
            (_, Ok(address)) => Code::call("Import::to_address", [address]),
            (_, Err(_)) => {
                let inside_module =
                    self.expr(to)?.cast_to(&Type::object(UNTYPED_RESOURCE, Members::Unknown));
                Code::call("Import::to", [borrowed(&inside_module)])
            }
        };
        Ok(match (item.attribute("id"), item.attribute("identity")) {
            (Some(_), Some(both)) => {
                return both.at.refuse("an import takes `id` or `identity`, but not both");
            }
            (None, Some(identity)) => start.method("identity", [self.expr(identity)?.argument()]),
            _ => start.method("id", [self.argument(item.required("id")?, &Type::String)?]),
        })
    }
}

/// An address whose keys are all written out, as a string literal.
fn written_address(address: &Expr) -> Checked<Code> {
    let fault = || address.at.fault("expected the address of a resource or a module");
    let Kind::Reference(_, steps) = &address.kind else { return Err(fault()) };
    let is_constant = |step: &Step| match step {
        Step::Attribute(_) => true,
        Step::Index(key) => matches!(key.kind, Kind::Number(_) | Kind::Text(_)),
        Step::Splat(_) => false,
    };
    if steps.is_empty() || !steps.iter().all(is_constant) {
        return Err(fault());
    }
    Ok(Code::string(&address.to_string()))
}
