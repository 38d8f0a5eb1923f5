//! The construct tree with every element's address, and the faults that the steps of synthesis have
//! found.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use cdk_project::Problem;

use crate::address::is_identifier;
use crate::error::{At, Error, Fault, Locate};
use crate::logical_id::logical_id;
use crate::model::element::{ElementData, ElementKind, Source};
use crate::model::ids::{ElementId, Id, IdVec, StackId};
use crate::model::term::Term;
use crate::model::tree::{Reference, SharedTree, Tree};

/// Names that a module call uses itself, so that no variable can have them.
const RESERVED_VARIABLE_NAMES: [&str; 10] = [
    "_",
    "count",
    "depends_on",
    "for_each",
    "lifecycle",
    "locals",
    "provider",
    "providers",
    "source",
    "version",
];

const NAME_RULE: &str = "use letters, digits, `_` and `-`, starting with a letter or `_`";

pub(super) struct Program<'a> {
    pub tree: &'a Tree,
    shared: &'a SharedTree,
    addresses: IdVec<ElementId, Address>,
    /// The elements of each stack, in the order in which they were added.
    pub members: IdVec<StackId, Vec<ElementId>>,
    faults: RefCell<Vec<Fault>>,
}

struct Address {
    text: String,
    /// Where its last name starts.
    name_start: usize,
}

impl<'a> Program<'a> {
    pub fn new(shared: &'a SharedTree, tree: &'a Tree) -> Self {
        let (members, faults) = (tree.stacks.defaults(), RefCell::new(tree.faults.clone()));
        let mut program = Self { tree, shared, addresses: IdVec::default(), members, faults };
        program.check_stack_names();
        for element in tree.elements.ids() {
            program.members[tree.stack_of(element)].push(element);
            let address = program.make_address(element);
            program.addresses.push(address);
        }
        program
    }

    /// How Terraform refers to `element`. For a provider, that is its name and alias.
    pub fn address(&self, element: ElementId) -> &str {
        &self.addresses[element].text
    }

    /// The logical id of `element`, the name of a variable or output, or the alias of a provider.
    pub fn name(&self, element: ElementId) -> &str {
        let address = &self.addresses[element];
        &address.text[address.name_start..]
    }

    pub fn stack_name(&self, stack: StackId) -> &'a str {
        &self.tree.stacks[stack].name
    }

    /// The id in `reference`, unless it belongs to another app.
    pub fn resolve<I: Id>(&self, reference: &Reference<I>) -> Option<I> {
        reference.id_in(self.shared)
    }

    /// The element that `term` is, or is a part of.
    pub fn element_of(&self, term: &Term) -> Option<ElementId> {
        self.resolve(term.root().as_reference()?)
    }

    /// An element's path and the call that added it, for a message about another element.
    pub fn describe(&self, element: ElementId) -> String {
        format!("{} ({})", self.tree.element_path(element), self.tree.element(element).at)
    }

    pub fn report(&self, element: ElementId, at: At, problem: Problem) {
        self.report_at(self.tree.element_path(element), at, problem);
    }

    pub fn report_at(&self, construct_path: impl Into<String>, at: At, problem: Problem) {
        self.faults.borrow_mut().push(problem.at(construct_path, at));
    }

    pub fn report_all(&self, faults: Vec<Fault>) {
        self.faults.borrow_mut().extend(faults);
    }

    /// Fails if any fault was reported. They come in the order of the source code.
    pub fn fail_if_faults(&self) -> Result<(), Error> {
        let mut faults = self.faults.take();
        let mut seen = HashSet::new();
        faults.retain(|fault| seen.insert(fault.clone()));
        cdk_project::ordered::sort_by(&mut faults, |a, b| a.location.cmp(b.location));
        if faults.is_empty() { Ok(()) } else { Err(Error::Faults(faults)) }
    }

    /// Reports `name` unless Terraform allows it.
    pub fn check_name(&self, element: ElementId, at: At, what: &str, name: &str) {
        if !is_identifier(name) {
            self.report(
                element,
                at,
                Problem::new(format!("{name:?} is not a valid {what}"), NAME_RULE),
            );
        }
    }

    fn make_address(&self, element: ElementId) -> Address {
        let data = self.tree.element(element);
        if matches!(data.source, Source::Type(_) | Source::UntypedProvider(_)) {
            self.check_name(element, data.at, "name of a type or a provider", data.type_name());
        }
        let name = self.make_name(element, data);
        let separator = if data.type_name().is_empty() || name.is_empty() { "" } else { "." };
        let text = [data.kind.address_prefix(), data.type_name(), separator, &name].concat();
        Address { name_start: text.len() - name.len(), text }
    }

    fn make_name(&self, element: ElementId, data: &ElementData) -> String {
        let checked = |what, name: &str, at| {
            self.check_name(element, at, what, name);
            name.to_owned()
        };
        let report = |cause: String, fix| self.report(element, data.at, Problem::new(cause, fix));
        match (data.kind, &data.source) {
            (ElementKind::Import | ElementKind::Moved | ElementKind::Removed, _) => String::new(),
            (_, Source::Header(header)) => {
                if ElementKind::is_keyword(&header[0]) {
                    report(
                        format!("`{}` blocks have builders of their own", header[0]),
                        "see the module `untyped`",
                    );
                }
                checked("keyword", &header[0], data.at);
                header.join(".")
            }
            (ElementKind::Provider, _) => match data.body.value("alias") {
                Some(alias) => checked("alias", alias.as_text().unwrap_or_default(), data.at),
                None => String::new(),
            },
            (ElementKind::Variable | ElementKind::Output, _) => {
                if data.kind == ElementKind::Variable
                    && RESERVED_VARIABLE_NAMES.contains(&&*data.id)
                {
                    report(
                        format!(
                            "Terraform reserves the name `{}`, so no variable can have it",
                            data.id
                        ),
                        "rename it",
                    );
                }
                checked("name", &data.id, data.at)
            }
            _ => match data.body.meta().and_then(|meta| meta.logical_id.as_ref()) {
                Some((id, at)) => checked("logical id", id, at),
                None => logical_id(&self.tree.element_steps(element)[1..]).unwrap_or_else(|| {
                    report(
                        "every id in the path is `Default`, which leaves no name".into(),
                        "give one of them another",
                    );
                    "Default".into()
                }),
            },
        }
    }

    /// A stack's name becomes the name of a folder and of a state file, on any system.
    fn check_stack_names(&self) {
        let mut folders = HashMap::new();
        for stack in self.tree.stacks.iter() {
            let name = &*stack.name;
            let folder = name.to_lowercase();
            let stem = folder.split('.').next().unwrap_or_default();
            let is_device = matches!(stem, "con" | "prn" | "aux" | "nul")
                || matches!(
                    stem.as_bytes(),
                    [b'c', b'o', b'm', b'1'..=b'9'] | [b'l', b'p', b't', b'1'..=b'9']
                );
            let is_portable = (1..=200).contains(&name.len())
                && name.chars().all(|letter| letter.is_alphanumeric() || "_-.".contains(letter))
                && !name.starts_with(['.', '-'])
                && !name.ends_with('.');
            let problem = if !is_portable || is_device {
                Problem::new(
                    format!(
                        "{name:?} cannot name a stack, because it is not a safe name for a folder \
                         on every system"
                    ),
                    "use up to 200 letters, digits, `_`, `-` and inner dots, and no Windows \
                     device name such as `nul`",
                )
            } else if let Some(other) = folders.insert(folder, stack) {
                Problem::new(
                    format!(
                        "the stacks {name:?} and {:?} ({}) differ only in case, so on some \
                         systems they would share a folder and a state file",
                        other.name, other.at
                    ),
                    "rename one of them",
                )
            } else {
                continue;
            };
            self.report_at(name, stack.at, problem);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::support::{app_faults, assert_mentions};

    #[test]
    fn a_stack_name_must_be_a_safe_folder_name() {
        for name in [
            "",
            ".",
            "..",
            "a/b",
            "a\\b",
            "../x",
            "a b",
            "x.",
            "NUL",
            "com1.x",
            "-x",
            &"x".repeat(201),
        ] {
            assert_mentions(&app_faults(|app| drop(app.stack(name))), &["cannot name a stack"]);
        }
        assert_mentions(
            &app_faults(|app| drop((app.stack("Web"), app.stack("web")))),
            &["differ only in case"],
        );
    }
}
