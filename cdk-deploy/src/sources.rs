//! From Terraform addresses and bytes of configuration back to constructs and Rust.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use cdk_project::cross_stack::{IMPORT_PREFIX, import_name};
use cdk_project::manifest::HCL_CONFIG;
use cdk_project::source_map::{Origin, Position};
use cdk_project::{SourceMap, files};
use serde::Serialize;

use crate::Stack;
use crate::config::Config;
use crate::secrets::Secrets;

/// A place in the app's Rust.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Location {
    /// The file, as the compiler named it.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The column, counted in characters from 1.
    pub column: u32,
    /// The line's text up to the column, and from it, without secrets. `None` if the file cannot be
    /// read.
    #[serde(skip)]
    pub text: Option<(String, String)>,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Splits an instance's address into the block of the stack that makes it, and the rest:
/// `module.a[0].local_file.b` gives `module.a` and `[0].local_file.b`.
pub fn split_block(address: &str) -> (&str, &str) {
    let has_mode = ["data.", "ephemeral.", "action."].iter().any(|mode| address.starts_with(mode));
    let names = if has_mode { 3 } else { 2 };
    let mut ends = address.match_indices(['.', '[']).map(|(index, _)| index);
    address.split_at(ends.nth(names - 1).unwrap_or(address.len()))
}

/// What is known of where one stack came from. A stack that CDKTF wrote has construct paths, but no
/// Rust.
pub struct Sources {
    project_root: PathBuf,
    map: SourceMap,
    /// The addresses of the resources, data sources and modules.
    blocks: HashSet<String>,
    /// The construct path of each block.
    paths: BTreeMap<String, String>,
    /// The paths at the last deploy: the only record of blocks that the program has lost since.
    former_paths: BTreeMap<String, String>,
    /// The paths that several of those blocks have, since an id need only be unique for a type.
    shared_paths: OnceLock<HashSet<String>>,
    /// The stacks that this one may read, by the address of their remote state.
    producers: BTreeMap<String, String>,
}

impl Sources {
    pub fn new(project_root: &Path, stack: &Stack, config: &Config) -> Self {
        // Without the map errors are less pleasant, which is no reason to refuse a deploy.
        let map = SourceMap::read(&stack.folder).unwrap_or_default();
        let blocks = config.elements().map(|(address, _)| address).collect();
        let in_config = config.elements().filter_map(|(address, body)| {
            Some((address, body["//"]["metadata"]["path"].as_str()?.to_owned()))
        });
        let in_map = map
            .origins()
            .map(|origin| (origin.address.to_owned(), origin.construct_path.to_owned()));
        let paths = in_config.chain(in_map).collect();
        let import = |producer: &String| {
            (format!("data.terraform_remote_state.{}", import_name(producer)), producer.clone())
        };
        let producers = stack.dependencies.iter().map(import).collect();
        Self {
            project_root: project_root.to_owned(),
            blocks,
            paths,
            map,
            former_paths: BTreeMap::new(),
            shared_paths: OnceLock::new(),
            producers,
        }
    }

    /// Adds what [`Sources::remember`] recorded, if anything.
    pub fn recall(self, memory: &Path) -> Self {
        Self { former_paths: files::read_json(memory, 1024).unwrap_or_default(), ..self }
    }

    /// Records the present construct paths, and those of `lost` blocks, whose deletion may yet
    /// fail.
    pub fn remember<'a>(
        &self,
        memory: &Path,
        lost: impl Iterator<Item = &'a str>,
    ) -> cdk_project::Result<bool> {
        let lost =
            lost.filter_map(|address| self.former_paths.get_key_value(split_block(address).0));
        let paths: BTreeMap<_, _> = lost.chain(&self.paths).collect();
        files::write_if_changed(memory, serde_json::json!(paths).to_string().as_bytes())
    }

    /// Learns the Rust literals that are secrets, or parts of one.
    pub fn teach(&self, config: &Config, secrets: &mut Secrets) {
        // The punctuation between the parts of a template says nothing.
        let literals = self.map.secret_literals.iter();
        for literal in
            literals.filter(|text| text.len() > 3 || text.contains(char::is_alphanumeric))
        {
            secrets.learn_text(literal);
        }
        if !self.map.secret_literals.is_empty() {
            return;
        }
        // The map of an app that was built with an earlier `cdk-core` has only the arguments.
        for bytes in self.map.secret_bytes() {
            let argument =
                config.text.get(bytes.start as usize..bytes.end as usize).unwrap_or_default();
            let argument = argument.replace("$${", "${").replace("%%{", "%{");
            let as_json = serde_json::from_str(&format!("{{{argument}}}"));
            let as_hcl = |_| cdk_hcl::to_json::data(HCL_CONFIG.as_ref(), &format!("{argument}\n"));
            secrets.learn(&as_json.or_else(as_hcl).unwrap_or_default());
        }
    }

    pub fn is_from_rust(&self) -> bool {
        !self.map.files.is_empty()
    }

    /// Whether the program has this block.
    pub fn has_block(&self, block: &str) -> bool {
        self.blocks.contains(block)
    }

    /// The construct path of the block that makes, or made, an instance.
    pub fn construct_path(&self, address: &str) -> Option<&str> {
        let block = split_block(address).0;
        self.paths.get(block).or_else(|| self.former_paths.get(block)).map(String::as_str)
    }

    /// The construct paths of the program.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.paths.values().map(String::as_str)
    }

    /// The construct paths at the last deploy.
    pub fn former_paths(&self) -> impl Iterator<Item = &str> {
        self.former_paths.values().map(String::as_str)
    }

    /// The other stack whose remote state `address` is, or is a part of.
    pub fn producer(&self, address: &str) -> Option<&str> {
        self.producers.get(split_block(address).0).map(String::as_str)
    }

    /// What people call an instance: its construct path followed by any key, or else its address.
    pub fn name(&self, address: &str) -> String {
        if let Some(producer) = self.producer(address) {
            return format!("the state of stack {producer}");
        }
        let Some(path) = self.construct_path(address) else { return address.into() };
        // An id may hold anything, but must not be able to redraw a terminal.
        path.replace(char::is_control, "\u{fffd}") + split_block(address).1
    }

    /// The same, followed by the type where blocks of several types have that path.
    pub fn unique_name(&self, address: &str) -> String {
        let shared = self.shared_paths.get_or_init(|| {
            let lost = self.former_paths.iter().filter(|(block, _)| {
                !self.paths.contains_key(*block)
                    && !["var.", "local.", "output.", "provider"]
                        .iter()
                        .any(|it| block.starts_with(it))
            });
            let present = self.paths.iter().filter(|(block, _)| self.has_block(block));
            // A remote state has the path of its first reader, and a name of its own.
            let all = present.chain(lost).filter(|(block, _)| !block.contains(IMPORT_PREFIX));
            let mut seen = HashSet::new();
            let repeats = all.filter(|(_, path)| !seen.insert(*path));
            repeats.map(|(_, path)| path.clone()).collect()
        });
        let name = self.name(address);
        if self.producer(address).is_some() {
            return name;
        }
        match split_block(address).0.rsplit_once('.') {
            Some((kind, _))
                if self.construct_path(address).is_some_and(|it| shared.contains(it)) =>
            {
                format!("{name} ({kind})")
            }
            _ => name,
        }
    }

    /// The call that wrote a byte of the configuration, or else the one that added the block at
    /// `address`. The engine's line numbers are of no use: it counts a `\n` in a string as a line.
    pub fn origin(&self, byte: Option<u32>, address: Option<&str>) -> Option<Origin<'_>> {
        byte.and_then(|byte| self.map.at_byte(byte)).or_else(|| {
            let block = split_block(address?).0;
            self.map.origins().find(|origin| origin.address == block)
        })
    }

    /// The Rust files that made the stack, as far as they can be read.
    pub fn rust_texts(&self) -> impl Iterator<Item = String> {
        self.map.files.iter().filter_map(|file| self.read_rust(file))
    }

    /// The compiler names files from the root of the Cargo workspace, which may be above the
    /// project.
    fn read_rust(&self, file: &str) -> Option<String> {
        let mut paths = self.project_root.ancestors().map(|folder| folder.join(file));
        files::read_text(&paths.find(|path| path.is_file())?, 64).ok()
    }

    /// The call of `app.synth()`.
    pub fn synth_call(&self, secrets: &Secrets) -> Option<Location> {
        let Position(file, line, column) = self.map.synth;
        Some(self.locate(self.map.files.get(file as usize)?, line, column, secrets))
    }

    pub fn locate(&self, file: &str, line: u32, column: u32, secrets: &Secrets) -> Location {
        let read_line = || {
            let source = self.read_rust(file)?;
            let mut text = source.lines().nth(line.checked_sub(1)? as usize)?.to_owned();
            let index = |text: &str, column: u32| {
                Some(text.char_indices().nth(column.checked_sub(1)? as usize)?.0)
            };
            // Escapes and macros spell a secret in ways that no search finds, so the line ends at
            // its setter.
            let is_here = |at: &&Position| {
                at.1 == line && self.map.files.get(at.0 as usize).is_some_and(|f| f == file)
            };
            if let Some(setter) = self.map.secrets.iter().filter(is_here).map(|at| at.2).min() {
                let start = index(&text, setter).filter(|_| column <= setter)?;
                text.replace_range(start + text[start..].find('(')?.., "(…)");
            }
            let (before, after) = text.split_at(index(&text, column)?);
            Some((secrets.hide(before), secrets.hide(after)))
        };
        Location { file: file.to_owned(), line, column, text: read_line() }
    }
}

#[cfg(test)]
mod tests {
    use super::split_block;

    #[test]
    fn an_address_is_split_after_its_block() {
        for (block, rest) in [
            ("local_file.a", ""),
            ("local_file.a", r#"["x.y[0]"]"#),
            ("data.local_file.a", "[0]"),
            ("module.a", "[0].module.b.local_file.c"),
        ] {
            assert_eq!(split_block(&format!("{block}{rest}")), (block, rest));
        }
    }
}
