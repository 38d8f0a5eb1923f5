//! Running the app, and reading what it wrote.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cdk_project::{Manifest, Project};
use globset::Glob;

use crate::local_state::LocalState;
use crate::{Error, Result, Stack, app};

/// The stacks in a project's output folder.
#[derive(Debug, Clone)]
pub struct Assembly {
    root: PathBuf,
    stacks: Vec<Stack>,
    dropped: Vec<Stack>,
    /// Stacks that have left the program and have no resources of their own.
    retired: Vec<Stack>,
}

impl Assembly {
    /// Runs the project's app, and reads what it wrote. All that the app prints goes to standard
    /// error.
    pub fn synthesize(project: &Project) -> Result<Self> {
        app::run(project, false).and_then(|()| Self::read(project))
    }

    /// Like [`Assembly::synthesize`], but asks the app for HCL.
    pub fn synthesize_hcl(project: &Project) -> Result<Self> {
        app::run(project, true).and_then(|()| Self::read(project))
    }

    /// Reads what the last synthesis wrote.
    pub fn read(project: &Project) -> Result<Self> {
        let output_dir = project.output_dir();
        let manifest_file = output_dir.join(Manifest::FILE_NAME);
        if !manifest_file.exists() {
            let cause = format!("there is no {}", manifest_file.display());
            return Err(Error::refused(cause, "synthesize first, with `cargo cdktf synth`"));
        }
        let manifest = Manifest::read(&output_dir)?;
        let open = |entry| Stack::new(&output_dir, entry);
        let mut dropped = manifest
            .dropped_stacks(&output_dir)
            .into_iter()
            .map(open)
            .collect::<Result<Vec<_>>>()?;
        let names = Vec::from_iter(
            manifest.stacks.keys().chain(dropped.iter().map(|stack| &stack.name)).cloned(),
        );
        for stack in &mut dropped {
            stack.dependencies = stack.config()?.producers(&names).cloned().collect();
        }
        let stacks = manifest.stacks.into_values().map(open).collect::<Result<_>>()?;
        let stacks = in_dependency_order(stacks)
            .map_err(|cause| cdk_project::Error::invalid(&manifest_file, cause))?;
        let live = stacks
            .iter()
            .filter(|_| !dropped.is_empty())
            .map(StateAddress::of)
            .collect::<Result<Vec<_>>>()?;
        let mut assembly =
            Self { root: project.root.clone(), stacks, dropped: Vec::new(), retired: Vec::new() };
        for stack in dropped {
            // If a live stack has taken its state over, destroying it would destroy that stack.
            let state = StateAddress::of(&stack)?;
            let is_stranded =
                !state.is_surely_empty() && !live.iter().any(|live| live.is_same(&state));
            if is_stranded { &mut assembly.dropped } else { &mut assembly.retired }.push(stack);
        }
        Ok(assembly)
    }

    /// The program's stacks, each after those that it depends on.
    pub fn stacks(&self) -> &[Stack] {
        &self.stacks
    }

    /// Stacks that have left the program but may still have resources. They can be destroyed by
    /// name.
    pub fn dropped(&self) -> &[Stack] {
        &self.dropped
    }

    /// The stacks that any of the glob `patterns` match. With no pattern there must be exactly one
    /// stack.
    pub fn select(&self, patterns: &[impl AsRef<str>]) -> Result<Vec<&Stack>> {
        let names =
            || self.stacks.iter().map(|stack| stack.name.as_str()).collect::<Vec<_>>().join(", ");
        if let Some(stack) = self
            .retired
            .iter()
            .find(|stack| patterns.iter().any(|name| name.as_ref() == stack.name))
        {
            return Err(Error::refused(
                format_args!(
                    "stack {} has left the program, and its state is empty or another stack's now",
                    stack.name
                ),
                format_args!("there is nothing to destroy; delete {}", stack.config_file.display()),
            ));
        }
        if self.stacks.is_empty() {
            return Err(Error::refused(
                "the app has no stacks",
                "add a resource to one, before `app.synth()`",
            ));
        }
        if patterns.is_empty() && self.stacks.len() > 1 {
            return Err(Error::refused(
                format_args!("the app has several stacks: {}", names()),
                "name the ones that you mean, or pass '*' for all of them",
            ));
        }
        let mut chosen = vec![patterns.is_empty(); self.stacks.len()];
        for pattern in patterns.iter().map(AsRef::as_ref) {
            let fix = || format!("choose among {}; put a pattern such as '*' in quotes", names());
            let glob =
                Glob::new(pattern).map_err(|cause| Error::refused(cause, fix()))?.compile_matcher();
            let matches = |index: &usize| glob.is_match(&self.stacks[*index].name);
            if (0..self.stacks.len()).filter(matches).map(|index| chosen[index] = true).count() == 0
            {
                return Err(Error::refused(format_args!("no stack matches `{pattern}`"), fix()));
            }
        }
        Ok(self
            .stacks
            .iter()
            .zip(chosen)
            .filter_map(|(stack, chosen)| chosen.then_some(stack))
            .collect())
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }
}

/// Where a stack keeps its state.
enum StateAddress {
    Local(LocalState),
    /// The backend's type, and the settings that tell one state from another, as credentials do
    /// not.
    Remote(String, Vec<serde_json::Value>),
}

impl StateAddress {
    const KEYS: &str = "address bucket container_name conn_str key organization path prefix schema_name \
                        secret_suffix storage_account_name workspaces";

    fn of(stack: &Stack) -> Result<Self> {
        let config = stack.config()?;
        let (kind, settings) = config.backend();
        let remote = || {
            Self::Remote(
                kind.into(),
                Self::KEYS.split(' ').map(|key| settings[key].clone()).collect(),
            )
        };
        Ok(LocalState::new(&stack.folder, (kind, settings)).map_or_else(remote, Self::Local))
    }

    fn is_surely_empty(&self) -> bool {
        matches!(self, Self::Local(state) if state.files_with_resources().is_empty())
    }

    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Local(one), Self::Local(other)) => one.has_same_file(other),
            (Self::Remote(kind, one), Self::Remote(other_kind, other)) => {
                (kind, one) == (other_kind, other)
            }
            _ => false,
        }
    }
}

fn in_dependency_order(mut waiting: Vec<Stack>) -> std::result::Result<Vec<Stack>, String> {
    let (mut ordered, mut placed) = (Vec::new(), BTreeSet::new());
    while let Some(first) = waiting.first() {
        let stuck =
            format!("stack {} depends on a stack that is missing, or on itself", first.name);
        let is_ready =
            |stack: &mut Stack| stack.dependencies.iter().all(|name| placed.contains(name));
        let ready: Vec<Stack> = waiting.extract_if(.., is_ready).collect();
        if ready.is_empty() {
            return Err(stuck);
        }
        placed.extend(ready.iter().map(|stack| stack.name.clone()));
        ordered.extend(ready);
    }
    Ok(ordered)
}
