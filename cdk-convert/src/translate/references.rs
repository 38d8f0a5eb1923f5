//! References, and the attributes, indexes and splats after them.

use super::types::{Members, Place, Type};
use super::value::{Form, Value};
use super::{Defined, Translator, returned};
use crate::code::{Code, row};
use crate::config::{LOCAL, address, referenced};
use crate::syntax::{At, Checked, Expr, Kind, Step};

impl<'a> Translator<'a> {
    pub(super) fn reference(&mut self, root: &str, steps: &[Step], at: At) -> Checked<Value<'a>> {
        let value = self.look_up(root, steps, at)?;
        self.read_secret |= value.ty.holds_secret();
        Ok(value)
    }

    /// A reference whose value is only looked into, so that the secrets in it are not read yet.
    pub(super) fn look_up(&mut self, root: &str, steps: &[Step], at: At) -> Checked<Value<'a>> {
        let (start, rest) = self.start(root, steps, at)?;
        self.follow(start, rest)
    }

    /// What a reference starts from, and the steps after that.
    fn start<'s>(
        &mut self,
        root: &str,
        steps: &'s [Step],
        at: At,
    ) -> Checked<(Value<'a>, &'s [Step])> {
        let first = steps.first().and_then(Step::name);
        if let Some(bound) = self.scope.iter_mut().rev().find(|bound| bound.name == root) {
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
        let Some((address, rest)) = referenced(root, steps) else {
            return at.refuse(format!(
                "`{root}` is not a variable of any loop around it, nor a whole reference"
            ));
        };
        // A block can name itself in a validation or a provisioner, and a check its own data
        // source.
        if let Some(bound) = self.scope.iter_mut().rev().find(|bound| bound.name == address)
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
                self.read_ahead(item, at)?
            },
            rest,
        ))
    }

    fn declared(&self, address: &str, at: At) -> Checked<usize> {
        let config = self.input.config;
        config.find(address).ok_or_else(|| {
            let known = Vec::from_iter(config.items.iter().map(self::address));
            at.fault(format!(
                "`{address}` is not declared{}",
                suggestion(address, known.iter().map(String::as_str))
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
        self.read_secret |= defined.as_ref().is_some_and(|defined| defined.is_secret);
        (
            Value::named(
                &path,
                defined.as_ref().map_or(Type::Dynamic, |defined| defined.ty.clone()),
            ),
            defined,
        )
    }

    /// An item that comes later, because it is in a cycle that Terraform allows.
    fn read_ahead(&mut self, item: usize, at: At) -> Checked<Value<'a>> {
        let block = &self.input.config.items[item];
        if item == self.item && block.keyword != "module" {
            return at.refuse(format!("`{}` refers to itself", address(block)));
        }
        let address = if block.keyword == LOCAL {
            format!("local.{}", self.local_id(item))
        } else {
            address(block)
        };
        Ok(self.raw(&address, &Type::Dynamic))
    }

    /// The whole element or value that an entry of `depends_on` or `actions` names, as an argument.
    pub(super) fn dependency(&mut self, entry: &Expr) -> Checked<Code> {
        let Kind::Reference(root, steps) = entry.unquoted()?.kind else {
            return entry.at.refuse("expected the address of a resource or a module");
        };
        let address = referenced(&root, &steps).map_or(root, |(address, _)| address);
        match self.declared(&address, entry.at)? {
            item if item == self.item => entry.at.refuse(format!("`{address}` refers to itself")),
            item => Ok(self.read(item).0.argument()),
        }
    }

    /// The provider configuration called `name`, such as `aws.west`, as an argument.
    pub(super) fn configuration(&mut self, name: &Expr) -> Checked<Code> {
        let item = self.declared(&format!("provider {}", name.dotted()?.join(".")), name.at)?;
        Ok(self.read(item).0.argument())
    }

    pub(super) fn follow(&mut self, start: Value<'a>, steps: &[Step]) -> Checked<Value<'a>> {
        steps.iter().try_fold(start, |base, step| {
            if let Some(member) = step.name().and_then(|name| self.member(&base, name)) {
                return Ok(member);
            }
            self.read_secret |= matches!(base.ty, Type::Object(_)) && base.ty.holds_secret();
            match (step, &base.ty) {
                (Step::Attribute(name), Type::Map(_)) => {
                    Ok(base.method("at", [Code::string(name)], base.ty.item()))
                }
                (Step::Attribute(name), _) => Ok(Value::call(
                    base.receiver().method("attr", [Code::string(name)]),
                    Type::Dynamic,
                )),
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
        })
    }

    /// The attribute `name`, if `base` has a getter or a field for it.
    fn member(&mut self, base: &Value<'a>, name: &str) -> Option<Value<'a>> {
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
                self.read_secret |= field.sensitive;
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
