//! The tables in which generated bindings describe a schema to `cdk-core`.
//!
//! A table is one string of entries between spaces, which costs the compiler far less than an array
//! does. The generator writes them with this module, and synthesis reads them with it.

/// The type that a table of arguments gives to a nested block.
pub const BLOCK: &str = "block";

/// One step on the way from an element to a value inside it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Step<'a> {
    /// An attribute or a nested block.
    Field(&'a str),
    /// Each item of a list or a map.
    Item,
    /// Each item of a set. Terraform moves a mark on any part of one to the whole set.
    SetItem,
}

impl<'a> Step<'a> {
    fn text(self) -> &'a str {
        match self {
            Self::Field(name) => name,
            Self::Item => "*",
            Self::SetItem => "+",
        }
    }

    fn parse(text: &'a str) -> Self {
        let is_written_so = |step: &Self| step.text() == text;
        [Self::Item, Self::SetItem].into_iter().find(is_written_so).unwrap_or(Self::Field(text))
    }
}

/// Whether a table can hold the name of an attribute.
pub fn can_hold(name: &str) -> bool {
    let is_separator = |letter: char| letter.is_whitespace() || ".=".contains(letter);
    !name.is_empty() && !name.contains(is_separator) && Step::parse(name) == Step::Field(name)
}

/// A table of paths, such as `password users.+.key`.
pub fn write_paths<'a>(paths: impl IntoIterator<Item = Vec<Step<'a>>>) -> String {
    let write = |path: Vec<Step<'_>>| Vec::from_iter(path.into_iter().map(Step::text)).join(".");
    Vec::from_iter(paths.into_iter().map(write)).join(" ")
}

/// The steps of each path in a table of paths.
pub fn read_paths(table: &str) -> impl Iterator<Item = impl Iterator<Item = Step<'_>>> {
    table.split_ascii_whitespace().map(|path| path.split('.').map(Step::parse))
}

/// Whether the `names` of some nested blocks and an argument lead to, or into, a path of the table.
pub fn covers(table: &str, names: &[&str]) -> bool {
    let Some(first) = names.first() else { return false };
    // Synthesis asks this about every argument. In a debug build, one pass over the bytes settles
    // nearly all of them many times faster than splitting the table does.
    let (mut rest, mut previous, mut goes_deeper) = (table.as_bytes(), b' ', false);
    while let [byte, after @ ..] = rest {
        if previous == b' ' {
            let (mut entry, mut name) = (rest, first.as_bytes());
            while let ([a, entry_rest @ ..], [b, name_rest @ ..]) = (entry, name)
                && *a == *b
            {
                (entry, name) = (entry_rest, name_rest);
            }
            match (name, entry) {
                ([], [] | [b' ', ..]) => return true,
                ([], [b'.', ..]) => goes_deeper = true,
                _ => {}
            }
        }
        (rest, previous) = (after, *byte);
    }
    goes_deeper
        && read_paths(table).any(|mut path| {
            let mut names = names.iter();
            path.all(|step| match step {
                Step::Field(name) => names.next() == Some(&name),
                Step::Item | Step::SetItem => true,
            })
        })
}

/// A table of arguments, from the name and the type of each. A type has no white space.
pub fn write_arguments<'a>(arguments: impl IntoIterator<Item = (&'a str, String)>) -> String {
    Vec::from_iter(arguments.into_iter().map(|(name, ty)| format!("{name}={ty}"))).join(" ")
}

/// The type of the argument `name` in a table of arguments.
pub fn argument_type<'a>(table: &'a str, name: &str) -> Option<&'a str> {
    table.split_ascii_whitespace().find_map(|entry| entry.strip_prefix(name)?.strip_prefix('='))
}

#[cfg(test)]
mod tests {
    use super::Step::*;
    use super::*;

    #[test]
    fn paths_read_back_as_written() {
        let paths = [vec![Field("key")], vec![Field("a"), Item, Field("b"), SetItem, Field("c")]];
        let table = write_paths(paths.clone());
        assert_eq!(Vec::from_iter(read_paths(&table).map(Vec::from_iter)), paths);
        assert!(covers(&table, &["a", "b", "c"]) && covers(&table, &["key", "inner"]));
        assert!(!covers(&table, &["a", "b"]) && !covers(&table, &["c"]));
        assert!(!covers(&table, &["ke"]) && !covers(&table, &["keys"]));
        assert_eq!(
            ["a-b", "*", "+", "a.b", "a b", ""].map(can_hold).map(u8::from),
            [1, 0, 0, 0, 0, 0]
        );
    }

    #[test]
    fn an_argument_is_found_by_its_whole_name() {
        let table = write_arguments([("tags_all", "any".into()), ("tags", BLOCK.into())]);
        assert_eq!(["tags", "tag"].map(|name| argument_type(&table, name)), [Some(BLOCK), None]);
    }
}
