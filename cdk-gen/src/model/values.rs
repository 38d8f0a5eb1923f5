//! The allowed values at each place where a shape is used.
//!
//! They are kept apart from the shapes. Which blocks are one Rust type then depends on the schema
//! alone, and is the same on a machine that could not ask the provider.

use std::collections::{BTreeMap, HashMap};
use std::ops::Index;

use super::{Field, Object, Shape, ShapeId};
use crate::schema::allowed::{Allowed, BlockAnswers, Unasked};

/// One [`Values`] of a [`ValueTable`]. Equal ones have the same id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ValuesId(usize);

impl ValuesId {
    /// No argument here or further in has known values.
    pub const NONE: Self = Self(0);
}

/// What the fields of a shape allow in one place, by Terraform name.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Values {
    pub arguments: BTreeMap<String, Allowed>,
    pub nested: BTreeMap<String, ValuesId>,
}

impl Values {
    /// Each object of `shape`, with what it allows here.
    pub fn objects<'a>(&self, shape: &'a Shape) -> Vec<(&'a Object, ValuesId)> {
        let with_values = |field: &'a Field| {
            let values = self.nested.get(&field.name).copied().unwrap_or(ValuesId::NONE);
            field.ty.objects().into_iter().map(move |object| (object, values))
        };
        shape.fields.iter().flat_map(with_values).collect()
    }
}

/// Where the allowed values of one place come from.
pub trait Source: Sized {
    /// Sources with one key give the same values for a shape.
    fn key(&self) -> Vec<usize>;

    /// What `field` allows, which holds no objects.
    fn allowed(&self, field: &Field) -> Option<Allowed>;

    /// The source for the `object` that `field` holds.
    fn inside(&self, field: &Field, object: &Object) -> Self;
}

/// The allowed values of one generated crate.
#[derive(Debug)]
pub struct ValueTable {
    /// Why it is empty, if a provider should have filled it.
    pub unasked: Option<Unasked>,
    all: Vec<Values>,
    ids: HashMap<Values, ValuesId>,
    uses: HashMap<ShapeId, Vec<ValuesId>>,
}

impl Default for ValueTable {
    fn default() -> Self {
        let ids = HashMap::from([(Values::default(), ValuesId::NONE)]);
        Self { unasked: None, all: vec![Values::default()], ids, uses: HashMap::new() }
    }
}

impl Index<ValuesId> for ValueTable {
    type Output = Values;

    fn index(&self, id: ValuesId) -> &Values {
        &self.all[id.0]
    }
}

impl ValueTable {
    /// Adds the values of a top-level `shape`, whose nested shapes are in `shapes`.
    pub fn add(&mut self, shapes: &[Shape], shape: &Shape, source: &impl Source) -> ValuesId {
        self.add_once(shapes, shape, source, &mut HashMap::new())
    }

    /// The distinct values that `shape` has in the places where it is used.
    pub fn uses(&self, shape: ShapeId) -> &[ValuesId] {
        self.uses.get(&shape).map_or(&[], Vec::as_slice)
    }

    /// `known` keeps the work linear, however many paths lead to a shape.
    fn add_once(
        &mut self,
        shapes: &[Shape],
        shape: &Shape,
        source: &impl Source,
        known: &mut HashMap<(ShapeId, Vec<usize>), ValuesId>,
    ) -> ValuesId {
        let mut values = Values::default();
        for field in shape.fields.iter().filter(|field| field.setter.is_some()) {
            let object = match field.ty.objects()[..] {
                [] => {
                    values
                        .arguments
                        .extend(source.allowed(field).map(|it| (field.name.clone(), it)));
                    continue;
                }
                [object] if shapes[object.shape.0].writable => object,
                _ => continue,
            };
            let inner = source.inside(field, object);
            let key = (object.shape, inner.key());
            let id = known.get(&key).copied().unwrap_or_else(|| {
                let id = self.add_once(shapes, &shapes[object.shape.0], &inner, known);
                known.insert(key, id);
                id
            });
            let uses = self.uses.entry(object.shape).or_default();
            if !uses.contains(&id) {
                uses.push(id);
            }
            if id != ValuesId::NONE {
                values.nested.insert(field.name.clone(), id);
            }
        }
        *self.ids.entry(values).or_insert_with_key(|values| {
            self.all.push(values.clone());
            ValuesId(self.all.len() - 1)
        })
    }
}

/// The first answers for each name and shape of block in one type.
type FirstAnswers<'a> = HashMap<(&'a str, ShapeId), &'a BlockAnswers>;

/// Adds what a provider said of the type with this `shape`.
pub fn add_answers(
    table: &mut ValueTable,
    shapes: &[Shape],
    shape: &Shape,
    answers: Option<&BlockAnswers>,
) -> ValuesId {
    let mut first = FirstAnswers::new();
    let mut pending = Vec::from_iter(answers.map(|answers| (shape, answers)));
    while let Some((shape, answers)) = pending.pop() {
        for (name, inner) in &answers.blocks {
            for object in shape.field(name).iter().flat_map(|field| field.ty.objects()) {
                first.entry((name, object.shape)).or_insert(inner);
                pending.push((&shapes[object.shape.0], inner));
            }
        }
    }
    table.add(shapes, shape, &Probed { answers, first: &first })
}

/// A block of a provider's type. One that was left out as a repeat has the answers of the first.
struct Probed<'a> {
    answers: Option<&'a BlockAnswers>,
    first: &'a FirstAnswers<'a>,
}

impl Source for Probed<'_> {
    fn key(&self) -> Vec<usize> {
        Vec::from_iter(self.answers.map(|answers| std::ptr::from_ref(answers).addr()))
    }

    fn allowed(&self, field: &Field) -> Option<Allowed> {
        self.answers?.arguments.get(&field.name).cloned()
    }

    fn inside(&self, field: &Field, object: &Object) -> Self {
        let own = self.answers.and_then(|answers| answers.blocks.get(&field.name));
        let repeated = || {
            let is_same = |(name, shape): &(&str, _)| *shape == object.shape && *name == field.name;
            self.first.iter().find(|(block, _)| is_same(block)).map(|(_, answers)| *answers)
        };
        Self { answers: own.or_else(repeated), first: self.first }
    }
}
