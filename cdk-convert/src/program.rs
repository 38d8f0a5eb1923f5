//! The source files of the program, from its outline and its statements.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use cdk_hcl::Location;

use crate::code::{Code, Page, row};
use crate::outline::{Outline, Part};

use crate::paths::{FILES_FOLDER, Paths};
use crate::translate::{Statement, Translation};

const MAIN: &str = "main";
const TYPES: &str = "types";

/// One source file.
#[derive(Default)]
struct Module {
    items: Vec<Code>,
    deprecated: BTreeSet<String>,
    /// The comments that belong to no statement.
    trailing: Vec<String>,
}

struct Writer<'a> {
    outline: &'a Outline,
    statements: &'a [Statement],
    /// Whether the program is one file.
    is_flat: bool,
}

/// The files of `src/`.
pub fn write(
    outline: &Outline,
    mut translation: Translation,
    files: usize,
    paths: &Paths,
) -> BTreeMap<PathBuf, String> {
    let writer = Writer {
        outline,
        statements: &translation.statements,
        is_flat: outline.modules.len() <= 1,
    };
    let mut modules = BTreeMap::<&str, Module>::new();
    let mut homes = BTreeMap::from([
        ("BTreeMap", "std::collections".into()),
        ("BTreeSet", "std::collections".into()),
    ]);
    for (name, declaration) in &translation.structs {
        modules.entry(writer.home(TYPES)).or_default().items.push(declaration.clone());
        homes.insert(name, format!("crate::{}", writer.home(TYPES)));
    }

    let mut main = vec!["let app = App::new()?;".into(), "let stack = app.default_stack();".into()];
    main.extend(paths.copied.iter().map(|path| copy_in(path, &paths.credentials)));
    let mut steps = Vec::new();
    for (index, part) in outline.parts.iter().enumerate() {
        let module = modules.entry(writer.home(&part.module)).or_default();
        module
            .deprecated
            .extend(part.items.iter().flat_map(|item| writer.statements[*item].deprecated.clone()));
        if outline.parts.len() == 1 {
            steps = writer.body(part);
        } else {
            steps.push(writer.function(index, part, &mut module.items));
            homes.insert(&part.exports, format!("crate::{}", writer.home(&part.module)));
        }
    }
    let body =
        [main, steps, vec!["app.synth()".into()]].into_iter().filter(|group| !group.is_empty());
    let body = Vec::from_iter(body.map(Code::paragraph));
    modules
        .entry(MAIN)
        .or_default()
        .items
        .push(Code::block("fn main() -> cdk_core::Result<()> ".into(), body));

    for file in 0..files {
        let module = outline.modules.get(&file).map_or(MAIN, |module| writer.home(module));
        let comments = translation.comments.take(Location { file, line: 0, last_line: usize::MAX });
        modules.entry(module).or_default().trailing.extend(comments);
    }
    let children = Vec::from_iter(modules.keys().copied().filter(|name| *name != MAIN));
    let file = |(name, module): (&&str, &Module)| {
        (
            format!("{name}.rs").into(),
            module.text(name, if *name == MAIN { &children } else { &[] }, &homes),
        )
    };
    modules.iter().map(file).collect()
}

/// The statements of an outline that has one part.
pub fn statements(outline: &Outline, statements: &[Statement]) -> Vec<Code> {
    let writer = Writer { outline, statements, is_flat: true };
    outline.parts.iter().flat_map(|part| writer.body(part)).collect()
}

/// The statement that copies `path` into the stack's folder.
fn copy_in(path: &str, credentials: &[String]) -> Code {
    let stack = Code::from("stack");
    if path != FILES_FOLDER || credentials.is_empty() {
        return row![stack.method("copy_in", [Code::string(path)]), ";"];
    }
    let names = Code::list("[", credentials.iter().map(|name| Code::string(name)), "]");
    row![stack.method("copy_in_including", [Code::string(path), names]), ";"]
}

impl<'a> Writer<'a> {
    fn home(&self, module: &'a str) -> &'a str {
        if self.is_flat { MAIN } else { module }
    }

    fn body(&self, part: &Part) -> Vec<Code> {
        let mut body = Vec::new();
        for &item in &part.items {
            let statement = &self.statements[item];
            let start = match statement.users.is_empty() {
                false => format!("let {} = ", self.outline.places[item].1),
                true => String::new(),
            };
            let last = statement.code.clone().map(|code| row![start, code, ";"]);
            let mut lines =
                match statement.if_unused.as_ref().filter(|_| statement.users.is_empty()) {
                    Some(alone) => vec![alone.clone().skipped_if_deep()],
                    None => statement
                        .before
                        .iter()
                        .cloned()
                        .chain(last)
                        .map(Code::skipped_if_deep)
                        .collect(),
                };
            if lines.is_empty() && statement.comments.is_empty() {
                continue;
            }
            body.push(
                if lines.len() == 1 { lines.remove(0) } else { Code::lines(lines) }
                    .with_comments(statement.comments.clone()),
            );
        }
        body
    }

    /// Adds the function of a part, and the struct that it returns. Returns the statement that
    /// calls it.
    fn function(&self, index: usize, part: &Part, items: &mut Vec<Code>) -> Code {
        let items_used_by = |other: &Part, user: &dyn Fn(usize) -> bool| -> Vec<usize> {
            other
                .items
                .iter()
                .copied()
                .filter(|item| self.statements[*item].users.iter().any(|by| user(*by)))
                .collect()
        };
        let inputs = self.outline.parts[..index]
            .iter()
            .filter(|other| !items_used_by(other, &|by| by == index).is_empty());
        let (parameters, arguments): (Vec<Code>, Vec<Code>) = inputs
            .map(|Part { variable, exports, .. }| {
                (format!("{variable}: &{exports}").into(), format!("&{variable}").into())
            })
            .unzip();
        let path = if self.is_flat { String::new() } else { format!("{}::", part.module) };
        let call = Code::call(
            &format!("{path}{}", part.function),
            [vec!["&stack".into()], arguments].concat(),
        );
        let (mut body, exported) = (self.body(part), items_used_by(part, &|by| by != index));
        let mut names = BTreeSet::new();
        body.iter().for_each(|statement| statement.collect_names(&mut names));
        let stack = if names.contains("stack") { "stack: &Stack" } else { "_: &Stack" };
        let signature = Code::call(
            &format!("pub fn {}", part.function),
            [vec![stack.into()], parameters].concat(),
        );
        if exported.is_empty() {
            items.push(Code::block(row![signature, " "], body));
            return row![call, ";"];
        }

        let name = |item: &usize| &self.outline.places[*item].1;
        let field = |item| {
            Code::lines(vec![
                format!("pub {}: {}", name(item), self.statements[*item].type_name).into(),
            ])
        };
        items.push(Code::list(
            format!("pub struct {} {{ ", part.exports),
            exported.iter().map(field),
            " }",
        ));
        let result = Code::list(
            format!("{} {{ ", part.exports),
            exported.iter().map(|item| name(item).into()),
            " }",
        );
        body.push(Code::paragraph(vec![result]));
        items.push(Code::block(row![signature, format!(" -> {} ", part.exports)], body));
        row![format!("let {} = ", part.variable), call, ";"]
    }
}

impl Module {
    /// `homes` has the module of each name that needs an import.
    fn text(&self, name: &str, children: &[&str], homes: &BTreeMap<&str, String>) -> String {
        let mut sections = Vec::new();
        if !self.deprecated.is_empty() {
            let names = Vec::from_iter(self.deprecated.iter().map(String::as_str));
            let lines = names.chunks(3).map(|some| format!("- {}", some.join(", ")));
            let comments =
                ["The configuration uses what its providers or modules have deprecated:".into()];
            sections.push(
                Code::from("#![allow(deprecated)]")
                    .with_comments(comments.into_iter().chain(lines).collect()),
            );
        }
        sections.extend((!children.is_empty()).then(|| {
            Code::lines(children.iter().map(|child| format!("mod {child};").into()).collect())
        }));

        let mut used = BTreeSet::new();
        self.items.iter().for_each(|item| item.collect_names(&mut used));
        let mut imports = BTreeMap::<&str, Vec<Code>>::new();
        for used in used {
            let home = homes.get(used).or_else(|| homes.get(used.strip_suffix("Ref")?));
            if let Some(home) = home.filter(|home| **home != format!("crate::{name}")) {
                imports.entry(home).or_default().push(used.into());
            }
        }
        let import = |(home, mut names): (&str, Vec<Code>)| match names.len() {
            1 => row![format!("use {home}::"), names.remove(0), ";"],
            _ => Code::list(format!("use {home}::{{"), names, "};"),
        };
        let standard = imports.remove_entry("std::collections").map(import);
        sections.extend(standard.into_iter().chain(["use cdk_core::prelude::*;".into()]));
        sections.extend(
            (!imports.is_empty()).then(|| Code::lines(imports.into_iter().map(import).collect())),
        );
        sections.extend(self.items.iter().cloned());
        sections.extend(
            (!self.trailing.is_empty())
                .then(|| Code::from("").with_comments(self.trailing.clone())),
        );

        let mut page = Page::default();
        page.statements(
            &Vec::from_iter(sections.into_iter().map(|section| Code::lines(vec![section]))),
            0,
        );
        format!("{}\n", page.text.trim())
    }
}
