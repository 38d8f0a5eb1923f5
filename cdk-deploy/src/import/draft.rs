//! Which arguments one object's configuration sets, and what each answer of its provider changes.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::Existing;
use super::schema::{Argument, Nesting};
use crate::secrets::Secrets;
use crate::{Error, Result};

/// What is known of one argument.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Choice {
    /// It is set where it is not blank, but may be a default.
    Untried,
    /// It is set where it is not blank.
    Needed,
    /// It is set even where it is blank, since the plan has a change otherwise.
    Forced,
    /// It is left out, since the provider gives it the same value.
    Default,
    /// It is left out, as it is blank or deprecated.
    Unset,
    /// It is left out, since the provider does not accept it.
    Refused,
}

/// One object, and the configuration that is being worked out for it.
pub struct Draft<'a> {
    pub object: &'a Existing,
    /// What the provider has read.
    pub values: Value,
    arguments: Vec<Argument>,
    /// By argument.
    choices: Vec<Choice>,
    /// Why a plan with this configuration would do more than import it.
    pub trouble: Option<String>,
}

/// Gives the configuration's form of an argument's value, which is null if a required one is not
/// known.
pub type Spell<'s> = dyn FnMut(&Argument, &Value) -> Value + 's;

impl<'a> Draft<'a> {
    pub fn new(object: &'a Existing, values: Value, arguments: Vec<Argument>) -> Self {
        let mut draft = Self { object, values, arguments, choices: Vec::new(), trouble: None };
        let choose = |(index, argument): (usize, &Argument)| match argument {
            Argument { is_required: true, .. } => Choice::Needed,
            Argument { is_deprecated: true, .. } => Choice::Unset,
            Argument { nesting: Some(_), .. } => Choice::Needed,
            _ if draft.values_of(index, &draft.values).into_iter().all(is_blank) => Choice::Unset,
            _ => Choice::Untried,
        };
        draft.choices = draft.arguments.iter().enumerate().map(choose).collect();
        draft
    }

    /// The resource's body, as it would be `without` one of its arguments.
    pub fn body(&self, without: Option<usize>, spell: &mut Spell<'_>) -> Value {
        self.object_at(&[], &self.values, without, spell).into()
    }

    /// The arguments that are set, and of which it is not known whether they are defaults.
    pub fn untried(&self) -> Vec<usize> {
        let all = 0..self.arguments.len();
        all.filter(|index| self.choices[*index] == Choice::Untried && self.is_set(*index)).collect()
    }

    /// Takes note of the values that a new resource gets without the argument `index`. They are
    /// `None` if the provider refuses such a resource. Returns whether the argument is left out.
    pub fn note_without(&mut self, index: usize, planned: Option<&Value>) -> bool {
        // A provider may hide a default from a plan that creates. If such a guess is wrong, the
        // next plan has a change, and the argument comes back.
        let Argument { path, primitive, is_computed, is_sensitive, .. } = &self.arguments[index];
        let may_be_hidden = path.len() == 1 && primitive.is_some() && !is_computed && !is_sensitive;
        let is_default = planned.is_some_and(|planned| {
            self.agrees(index, planned, |_| true) || may_be_hidden && is_blank(&planned[&path[0]])
        });
        if self.choices[index] == Choice::Untried {
            self.choices[index] = if is_default { Choice::Default } else { Choice::Needed };
        }
        is_default
    }

    /// Sets the arguments that a plan would otherwise change to `planned`. Returns whether there
    /// are any.
    pub fn set_what_differs(&mut self, planned: &Value) -> bool {
        let can_help = |index: &usize| {
            let has_value = |values| self.values_of(*index, values).iter().any(|it| !it.is_null());
            // What the provider computes is unknown in a plan that has any other change.
            let is_unknown = self.arguments[*index].is_computed && !has_value(planned);
            !matches!(self.choices[*index], Choice::Forced | Choice::Refused)
                && has_value(&self.values)
                && !is_unknown
        };
        let differing = |counts: fn(&Value) -> bool| {
            let all = (0..self.arguments.len()).filter(can_help);
            Vec::from_iter(all.filter(|index| !self.agrees(*index, planned, counts)))
        };
        // A blank value and a null one usually mean the same.
        let mut differing_ones = differing(|value| !is_blank(value));
        if differing_ones.is_empty() {
            differing_ones = differing(|_| true);
        }
        differing_ones.iter().for_each(|index| self.force(*index));
        !differing_ones.is_empty()
    }

    /// Changes what the provider's error `messages` are about. Returns whether anything changed.
    pub fn heed(&mut self, messages: &BTreeSet<String>) -> bool {
        let changes = Vec::from_iter(messages.iter().filter_map(|text| self.remedy(text)));
        for (index, choice) in &changes {
            match choice {
                Choice::Forced => self.force(*index),
                _ => self.choices[*index] = *choice,
            }
        }
        // Arguments that can each be left out may not all be.
        let defaults = self.choices.iter_mut().filter(|choice| **choice == Choice::Default);
        !changes.is_empty() || defaults.map(|choice| *choice = Choice::Needed).count() > 0
    }

    /// Whether this is the object of type `kind` that has `attributes`.
    pub fn is(&self, kind: &str, attributes: &Value) -> bool {
        let is_same = |name: &str| attributes[name] == self.values[name];
        // The same name may be in use in another account or region.
        kind == self.object.kind
            && !self.values["id"].is_null()
            && ["id", "arn", "region", "project"].into_iter().all(is_same)
    }

    /// Fails for a type such as `random_password`, which is imported by its secret.
    pub fn check_id_is_public(&self, secrets: &Secrets) -> Result<()> {
        let Existing { kind, id, .. } = self.object;
        if !super::configuration::is_secret("", id, secrets)
            && secrets.hide(id) != crate::secrets::MASK
        {
            return Ok(());
        }
        Err(Error::refused(
            format_args!(
                "the import id of this {kind} is a secret, which would stand in the program"
            ),
            "write its builder by hand, and run `cargo cdktf exec -- import ADDRESS ID`",
        ))
    }

    /// The values of the arguments that the schema calls sensitive.
    pub fn sensitive_values(&self) -> impl Iterator<Item = &Value> {
        let all = (0..self.arguments.len()).filter(|index| self.arguments[*index].is_sensitive);
        all.flat_map(|index| self.values_of(index, &self.values))
    }

    /// Whether the configuration sets the top-level argument `name`.
    pub fn sets(&self, name: &str) -> bool {
        let index = self.arguments.iter().position(|argument| argument.path == [name]);
        index.is_some_and(|index| self.is_set(index))
    }

    /// Providers have no codes for their errors, but they name the arguments.
    fn remedy(&self, message: &str) -> Option<(usize, Choice)> {
        let words = BTreeSet::from_iter(message.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let named = (0..self.arguments.len()).filter(|index| {
            words.contains(self.arguments[*index].name()) && !self.arguments[*index].is_required
        });
        let (set, unset): (Vec<_>, Vec<_>) = named.partition(|index| self.is_set(*index));
        let signs = ["onflict", "only one of", "cannot be specified", "one (and only one)"];
        let is_conflict = set.len() > 1 && signs.iter().any(|sign| message.contains(sign));
        let missing = unset.into_iter().filter(|index| {
            !is_conflict
                && !matches!(self.choices[*index], Choice::Refused | Choice::Forced)
                && self.values_of(*index, &self.values).iter().any(|value| !value.is_null())
        });
        let is_telling =
            |index: &usize| !self.values_of(*index, &self.values).into_iter().all(is_blank);
        let missing = Vec::from_iter(missing);
        // Of `name` and `name_prefix`, or a zone and its id, people write the shorter.
        let dispensable = set
            .into_iter()
            .filter(|index| is_conflict || self.arguments[*index].is_computed)
            .max_by_key(|index| {
                (self.arguments[*index].is_computed, self.arguments[*index].name().len())
            });
        let force = |index: usize| (index, Choice::Forced);
        (missing.iter().copied().find(is_telling).map(force))
            .or(dispensable.map(|index| (index, Choice::Refused)))
            .or(missing.first().copied().map(force))
    }

    fn force(&mut self, index: usize) {
        for outer in self.with_outer(index) {
            if outer == index || self.choices[outer] == Choice::Unset {
                self.choices[outer] = if outer == index { Choice::Forced } else { Choice::Needed };
            }
        }
    }

    fn is_set(&self, index: usize) -> bool {
        let is_chosen = |index: usize| {
            matches!(self.choices[index], Choice::Untried | Choice::Needed | Choice::Forced)
        };
        self.with_outer(index).into_iter().all(is_chosen)
            && (self.choices[index] == Choice::Forced
                || !self.values_of(index, &self.values).into_iter().all(is_blank))
    }

    /// The arguments that `index` lies in, from the outermost, and then itself.
    fn with_outer(&self, index: usize) -> Vec<usize> {
        let (mut chain, mut depth) = (vec![index], self.arguments[index].path.len());
        for outer in (0..index).rev() {
            if depth == 1 {
                break;
            }
            if self.arguments[outer].path.len() < depth {
                depth -= 1;
                chain.insert(0, outer);
            }
        }
        chain
    }

    /// What the resource `values` has for an argument, in each instance of the blocks around it.
    fn values_of<'v>(&self, index: usize, values: &'v Value) -> Vec<&'v Value> {
        self.with_outer(index).into_iter().fold(vec![values], |found, step| {
            let argument = &self.arguments[step];
            let inner = found.into_iter().map(|object| &object[argument.name()]);
            match argument.nesting {
                Some(nesting) => inner.flat_map(|value| nesting.instances(value)).collect(),
                None => inner.collect(),
            }
        })
    }

    /// Whether `planned` has the object's values of an argument, as far as a value `counts`. The
    /// blocks of a set have no order, and a block itself agrees if there are as many.
    fn agrees(&self, index: usize, planned: &Value, counts: fn(&Value) -> bool) -> bool {
        let [actual, planned] = [&self.values, planned].map(|values| {
            let found = self.values_of(index, values).into_iter();
            let mut texts = match self.arguments[index].nesting {
                Some(_) => vec![String::new(); found.count()],
                None => found.filter(|value| counts(value)).map(Value::to_string).collect(),
            };
            texts.sort();
            texts
        });
        actual == planned
    }

    /// The arguments directly inside `path`, for one instance with these `values`.
    fn object_at(
        &self,
        path: &[String],
        values: &Value,
        without: Option<usize>,
        spell: &mut Spell<'_>,
    ) -> Map<String, Value> {
        let mut body = Map::new();
        for (index, argument) in self.arguments.iter().enumerate() {
            let (choice, value) = (self.choices[index], &values[argument.name()]);
            let is_inside = argument.path.split_last().is_some_and(|(_, outer)| outer == path);
            let is_wanted = match choice {
                _ if !is_inside || without == Some(index) => false,
                _ if argument.is_required => true,
                Choice::Forced => !value.is_null(),
                Choice::Untried | Choice::Needed => self.has_content(index, value, without),
                Choice::Default | Choice::Unset | Choice::Refused => false,
            };
            if !is_wanted {
                continue;
            }
            let mut inner =
                |instance| Value::from(self.object_at(&argument.path, instance, without, spell));
            let written = match (argument.nesting, value) {
                (Some(Nesting::Many), Value::Array(items)) => items.iter().map(inner).collect(),
                (Some(Nesting::Map), Value::Object(fields)) => {
                    fields.iter().map(|(key, field)| (super::literal(key), inner(field))).collect()
                }
                (Some(Nesting::Single), Value::Object(_)) => inner(value),
                _ if choice == Choice::Forced => spell(argument, value),
                _ => spell(argument, &without_blank_fields(argument, value)),
            };
            body.insert(argument.name().into(), written);
        }
        body
    }

    /// Whether the argument `index` has anything to say where it has `value`.
    fn has_content(&self, index: usize, value: &Value, without: Option<usize>) -> bool {
        let Argument { path, nesting: Some(nesting), .. } = &self.arguments[index] else {
            return !is_blank(value);
        };
        let inner = (index + 1..self.arguments.len())
            .take_while(|inner| self.arguments[*inner].path.len() > path.len())
            .filter(|inner| self.arguments[*inner].path.len() == path.len() + 1);
        let instances = nesting.instances(value);
        inner.filter(|inner| without != Some(*inner)).any(|inner| {
            let mut values = instances.iter().map(|it| &it[self.arguments[inner].name()]);
            match self.choices[inner] {
                Choice::Forced => values.any(|value| !value.is_null()),
                Choice::Untried | Choice::Needed => {
                    values.any(|it| self.has_content(inner, it, without))
                }
                Choice::Default | Choice::Unset | Choice::Refused => false,
            }
        })
    }
}

/// Whether `value` is what the older plugin SDK stores for an argument that is not set.
fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::Bool(true) => false,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}

/// In a list of objects, such as a security group's rules, the schema does not say which fields are
/// optional. A zero may be a port, so numbers stay.
fn without_blank_fields(argument: &Argument, value: &Value) -> Value {
    let mut value = value.clone();
    let objects = value.as_array_mut().filter(|_| !argument.is_sensitive).into_iter().flatten();
    let fields = objects.filter_map(Value::as_object_mut).flat_map(Map::values_mut);
    fields
        .filter(|field| is_blank(field) && !field.is_number())
        .for_each(|field| *field = Value::Null);
    value
}
