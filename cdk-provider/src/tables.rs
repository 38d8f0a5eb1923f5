//! Text that the compiler writes: names, and the tables of [`cdk_project::schema_table`].
//!
//! `cdk-core` wants these as constants, while a derive sees only one of the structs that they are
//! made from. Each function runs twice: first with no room, to measure.

use cdk_core::binding::Mode;

use crate::registry::Signature;
use crate::value::{Field, Shape};

/// Text of at most `N` bytes.
pub struct Text<const N: usize> {
    bytes: [u8; N],
    /// How long it would be with enough room.
    pub len: usize,
}

impl<const N: usize> Text<N> {
    const EMPTY: Self = Self { bytes: [0; N], len: 0 };

    /// The text, which must have fitted.
    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }

    const fn push(&mut self, mut parts: &[&str]) {
        while let [part, rest @ ..] = parts {
            if self.len + part.len() <= N {
                let room = self.bytes.split_at_mut(self.len).1.split_at_mut(part.len()).0;
                room.copy_from_slice(part.as_bytes());
            }
            self.len += part.len();
            parts = rest;
        }
    }

    const fn start_entry(&mut self) {
        self.push(if self.len == 0 { &[] } else { &[" "] });
    }

    const fn push_type(&mut self, shape: Shape) {
        let (name, item) = match shape {
            Shape::Bool => ("bool", None),
            Shape::Number => ("number", None),
            Shape::Text => ("string", None),
            Shape::Object(_) => ("object", None),
            Shape::List(item) => ("list", Some(*item)),
            Shape::Set(item) => ("set", Some(*item)),
            Shape::Map(item) => ("map", Some(*item)),
        };
        self.push(&[name]);
        if let Some(item) = item {
            self.push(&["("]);
            self.push_type(item);
            self.push(&[")"]);
        }
    }

    const fn push_secrets(&mut self, parent: Option<&Parent<'_>>, mut fields: &[Field]) {
        while let [field, rest @ ..] = fields {
            if field.is_wholly_sensitive() {
                self.start_entry();
                self.push_path(parent);
                self.push(&[field.name]);
            } else if let Some((mode, inner)) = field.shape.nesting() {
                self.push_secrets(Some(&Parent { parent, name: field.name, mode }), inner);
            }
            fields = rest;
        }
    }

    const fn push_path(&mut self, parent: Option<&Parent<'_>>) {
        let Some(&Parent { parent, name, mode }) = parent else { return };
        self.push_path(parent);
        let step = match mode {
            Mode::Single => ".",
            Mode::List | Mode::Map => ".*.",
            Mode::Set => ".+.",
        };
        self.push(&[name, step]);
    }
}

/// The attributes around a nested one.
struct Parent<'a> {
    parent: Option<&'a Parent<'a>>,
    name: &'static str,
    mode: Mode,
}

/// The parts, one after the other.
pub const fn joined<const N: usize>(parts: &[&str]) -> Text<N> {
    let mut text = Text::EMPTY;
    text.push(parts);
    text
}

/// The table of the arguments and their types.
pub const fn argument_table<const N: usize>(mut arguments: &[Field]) -> Text<N> {
    let mut text = Text::EMPTY;
    while let [field, rest @ ..] = arguments {
        text.start_entry();
        text.push(&[field.name, "="]);
        text.push_type(field.shape);
        arguments = rest;
    }
    text
}

/// The table of the sensitive attributes.
pub const fn secret_table<const N: usize>(arguments: &[Field], outputs: &[Field]) -> Text<N> {
    let mut text = Text::EMPTY;
    text.push_secrets(None, arguments);
    text.push_secrets(None, outputs);
    text
}

/// The table of the write-only arguments.
pub const fn write_only_table<const N: usize>(mut arguments: &[Field]) -> Text<N> {
    let mut text = Text::EMPTY;
    while let [field, rest @ ..] = arguments {
        if field.write_only {
            text.start_entry();
            text.push(&[field.name]);
        }
        arguments = rest;
    }
    text
}

/// Stops the build if the outputs and the arguments do not fit together.
pub const fn check_outputs(&Signature { arguments, mut outputs, .. }: &Signature) {
    const fn refuse(parts: &[&str]) {
        panic!("{}", joined::<1024>(parts).as_str());
    }
    while let [output, rest @ ..] = outputs {
        if has_field(arguments, output.name) {
            refuse(&["`", output.name, "` is both an argument and an output; rename one of them"]);
        }
        let mut names = if let Some(names) = output.changes_with { names } else { &[] };
        while let [name, rest @ ..] = names {
            if !has_field(arguments, name) {
                refuse(&["`", output.name, "` changes with `", name, "`, which is no argument"]);
            }
            names = rest;
        }
        outputs = rest;
    }
}

const fn has_field(mut fields: &[Field], name: &str) -> bool {
    while let [field, rest @ ..] = fields {
        // Constants cannot use `==` on text, and no name has a capital.
        if field.name.eq_ignore_ascii_case(name) {
            return true;
        }
        fields = rest;
    }
    false
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use cdk_project::schema_table::Step::{Field as Name, Item, SetItem};
    use cdk_project::schema_table::{write_arguments, write_paths};

    use super::*;
    use crate::PlainValue;
    use crate::value::Fields;

    #[derive(PlainValue, PartialEq, Eq, PartialOrd, Ord)]
    struct Login {
        user: String,
        #[resource(sensitive)]
        key: String,
    }

    #[derive(PlainValue)]
    struct Outer {
        one: Login,
        set: BTreeSet<Login>,
        map: BTreeMap<String, Login>,
        deep: Vec<Vec<Login>>,
    }

    #[test]
    fn the_tables_are_those_that_the_generator_would_write() {
        let secrets = write_paths([
            vec![Name("one"), Name("key")],
            vec![Name("set"), SetItem, Name("key")],
            vec![Name("map"), Item, Name("key")],
            vec![Name("deep")],
            vec![Name("key")],
        ]);
        assert_eq!(crate::const_text!(secret_table(Outer::FIELDS, Login::FIELDS)), secrets);
        let types = ["object", "set(object)", "map(object)", "list(list(object))"].map(Into::into);
        let arguments = write_arguments(["one", "set", "map", "deep"].into_iter().zip(types));
        assert_eq!(argument_table::<99>(Outer::FIELDS).as_str(), arguments);
    }

    #[test]
    #[should_panic = "`user` is both an argument and an output"]
    fn an_output_cannot_have_the_name_of_an_argument() {
        let (arguments, outputs) = (Login::FIELDS, Login::FIELDS);
        check_outputs(&Signature {
            type_name: "",
            description: "",
            version: 0,
            arguments,
            outputs,
        });
    }
}
