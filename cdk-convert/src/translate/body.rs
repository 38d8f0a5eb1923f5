//! The arguments and nested blocks that a schema describes.

use cdk_gen::model::{Field, Form, Mode, Presence};
use cdk_hcl::constant::is_literal;
use cdk_hcl::syntax::{Attribute, Block, Entry, Expr, Kind, json};
use cdk_hcl::{Checked, Location};

use super::Translator;
use super::references::suggestion;
use super::types::{Schema, Type};
use super::value::Value;
use crate::code::Code;

/// The name of the builder in every closure.
pub const BUILDER: &str = "b";

/// The block that is being filled.
#[derive(Clone, Copy)]
pub struct Target<'s, 'a> {
    /// What it is called in messages.
    pub name: &'s str,
    /// Absent if it has no bindings.
    pub schema: Option<&'s Schema<'a>>,
    pub at: Location,
}

/// The first required field that `entries` do not set.
pub fn missing<'s>(schema: &'s Schema<'_>, entries: &[&Entry]) -> Option<&'s str> {
    let mut required =
        schema.shape.fields.iter().filter(|field| field.presence == Presence::Required);
    required
        .find(|field| entries.iter().all(|entry| entry.name() != field.name))
        .map(|field| &*field.name)
}

impl<'a> Translator<'a> {
    /// Calls a setter of `builder` for each of `entries`.
    pub(super) fn fill(
        &mut self,
        mut builder: Code,
        entries: &[&Entry],
        target: Target<'_, 'a>,
    ) -> Checked<Code> {
        for entry in entries {
            let calls = match target.schema {
                Some(schema) => self.setters(entry, schema, target)?,
                None => vec![self.untyped_setter(entry)?],
            };
            let mut comments = self.comments(entry.at(), target.at);
            for (setter, arguments) in calls {
                builder =
                    builder.commented_method(std::mem::take(&mut comments), &setter, arguments);
            }
        }
        match target.schema.and_then(|schema| missing(schema, entries)) {
            Some(name) => target.at.refuse(format!("`{}` needs `{name}`", target.name)),
            None => Ok(builder),
        }
    }

    pub(super) fn untyped_setter(&mut self, entry: &Entry) -> Checked<(String, Vec<Code>)> {
        let (setter, value) = match entry {
            Entry::Attribute(attribute) => {
                ("set_argument", self.argument(&attribute.value, &Type::Dynamic)?)
            }
            Entry::Block(block) => ("set_block", self.nested(block, None, None)?),
        };
        Ok((setter.into(), vec![Code::string(entry.name()), value]))
    }

    fn setters(
        &mut self,
        entry: &Entry,
        schema: &Schema<'a>,
        target: Target<'_, 'a>,
    ) -> Checked<Vec<(String, Vec<Code>)>> {
        let Some(field) = schema.shape.field(entry.name()) else {
            let mut fault = entry.unexpected(target.name);
            fault.problem.cause +=
                &suggestion(entry.name(), schema.shape.fields.iter().map(|field| &*field.name));
            return Err(fault);
        };
        let Some(setter) = &field.setter else {
            // Terraform takes a null here, and the schemas of older providers allow an `id`.
            let may_be_null = |attribute: &Attribute| {
                matches!(attribute.value.kind, Kind::Null) || !is_literal(&attribute.value)
            };
            return match field.name == "id"
                || matches!(entry, Entry::Attribute(attribute) if may_be_null(attribute))
            {
                true => Ok(vec![self.untyped_setter(entry)?]),
                false => entry.at().refuse(format!(
                    "`{}` is set by the provider, and cannot be given",
                    field.name
                )),
            };
        };
        self.note_deprecation(&field.docs, &field.name);
        let inner = field.ty.objects().first().and_then(|object| schema.nested(object));
        let blocks = match (entry, field.form) {
            (Entry::Attribute(attribute), Form::Value) => {
                let value =
                    self.argument(&attribute.value, &schema.convert(field.ty.as_input()))?;
                return Ok(vec![(setter.clone(), vec![value])]);
            }
            (Entry::Attribute(attribute), Form::Object { mode, .. }) => {
                match inner.as_ref().and_then(|inner| literal_blocks(attribute, mode, inner)) {
                    Some(blocks) => blocks,
                    None => {
                        return Ok(vec![(
                            setter.clone(),
                            vec![self.whole(&attribute.value, field)?],
                        )]);
                    }
                }
            }
            (Entry::Attribute(attribute), Form::Block { .. }) if attribute.may_be_block => {
                json::blocks(attribute, usize::from(is_keyed(field.form)))?
            }
            (
                Entry::Block(block),
                Form::Block { .. } | Form::Object { needs_all_fields: true, .. },
            ) => {
                return Ok(vec![(
                    setter.clone(),
                    vec![self.nested(block, inner.as_ref(), Some(field.form))?],
                )]);
            }
            (Entry::Attribute(_), _) => {
                return entry.at().refuse(format!("`{}` is a block, and takes no `=`", field.name));
            }
            (Entry::Block(_), _) => {
                return entry
                    .at()
                    .refuse(format!("`{}` is an argument, and needs a `=`", field.name));
            }
        };
        if blocks.is_empty() && field.presence == Presence::Required {
            return entry.at().refuse(format!("`{}` needs a `{}` block", target.name, field.name));
        }
        blocks
            .iter()
            .map(|block| {
                Ok((setter.clone(), vec![self.nested(block, inner.as_ref(), Some(field.form))?]))
            })
            .collect()
    }

    /// The closure that sets an attribute of objects from one expression.
    fn whole(&mut self, value: &Expr, field: &Field) -> Checked<Code> {
        let is_list = matches!(field.form, Form::Object { mode: Mode::List | Mode::Set, .. });
        let set = match &value.kind {
            Kind::Tuple(items) if items.is_empty() && is_list => {
                Code::from(BUILDER).method("none", [])
            }
            _ => Code::from(BUILDER).method("whole", [self.expr(value)?.argument()]),
        };
        Ok(Code::closure(BUILDER, set))
    }

    /// The closure that builds a nested block, or those of a `dynamic` block. `schema` and `form`
    /// are absent if it has no bindings.
    fn nested(
        &mut self,
        block: &Block,
        schema: Option<&Schema<'a>>,
        form: Option<Form>,
    ) -> Checked<Code> {
        let fill = |this: &mut Self, name: &str, content: &Block, key: Option<&Expr>| {
            let mut builder = Code::from(BUILDER);
            if let Some(key) = key {
                builder = builder.method("keyed", [this.argument(key, &Type::String)?]);
            }
            this.fill(
                builder,
                &Vec::from_iter(&content.body),
                Target { name, schema, at: content.at },
            )
        };
        if block.keyword != "dynamic" {
            block.expect_labels(if schema.is_some() {
                form.is_some_and(is_keyed).into()
            } else {
                block.labels.len().min(1)
            })?;
            let key = block.labels.first().map(|label| Expr::text(label, block.at));
            return Ok(Code::closure(BUILDER, fill(self, &block.keyword, block, key.as_ref())?));
        }

        block.expect_labels(1)?;
        block.only(&["for_each", "iterator", "labels"], &["content"])?;
        let [content] = Vec::from_iter(block.blocks("content"))[..] else {
            return block.at.refuse("a `dynamic` block needs exactly one `content` block");
        };
        let name = &block.labels[0];
        let iterator = match block.attribute("iterator") {
            Some(iterator) => iterator
                .as_keyword()
                .ok_or_else(|| iterator.at.fault("`iterator` must be a name"))?,
            None => name,
        };
        let key = block.attribute("labels").map(Expr::items).transpose()?.and_then(<[Expr]>::first);
        let items = block.required("for_each")?;
        let constants =
            |expr: &Expr| expr.items().ok().filter(|_| is_literal(expr)).map(<[Expr]>::len);
        let mut reads_item = false;
        block.walk(&mut |expr| {
            reads_item |= matches!(&expr.kind, Kind::Reference(root, _) if root == iterator)
        });
        let condition = if reads_item { None } else { self.condition_for_one(items, constants)? };
        let collection =
            condition.is_none().then(|| self.expr(items)).transpose()?.map(Value::collection);
        let was_in_dynamic = std::mem::replace(&mut self.in_dynamic, true);
        let mut blocks = match collection {
            Some(collection) => {
                let body = |this: &mut Self| {
                    this.viewing_item(block.at, iterator, |this| fill(this, name, content, key))
                };
                let (body, each) = self.each_parameter(iterator, &collection.ty, body)?;
                let repeat = Code::closure(format!("{BUILDER}, {each}"), body);
                Code::from(BUILDER).method("for_each", [collection.argument(), repeat])
            }
            None => {
                let build = Code::closure(BUILDER, fill(self, name, content, key)?);
                Code::from(BUILDER).method("only_if", condition.into_iter().chain([build]))
            }
        };
        self.in_dynamic = was_in_dynamic;
        // With no items, HCL leaves such an attribute alone, where a plain `for_each` empties it.
        if let Some(Form::Object { .. }) = form {
            blocks = blocks.method("keep_when_empty", []);
        }
        Ok(Code::closure(BUILDER, blocks))
    }
}

/// Whether each block of this form has a key as its label.
fn is_keyed(form: Form) -> bool {
    matches!(form, Form::Block { mode: Mode::Map, .. } | Form::Object { mode: Mode::Map, .. })
}

/// The objects of an attribute as blocks, if they are written out and the typed builder takes them
/// as they are.
fn literal_blocks(attribute: &Attribute, mode: Mode, schema: &Schema<'_>) -> Option<Vec<Block>> {
    let block = |label: Option<&str>, object: &Expr| {
        let body = json::fields(object, false).ok()?;
        let is_settable = |entry: &Entry| {
            schema.shape.field(entry.name()).is_some_and(|field| field.setter.is_some())
        };
        let is_complete =
            body.iter().all(is_settable) && missing(schema, &Vec::from_iter(&body)).is_none();
        let labels = label.into_iter().map(Into::into).collect();
        is_complete.then(|| Block { keyword: attribute.name.clone(), labels, body, at: object.at })
    };
    let blocks: Option<Vec<Block>> = match (&attribute.value.kind, mode) {
        (Kind::Object(_), Mode::Single) => block(None, &attribute.value).map(|only| vec![only]),
        (Kind::Object(entries), Mode::Map) => {
            entries.iter().map(|(key, item)| block(Some(key.as_text()?), item)).collect()
        }
        (Kind::Tuple(items), Mode::List | Mode::Set) => {
            items.iter().map(|item| block(None, item)).collect()
        }
        _ => None,
    };
    blocks.filter(|blocks| !blocks.is_empty())
}
