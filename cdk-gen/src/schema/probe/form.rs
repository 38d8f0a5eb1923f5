//! The arguments of one type, and configurations that fill in some of them.

use std::collections::HashSet;

use cdk_plugin::grpc::Status;
use cdk_plugin::outline::{Body, Content, Field, Nesting, Type};
use rmpv::Value;

use super::refusal;
use crate::schema::allowed::{Allowed, BlockAnswers};
use crate::schema::raw;

/// Past this many blocks in one type, a block that repeats an earlier one is left out. A firewall
/// rule of AWS has thousands, and few of them differ.
const MANY_BLOCKS: usize = 200;

/// Terraform's newer SDK goes through a type's whole schema for each field that it validates. So
/// its blocks are left out if it has more than this many fields, counting nested ones.
const SLOW_BLOCKS: usize = 300;

/// With more fields than this, even the type's own arguments take that SDK too long.
const SLOW_ARGUMENTS: usize = 5_000;

/// How deep blocks are followed. No bindings are generated for a schema that goes deeper.
const DEEPEST: usize = 40;

/// An argument that holds a single value, or a list or set of them.
pub struct Argument {
    /// The names of the blocks around it, and its own.
    pub path: Vec<String>,
    pub scalar: Scalar,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    String,
    Number,
    /// It has no values to learn, but another argument may need it.
    Bool,
}

pub struct Form {
    pub arguments: Vec<Argument>,
    root: Slot,
}

/// The place of one value in a configuration.
enum Slot {
    /// It is never filled in.
    Unused,
    /// The argument with this index.
    Argument(usize),
    Object(Vec<(String, Slot)>),
    /// A collection, which is given one item.
    Collection {
        nesting: Nesting,
        of_blocks: bool,
        item: Box<Slot>,
    },
}

impl Form {
    /// Returns `None` for a type that is not worth asking about, or is too slow to.
    pub fn of(ty: &Type) -> Result<Option<Self>, Status> {
        let is_older_sdk = ty.body.fields()?.iter().any(is_implied_id);
        let fields = if is_older_sdk { 0 } else { count_fields(&ty.body)? };
        if fields > SLOW_ARGUMENTS {
            return Ok(None);
        }
        let deepest = if fields > SLOW_BLOCKS { 1 } else { DEEPEST };
        let mut layout = Layout { deepest, ..Layout::default() };
        let root = layout.body(&ty.body)?;
        let form = Self { arguments: layout.arguments, root };
        Ok(form.can_learn_below(&[]).then_some(form))
    }

    /// Whether the field at `path` is or holds an argument that could have a list or a range.
    pub fn can_learn_below(&self, path: &[String]) -> bool {
        self.arguments.iter().any(|one| one.scalar != Scalar::Bool && one.path.starts_with(path))
    }

    /// A configuration with a bogus value for each argument whose path `is_sent`.
    pub fn bogus(&self, is_sent: impl Fn(&[String]) -> bool) -> Vec<u8> {
        self.encode(&|index| {
            let Argument { path, scalar } = &self.arguments[index];
            is_sent(path).then(|| match scalar {
                Scalar::String => refusal::bogus_string(index).into(),
                Scalar::Number => refusal::bogus_number(index).into(),
                Scalar::Bool => true.into(),
            })
        })
    }

    /// A configuration that sets one argument.
    pub fn with_only(&self, argument: usize, value: &str) -> Vec<u8> {
        self.encode(&|index| (index == argument).then(|| value.into()))
    }

    /// The argument whose value is refused by the error with this `text`.
    ///
    /// The error's own path is not used, because the older SDK sometimes sends a neighbour's.
    pub fn subject_of(&self, text: &str) -> Option<usize> {
        let quoted = refusal::last_bogus_value(text).filter(|index| *index < self.arguments.len());
        quoted.or_else(|| {
            let path = refusal::named_field(text)?;
            self.arguments.iter().position(|argument| argument.path == path)
        })
    }

    /// Sorts what each argument allows into the type's blocks.
    pub fn answers(&self, mut allowed: Vec<Allowed>) -> BlockAnswers {
        let mut answers = BlockAnswers::default();
        self.root.record("", &mut allowed, &mut answers);
        answers.blocks.remove("").unwrap_or_default()
    }

    fn encode(&self, value_of: &dyn Fn(usize) -> Option<Value>) -> Vec<u8> {
        let mut bytes = Vec::new();
        let config = self.root.fill(value_of).unwrap_or(Value::Nil);
        rmpv::encode::write_value(&mut bytes, &config).expect("a vector takes any bytes");
        bytes
    }
}

impl Slot {
    /// Its value, unless no argument in it has one.
    fn fill(&self, value_of: &dyn Fn(usize) -> Option<Value>) -> Option<Value> {
        match self {
            Self::Unused => None,
            Self::Argument(index) => value_of(*index),
            Self::Object(fields) => {
                let values = Vec::from_iter(fields.iter().map(|(_, slot)| slot.fill(value_of)));
                values.iter().any(Option::is_some).then(|| {
                    let entries = fields.iter().zip(values).map(|((name, slot), value)| {
                        (name.as_str().into(), value.unwrap_or_else(|| slot.left_out()))
                    });
                    Value::Map(entries.collect())
                })
            }
            Self::Collection { nesting, item, .. } => {
                item.fill(value_of).map(|item| match nesting {
                    Nesting::Single => item,
                    Nesting::Sequence => Value::Array(vec![item]),
                    Nesting::Map => Value::Map(vec![("key".into(), item)]),
                })
            }
        }
    }

    /// What the engine sends where a configuration has nothing.
    fn left_out(&self) -> Value {
        match self {
            Self::Collection { nesting: Nesting::Sequence, of_blocks: true, .. } => {
                Value::Array(Vec::new())
            }
            Self::Collection { nesting: Nesting::Map, of_blocks: true, .. } => {
                Value::Map(Vec::new())
            }
            _ => Value::Nil,
        }
    }

    /// Moves what the arguments in this slot allow into `parent`, where the slot is called `name`.
    fn record(&self, name: &str, allowed: &mut [Allowed], parent: &mut BlockAnswers) {
        match self {
            Self::Argument(index) if !allowed[*index].is_empty() => {
                parent.arguments.insert(name.into(), std::mem::take(&mut allowed[*index]));
            }
            Self::Unused | Self::Argument(_) => {}
            Self::Object(fields) => {
                let block = parent.blocks.entry(name.into()).or_default();
                fields.iter().for_each(|(name, slot)| slot.record(name, allowed, block));
            }
            Self::Collection { item, .. } => item.record(name, allowed, parent),
        }
    }
}

/// How many fields `body` has, with nested ones. Counting stops above [`SLOW_ARGUMENTS`].
fn count_fields(body: &Body) -> Result<usize, Status> {
    let (mut count, mut pending) = (0, vec![body.clone()]);
    while let Some(body) = pending.pop().filter(|_| count <= SLOW_ARGUMENTS) {
        for field in body.fields()? {
            count += 1;
            if let Content::Nested(_, nested) = field.content {
                pending.push(nested);
            }
        }
    }
    Ok(count)
}

/// The `id` that Terraform's older SDK adds to every type.
fn is_implied_id(field: &Field) -> bool {
    field.name == "id" && field.is_argument && field.is_computed
}

/// Makes the slots of one type.
#[derive(Default)]
struct Layout {
    arguments: Vec<Argument>,
    path: Vec<String>,
    deepest: usize,
    block_count: usize,
    /// Blocks with the same name and size of schema are taken to be the same.
    seen: HashSet<(String, usize)>,
}

impl Layout {
    fn body(&mut self, body: &Body) -> Result<Slot, Status> {
        let mut slots = Vec::new();
        for field in body.fields()? {
            self.path.push(field.name.clone());
            let slot = self.field(&field)?;
            self.path.pop();
            slots.push((field.name, slot));
        }
        Ok(Slot::Object(slots))
    }

    fn field(&mut self, field: &Field) -> Result<Slot, Status> {
        if !field.is_argument || (self.path.len() == 1 && is_implied_id(field)) {
            return Ok(Slot::Unused);
        }
        Ok(match &field.content {
            Content::Plain(ty) => self.plain(serde_json::from_slice(ty).unwrap_or_default()),
            Content::Nested(nesting, body) => {
                let is_new = self.seen.insert((field.name.clone(), body.size()));
                self.block_count += 1;
                let is_sent =
                    self.path.len() < self.deepest && (is_new || self.block_count <= MANY_BLOCKS);
                let item = Box::new(if is_sent { self.body(body)? } else { Slot::Unused });
                Slot::Collection { nesting: *nesting, of_blocks: body.is_block(), item }
            }
        })
    }

    fn plain(&mut self, ty: raw::Type) -> Slot {
        match ty {
            raw::Type::String => self.argument(Scalar::String),
            raw::Type::Number => self.argument(Scalar::Number),
            raw::Type::Bool => self.argument(Scalar::Bool),
            raw::Type::Collection(raw::Nesting::List | raw::Nesting::Set, item) => {
                let item = Box::new(self.plain(*item));
                Slot::Collection { nesting: Nesting::Sequence, of_blocks: false, item }
            }
            raw::Type::Object(fields) => {
                let slots = fields.into_iter().map(|(name, ty)| {
                    self.path.push(name.clone());
                    let slot = self.plain(ty);
                    self.path.pop();
                    (name, slot)
                });
                Slot::Object(slots.collect())
            }
            // The rules of a map may be about its keys.
            raw::Type::Collection(..) | raw::Type::Tuple(_) | raw::Type::Dynamic => Slot::Unused,
        }
    }

    fn argument(&mut self, scalar: Scalar) -> Slot {
        self.arguments.push(Argument { path: self.path.clone(), scalar });
        Slot::Argument(self.arguments.len() - 1)
    }
}
