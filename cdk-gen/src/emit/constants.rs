//! Allowed values, as constants and in the documentation of setters.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use super::code::{Code, put};
use super::docs;
use crate::model::values::{ValueTable, ValuesId};
use crate::model::{Field, Shape, Type, names};
use crate::schema::allowed::{Allowed, Numbers, Unasked};

/// How many values a setter's documentation lists.
const MOST_LISTED: usize = 24;

/// Writes the constants of one file.
pub struct Constants<'a> {
    pub table: &'a ValueTable,
    /// Whether a setter's documentation lists its values. A JSON Schema's description has them.
    pub lists_values: bool,
    /// The module of each list so far. Lists repeat, and a re-export compiles faster.
    written: HashMap<&'a BTreeSet<String>, String>,
}

impl Default for Constants<'_> {
    fn default() -> Self {
        static EMPTY: LazyLock<ValueTable> = LazyLock::new(ValueTable::default);
        Self::new(&EMPTY)
    }
}

impl<'a> Constants<'a> {
    pub fn new(table: &'a ValueTable) -> Self {
        Self { table, lists_values: true, written: HashMap::new() }
    }

    /// Whether [`Constants::write`] writes anything.
    pub fn has_any(&self, shape: &Shape, values: ValuesId) -> bool {
        match self.table.unasked {
            Some(_) => shape.fields.iter().any(takes_strings),
            None => self.table[values].arguments.values().any(|it| !it.strings.is_empty()),
        }
    }

    /// Writes a module for each argument with a list, in the current one, whose path is `module`.
    pub fn write(&mut self, code: &mut Code, module: &str, shape: &Shape, values: ValuesId) {
        if !self.has_any(shape, values) {
            return;
        }
        let table = self.table;
        for (field, name) in module_names(shape) {
            if let Some(unasked) = table.unasked.as_ref().filter(|_| takes_strings(field)) {
                // The compiler shows this line to whoever names the module.
                put!(code, "#[cfg(false)] pub mod {name} {{}} // {}", explanation(unasked));
            }
            let strings = table[values].arguments.get(&field.name).map(|it| &it.strings);
            let Some(strings) = strings.filter(|strings| !strings.is_empty()) else { continue };
            if let Some(first) = self.written.get(strings) {
                put!(code, "pub use {first} as {name};");
                continue;
            }
            code.open(format_args!("pub mod {name}"));
            for (constant, value) in names::constants(strings) {
                put!(code, "pub const {constant}: &str = {value:?};");
            }
            code.close();
            self.written.insert(strings, format!("{module}::{name}"));
        }
    }

    /// What the setter of `field` says of its values. Its `shape` has the module `module`, and has
    /// each of `uses` somewhere.
    pub fn note(&self, module: &str, shape: &Shape, field: &Field, uses: &[ValuesId]) -> String {
        let each = || uses.iter().map(|values| self.table[*values].arguments.get(&field.name));
        let Some(first) = each().flatten().next() else { return String::new() };
        let mut all = Allowed::default();
        each().flatten().for_each(|allowed| all.merge(allowed));
        let (values, is_collection) =
            (listed(&all), !matches!(field.ty, Type::String | Type::Number));
        let mut note = if !self.lists_values {
            String::new()
        } else if each().any(|allowed| allowed != Some(first)) {
            format!("What it takes depends on where the block is used. Known values: {values}.")
        } else if all.has_other_rule {
            format!("Known values: {values}. The provider may take others.")
        } else {
            format!("Allowed {}: {values}.", if is_collection { "items" } else { "values" })
        };
        if !all.strings.is_empty()
            && let Some((_, name)) = module_names(shape).find(|(one, _)| one.name == field.name)
        {
            note += &format!(" The constants are in `{module}::{name}`.");
        }
        note.trim_start().to_owned()
    }
}

fn explanation(unasked: &Unasked) -> &'static str {
    match unasked {
        Unasked::SavedSchema => "A saved schema has no allowed values. Write the string.",
        Unasked::Failed(_) => "The provider could not be asked. Run `cargo cdktf get --force`.",
    }
}

fn takes_strings(field: &Field) -> bool {
    let mut ty = &field.ty;
    while let Type::List(item) | Type::Set(item) = ty {
        ty = item;
    }
    field.setter.is_some() && *ty == Type::String
}

/// The module for each argument's constants. All are named, so that no name depends on the values.
fn module_names(shape: &Shape) -> impl Iterator<Item = (&Field, String)> {
    let is_plain = |field: &&Field| field.setter.is_some() && field.ty.objects().is_empty();
    let fields = Vec::from_iter(shape.fields.iter().filter(is_plain));
    let beside = shape.objects().into_iter().map(|object| &object.names);
    let taken = beside.flat_map(|names| [&*names.module, &names.handle, &names.builder]);
    let wanted = Vec::from_iter(fields.iter().map(|field| field.name.as_str()));
    let names = names::modules(&wanted, &Vec::from_iter(taken));
    fields.into_iter().zip(names)
}

fn listed(allowed: &Allowed) -> String {
    let strings = allowed.strings.iter().map(|value| match value.trim() {
        trimmed if trimmed.is_empty() || trimmed != value => format!("`{value:?}`"),
        _ => docs::code_span(value),
    });
    let numbers = allowed.numbers.iter().map(|numbers| match numbers {
        Numbers::Exactly(number) => number.clone(),
        Numbers::AtLeast(min) => format!("at least {min}"),
        Numbers::Between(min, max) => format!("{min} to {max}"),
    });
    let shown = Vec::from_iter(strings.chain(numbers).take(MOST_LISTED)).join(", ");
    match (allowed.strings.len() + allowed.numbers.len()).saturating_sub(MOST_LISTED) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
