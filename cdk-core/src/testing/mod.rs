//! Unit tests for constructs. They go through the real synthesis, in memory, and need no project
//! and no Terraform.
//!
//! ```
//! use cdk_core::prelude::*;
//! use cdk_core::testing;
//!
//! let stack = testing::stack();
//! let first = TerraformData::builder().input("one").add_to(&stack, "first");
//! TerraformData::builder().input(first.id()).add_to(&stack.scope("inner"), "second");
//!
//! let config = testing::synth(&stack);
//! assert_eq!(config.all::<TerraformData>().len(), 2);
//! config.at("inner/second").assert_matches(object!({ "input": first.id() }));
//! ```

mod compare;

use std::panic::Location;
use std::path::{Path, PathBuf};
use std::{env, fmt};

use cdk_project::manifest::{Annotation, Level};
use cdk_project::ordered::SmallMap;
use cdk_project::{Problem, files};
use compare::{Strictness, differences};

use crate::app::App;
use crate::aspect::{AnyElement, Selector};
use crate::construct::Stack;
use crate::error::Result;
use crate::expr::Value;
use crate::model::ids::ElementId;
use crate::settings::Settings;
use crate::synth as synthesis;

use serde_json::Value as Json;

/// Set to anything but nothing or `0`, it makes [`Synthesized::assert_snapshot`] write its file.
const UPDATE_SNAPSHOTS: &str = "UPDATE_SNAPSHOTS";

/// An app that reads no `cdktf.json` and whose `synth` writes nothing. Assets are relative to the
/// package under test.
pub fn app() -> App {
    App::with(Settings::in_memory(package_dir()))
}

/// The default stack of a new [`app`].
#[track_caller]
pub fn stack() -> Stack {
    app().default_stack()
}

/// Synthesizes the app of `stack` in memory, and returns that stack's configuration.
///
/// # Panics
/// If synthesis finds a fault.
#[track_caller]
pub fn synth(stack: &Stack) -> Synthesized {
    match try_synth(stack) {
        Ok(config) => config,
        Err(error) => panic!("{error}"),
    }
}

/// Like [`synth`], for a test that expects faults.
#[track_caller]
pub fn try_synth(stack: &Stack) -> Result<Synthesized> {
    let settings = Settings::in_memory(stack.tree.borrow().scanner.project_dir.clone());
    let (config, annotations) =
        synthesis::preview::stack(&stack.tree, stack.stack_id(), &settings, Location::caller())?;
    let json = serde_json::from_str(&String::from_utf8_lossy(&config))
        .map_err(|cause| cdk_project::Error::invalid("cdk.tf.json".as_ref(), cause))?;
    let addresses = synthesis::preview::addresses(&stack.tree, stack.stack_id());
    Ok(Synthesized { stack: stack.clone(), settings, json, annotations, addresses })
}

fn package_dir() -> PathBuf {
    let folder = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or(".".into()));
    folder.canonicalize().unwrap_or(folder)
}

/// The configuration of one stack.
pub struct Synthesized {
    stack: Stack,
    settings: Settings,
    json: Json,
    annotations: Vec<Annotation>,
    /// The address of each element of the stack, by its index in the tree.
    addresses: SmallMap<ElementId, String>,
}

/// One top-level block of a [`Synthesized`] stack.
#[derive(Clone)]
pub struct Found<'a> {
    config: &'a Synthesized,
    address: &'a str,
    path: String,
    json: &'a Json,
}

impl Synthesized {
    /// The whole `cdk.tf.json`.
    pub fn json(&self) -> &Json {
        &self.json
    }

    /// The messages of the warnings on the stack's constructs, those of synthesis included.
    pub fn warnings(&self) -> Vec<&str> {
        let warnings =
            self.annotations.iter().filter(|annotation| annotation.level == Level::Warning);
        warnings.map(|annotation| &*annotation.message).collect()
    }

    /// The blocks of the type `E`, in the order in which they were added.
    pub fn all<E: Selector>(&self) -> Vec<Found<'_>> {
        let tree = self.stack.tree.borrow();
        let selected =
            self.addresses.entries().iter().filter(|(it, _)| E::selects(tree.element(*it)));
        let found = selected.filter_map(|(element, address)| {
            let data = tree.element(*element);
            let section = &self.json[data.kind.keyword()];
            let json = match address.strip_prefix(data.kind.address_prefix())?.split_once('.') {
                _ if data.kind.keyword() == "provider" => {
                    let alias = address.split_once('.').map(|(_, alias)| alias);
                    section[data.type_name()]
                        .as_array()?
                        .iter()
                        .find(|block| block["alias"].as_str() == alias)?
                }
                Some((type_name, name)) => section[type_name].get(name)?,
                None => section.get(address.split_once('.')?.1)?,
            };
            Some(Found { config: self, address, path: tree.element_path(*element), json })
        });
        found.collect()
    }

    /// The only block of the type `E`.
    ///
    /// # Panics
    /// If there is none, or several.
    #[track_caller]
    pub fn one<E: Selector>(&self) -> Found<'_> {
        self.only(self.all::<E>(), &format!("of the type `{}`", std::any::type_name::<E>()))
    }

    /// The only block at a construct path below the stack, such as `"service/front/config"`, or at
    /// an address, such as `"output.url"`.
    ///
    /// # Panics
    /// If there is none, or several.
    #[track_caller]
    pub fn at(&self, path: &str) -> Found<'_> {
        let mut found = self.all::<AnyElement>();
        found.retain(|block| {
            block.address == path
                || block.path.split_once('/').is_some_and(|(_, rest)| rest == path)
        });
        self.only(found, &format!("at `{path}`"))
    }

    #[track_caller]
    fn only<'a>(&'a self, mut found: Vec<Found<'a>>, what: &str) -> Found<'a> {
        match found.len() {
            1 => found.remove(0),
            0 => panic!(
                "there is no block {what}; the stack has:{}",
                listed(&self.all::<AnyElement>())
            ),
            count => panic!("there are {count} blocks {what}:{}", listed(&found)),
        }
    }

    /// Asserts that some block of the type `E` [matches](Found::matches) `expected`, and returns
    /// the first.
    ///
    /// # Panics
    /// If none does, with the differences of the nearest.
    #[track_caller]
    pub fn assert_has<E: Selector>(&self, expected: impl Value) -> Found<'_> {
        let expected = self.written(&expected);
        let distance =
            |block: &Found<'_>| differences(&expected, block.json, Strictness::Subset).len();
        let nearest = self.all::<E>().into_iter().min_by_key(distance);
        let nearest = self.only(
            nearest.into_iter().collect(),
            &format!("of the type `{}`", std::any::type_name::<E>()),
        );
        let lead = format!("no block matches; the nearest is {nearest:?}");
        compare::assert_none(&lead, &differences(&expected, nearest.json, Strictness::Subset));
        nearest
    }

    /// Asserts that the configuration equals the JSON in the file at `path`, which is relative to
    /// the package under test. With `UPDATE_SNAPSHOTS=1` in the environment, it writes that file.
    ///
    /// # Panics
    /// If they differ, with each difference, or if the file is missing.
    #[track_caller]
    pub fn assert_snapshot(&self, path: impl AsRef<Path>) {
        let (path, mut actual) = (package_dir().join(path), self.json.clone());
        // It holds the version of this crate, which would change every snapshot with each release.
        if let Json::Object(sections) = &mut actual {
            sections.remove("//");
        }
        let expected = match env::var_os(UPDATE_SNAPSHOTS)
            .is_some_and(|value| !value.is_empty() && value != "0")
        {
            true => files::write_if_changed(&path, format!("{actual:#}\n").as_bytes())
                .map(|_| actual.clone()),
            false => files::read_json(&path, 1024),
        };
        let hint =
            format!("run the test with {UPDATE_SNAPSHOTS}=1 to accept the configuration as it is");
        match expected {
            Ok(expected) => compare::assert_none(
                &format!("the configuration differs from {}; {hint}", path.display()),
                &differences(&expected, &actual, Strictness::Exact),
            ),
            Err(error) => panic!("{}", Problem::new(error, hint)),
        }
    }

    /// `value` as the configuration would hold it.
    #[track_caller]
    fn written(&self, value: &impl Value) -> Json {
        match synthesis::preview::value(
            &self.stack.tree,
            self.stack.stack_id(),
            &self.settings,
            &self.addresses,
            &value.to_term(),
        ) {
            Ok(json) => json,
            Err(error) => panic!("the expected value is not valid: {error}"),
        }
    }
}

impl<'a> Found<'a> {
    /// Its Terraform address.
    pub fn address(&self) -> &'a str {
        self.address
    }

    /// Its construct path, starting with the stack's name.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Its content in `cdk.tf.json`.
    pub fn json(&self) -> &'a Json {
        self.json
    }

    /// Whether it has all that `expected` has, which is usually an [`object!`](crate::object).
    ///
    /// At any depth an object may have more entries than expected, while a list must have as many
    /// items. A null matches what is left out, and an object matches a list of one nested block.
    #[track_caller]
    pub fn matches(&self, expected: impl Value) -> bool {
        differences(&self.config.written(&expected), self.json, Strictness::Subset).is_empty()
    }

    /// Asserts that it [matches](Self::matches) `expected`.
    ///
    /// # Panics
    /// If it does not, with each difference.
    #[track_caller]
    pub fn assert_matches(&self, expected: impl Value) -> &Self {
        let differences =
            differences(&self.config.written(&expected), self.json, Strictness::Subset);
        compare::assert_none(&format!("{self:?} does not match"), &differences);
        self
    }
}

impl fmt::Debug for Found<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.path, self.address)
    }
}

impl fmt::Debug for Synthesized {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.json)
    }
}

fn listed(blocks: &[Found<'_>]) -> String {
    compare::indented(&blocks.iter().map(|block| format!("{block:?}")).collect::<Vec<_>>())
}

#[cfg(test)]
pub(crate) mod support;
