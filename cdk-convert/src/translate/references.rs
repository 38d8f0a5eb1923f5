//! References, and the attributes, indexes and splats after them.

use cdk_hcl::syntax::{Expr, Kind, Step};
use cdk_hcl::{Address, Checked, Item, ItemKind, Location};

use super::types::{Members, Place, Type};
use super::value::{Form, Value};
use super::{BoundName, Defined, Translator, returned};
use crate::code::{Code, row};

impl<'a> Translator<'a> {
    pub(super) fn reference(
        &mut self,
        root: &str,
        steps: &[Step],
        at: Location,
    ) -> Checked<Value<'a>> {
        let value = self.look_up(root, steps, at)?;
        self.has_read_secret |= value.ty.holds_secret();
        Ok(value)
    }

    /// A reference whose value is only looked into, so that the secrets in it are not read yet.
    pub(super) fn look_up(
        &mut self,
        root: &str,
        steps: &[Step],
        at: Location,
    ) -> Checked<Value<'a>> {
        match self.start(root, steps, at) {
            Ok((start, rest)) => self.follow(start, rest),
            Err(fault) => {
                // The reference itself cannot stay, because outside a `dynamic` block Terraform
                // refuses it unevaluated. This call fails with the cause if it is ever evaluated.
                let call = Code::call("fns::tobool", [Code::string(&fault.problem.cause)]);
                self.tolerate(fault, self.in_dynamic)?;
                Ok(Value::call(call, Type::Bool).cast_to(&Type::Dynamic))
            }
        }
    }

    /// What a reference starts from, and the steps after that.
    fn start<'s>(
        &mut self,
        root: &str,
        steps: &'s [Step],
        at: Location,
    ) -> Checked<(Value<'a>, &'s [Step])> {
        let first = steps.first().and_then(Step::name);
        let word = Some(root.into());
        if let Some(bound) = self.scope.iter_mut().rev().find(|bound| bound.name == word) {
            bound.is_used = true;
            let member = bound.members.iter().find(|(name, _)| Some(*name) == first);
            return match (&bound.whole, member, first) {
                (Some(whole), ..) => Ok((whole.clone(), steps)),
                (_, Some((_, member)), _) => Ok((member.clone(), &steps[1..])),
                (.., Some(name)) => at.refuse(format!("`{root}` has no `{name}`")),
                (.., None) => {
                    let entry = |(name, value): &(&str, Value<'a>)| {
                        row![Code::string(name), ": ", value.content()]
                    };
                    Ok((
                        Value::object(Code::list("{ ", bound.members.iter().map(entry), " }")),
                        steps,
                    ))
                }
            };
        }
        let symbol =
            |function: &str| Ok((Value::call(Code::call(function, []), Type::String), &steps[1..]));
        match (root, first) {
            ("path", Some(name @ ("module" | "root"))) => return symbol(&format!("path::{name}")),
            ("path", Some("cwd")) => {
                self.note_absolute_path(at);
                return symbol("path::cwd");
            }
            ("terraform" | "tofu", Some("workspace")) => return symbol("workspace"),
            ("terraform", Some("applying")) => {
                return Ok((self.raw("terraform.applying", &Type::Bool), &steps[1..]));
            }
            ("each" | "count" | "self", _) => {
                return at.refuse(format!("`{root}` has no meaning here"));
            }
            _ => {}
        }
        let Some((address, rest)) = Address::at_start_of(root, steps) else {
            return at.refuse(format!("`{root}` is not a loop's variable or a complete reference"));
        };
        // A block can name itself in a validation or a provisioner, and a check its own data
        // source.
        let name = Some(BoundName::Item(address.clone()));
        if let Some(bound) = self.scope.iter_mut().rev().find(|bound| bound.name == name)
            && let Some(value) = &bound.whole
        {
            bound.is_used = true;
            return Ok((value.clone(), rest));
        }
        let item = self.declared(&address, at)?;
        Ok((
            if self.defined[item].is_some() {
                self.read(item).0
            } else {
                self.forward_reference(item, at)?
            },
            rest,
        ))
    }

    fn declared(&self, address: &Address, at: Location) -> Checked<usize> {
        let module = self.input.module;
        module.find(address).ok_or_else(|| {
            let known = Vec::from_iter(module.items().iter().map(Item::to_string));
            at.fault(format!(
                "`{address}` is not declared{}",
                suggestion(&address.to_string(), known.iter().map(String::as_str))
            ))
        })
    }

    /// The variable of an item that is translated already.
    pub(super) fn read(&mut self, item: usize) -> (Value<'a>, Option<Defined<'a>>) {
        let (here, (part, name)) = (self.part(), &self.outline.places[item]);
        let path = if *part == here {
            name.clone()
        } else {
            format!("{}.{name}", self.outline.parts[*part].variable)
        };
        self.out.statements[item].users.insert(here);
        let defined = self.defined[item].clone();
        self.has_read_secret |= defined.as_ref().is_some_and(|defined| defined.is_secret);
        self.has_read_copy |= defined.as_ref().is_some_and(|defined| defined.may_hold_copy);
        let ty = defined.as_ref().map_or(Type::Dynamic, |defined| defined.ty.clone());
        let usages = Vec::from_iter(self.usage_of_item(item, &ty));
        (Value { usages, ..Value::named(&path, ty) }, defined)
    }

    /// An item that comes later, because it is in a cycle that Terraform allows.
    fn forward_reference(&mut self, item: usize, at: Location) -> Checked<Value<'a>> {
        let block = &self.input.module.items()[item];
        if item == self.item && block.kind != ItemKind::Module {
            return at.refuse(format!("`{block}` refers to itself"));
        }
        let address = if block.kind == ItemKind::Local {
            format!("local.{}", self.local_id(item))
        } else {
            block.to_string()
        };
        Ok(self.raw(&address, &Type::Dynamic))
    }

    /// The whole element or value that an entry of `depends_on` or `actions` names, as an argument.
    pub(super) fn dependency(&mut self, entry: &Expr) -> Checked<Code> {
        let address = match &entry.unquoted()?.kind {
            Kind::Reference(root, steps) => Address::at_start_of(root, steps).map(|(it, _)| it),
            _ => None,
        };
        let Some(address) = address else {
            return entry.at.refuse("expected the address of a resource or a module");
        };
        match self.declared(&address, entry.at)? {
            item if item == self.item => entry.at.refuse(format!("`{address}` refers to itself")),
            item => Ok(self.read(item).0.argument()),
        }
    }

    /// The provider configuration called `name`, such as `aws.west`, as an argument.
    pub(super) fn configuration(&mut self, name: &Expr) -> Checked<Code> {
        let item = self.declared(&Address::of_provider(name)?, name.at)?;
        Ok(self.read(item).0.argument())
    }

    pub(super) fn follow(&mut self, start: Value<'a>, steps: &[Step]) -> Checked<Value<'a>> {
        steps.iter().try_fold(start, |base, step| {
            let Some(name) = step.name() else { return self.step(base, step) };
            if let Some(member) = self.viewed(&base, name).or_else(|| self.member(&base, name)) {
                return Ok(member);
            }
            let usages = base.usages_under(Some(name));
            Ok(Value { usages, ..self.step(Value { usages: Vec::new(), ..base }, step)? })
        })
    }

    /// A step for which `base` has no getter.
    fn step(&mut self, base: Value<'a>, step: &Step) -> Checked<Value<'a>> {
        self.has_read_secret |= matches!(base.ty, Type::Object(_)) && base.ty.holds_secret();
        match (step, &base.ty) {
            (Step::Attribute(name), Type::Map(_)) => {
                Ok(base.method("at", [Code::string(name)], base.ty.item()))
            }
            (Step::Attribute(name), _) => Ok(base.attribute(name)),
            (Step::Index(key), _) => {
                // A set has no index, and Terraform must go on saying so to `try`.
                let base = base.or_dynamic(|ty| matches!(ty, Type::List(_) | Type::Map(_)));
                let key = self.typed(key, &base.ty.key(), Place::Operand)?;
                Ok(base.method("at", [key.argument()], base.ty.item()))
            }
            (Step::Splat(inner), _) => {
                let base = base.or_dynamic(|ty| matches!(ty, Type::List(_) | Type::Set(_)));
                self.with_name(&["item"], |this, name| {
                    let each = this.follow(Value::named(name, base.ty.item()), inner)?;
                    let closure = Code::closure(name, returned(&each, &[name], false));
                    Ok(base.method("splat", [closure], each.ty.list()))
                })
            }
        }
    }

    /// The attribute `name`, if `base` has a getter or a field for it.
    pub(super) fn member(&mut self, base: &Value<'a>, name: &str) -> Option<Value<'a>> {
        let Type::Object(object) = &base.ty else { return None };
        let (getter, ty) = match &object.members {
            Members::Unknown => return None,
            Members::Declared(members) => {
                let member = members.iter().find(|member| member.name == name)?;
                if base.form == Form::Record {
                    let field = format!("{}.{}", base.code.on_one_line(usize::MAX)?, member.getter);
                    let form = if member.ty == Type::Dynamic {
                        Form::Named(field.clone())
                    } else {
                        Form::Plain
                    };
                    return Some(Value::new(field, member.ty.clone(), form));
                }
                (&member.getter, member.ty.clone())
            }
            Members::Generated(schema) => {
                let field = schema.shape.field(name)?;
                let getter = field.getter.as_ref()?;
                self.has_read_secret |= field.sensitive;
                self.note_deprecation(&field.docs, name);
                (getter, schema.convert(&field.ty))
            }
        };
        (!base.is_plain()).then(|| Value::call(base.receiver().method(getter, []), ty))
    }

    pub(super) fn note_deprecation(&mut self, docs: &cdk_gen::model::Docs, name: &str) {
        self.statement().deprecated.extend(docs.deprecation.as_ref().map(|_| name.into()));
    }
}

/// The end of a message about `name`, if it looks like a misspelling of one of `known`.
pub(super) fn suggestion<'k>(name: &str, known: impl IntoIterator<Item = &'k str>) -> String {
    cdk_project::closest(name, known)
        .map(|meant| format!("; did you mean `{meant}`?"))
        .unwrap_or_default()
}
