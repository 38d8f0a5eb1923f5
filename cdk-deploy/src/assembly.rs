//! Reading what the app wrote, and choosing among its stacks.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cdk_project::assets::Needs;
use cdk_project::files::real_path;
use cdk_project::{Manifest, Project, Record};
use globset::Glob;

use crate::{Assets, Error, Result, Stack, Synthesis, app};

/// The stacks in a project's output folder.
#[derive(Debug, Clone)]
pub struct Assembly {
    root: PathBuf,
    output_dir: PathBuf,
    stacks: Vec<Stack>,
    dropped: Vec<Stack>,
}

impl Assembly {
    /// Runs the project's app, and reads what it wrote. All that the app prints goes to standard
    /// error.
    pub fn synthesize(project: &Project) -> Result<Self> {
        Self::synthesize_with(project, &Synthesis::default())
    }

    /// Like [`Assembly::synthesize`], but asks the app for HCL.
    pub fn synthesize_hcl(project: &Project) -> Result<Self> {
        Self::synthesize_with(project, &Synthesis { hcl: true, ..Synthesis::default() })
    }

    /// Like [`Assembly::synthesize`], with choices. A stack whose assets are not asked for can be
    /// inspected and destroyed, but not planned for a deploy.
    pub fn synthesize_with(project: &Project, synthesis: &Synthesis<'_>) -> Result<Self> {
        let run =
            |needs: &Needs| app::run(project, synthesis, needs).and_then(|()| Self::read(project));
        let (patterns, builds) = match synthesis.assets {
            Assets::All => (&[][..], true),
            Assets::Of(patterns) => (patterns, true),
            Assets::SourcesOf(patterns) => (patterns, false),
            Assets::None => return run(&Needs { stacks: Some(Vec::new()), builds: false }),
        };
        if patterns.is_empty() || patterns.iter().any(|pattern| pattern == "*") {
            return run(&Needs { stacks: None, builds });
        }
        // Only the app knows its stacks. They are usually those of the last run, and if they are
        // not, it runs once more.
        let names = |stacks: Vec<&Stack>| Vec::from_iter(stacks.iter().map(|it| it.name.clone()));
        let last = Self::read(project).and_then(|last| last.select(patterns).map(names));
        let guess = Needs { stacks: Some(last.unwrap_or_else(|_| patterns.into())), builds };
        let assembly = run(&guess)?;
        let chosen = assembly.select(patterns).unwrap_or_default();
        if chosen.iter().all(|stack| stack.skipped_assets.is_empty() || guess.covers(&stack.name)) {
            return Ok(assembly);
        }
        run(&Needs { stacks: Some(names(chosen)), builds })
    }

    /// Reads what the last synthesis wrote.
    pub fn read(project: &Project) -> Result<Self> {
        let output_dir = real_path(&project.output_dir());
        let manifest_file = output_dir.join(Manifest::FILE_NAME);
        if !manifest_file.exists() {
            let cause = format!("there is no {}", manifest_file.display());
            return Err(Error::refused(cause, "synthesize first, with `cargo cdktf synth`"));
        }
        let manifest = Manifest::read(&output_dir)?;
        let open = |entry| Stack::new(&output_dir, entry);
        let in_folder = manifest.dropped_stacks(&output_dir).into_iter().map(open);
        let mut dropped = in_folder.collect::<Result<Vec<_>>>()?;
        let record = Record::of_project(&project.root)?;
        let is_recorded = |name: &str, forgotten| {
            record.entries().any(|entry| entry.stack == name && entry.forgotten == forgotten)
        };
        dropped.retain(|stack| is_recorded(&stack.name, false) || !is_recorded(&stack.name, true));
        for entry in record.entries().filter(|entry| !entry.forgotten) {
            let is_known = manifest.stacks.contains_key(&entry.stack)
                || dropped.iter().any(|stack| stack.name == entry.stack);
            if !is_known {
                dropped.push(Stack::named(&output_dir, &entry.stack)?);
            }
        }
        let stacks = manifest.stacks.into_values().map(open).collect::<Result<_>>()?;
        let stacks = in_dependency_order(stacks)
            .map_err(|cause| cdk_project::Error::invalid(&manifest_file, cause))?;
        Ok(Self { root: project.root.clone(), output_dir, stacks, dropped })
    }

    /// The program's stacks, each after those that it depends on.
    pub fn stacks(&self) -> &[Stack] {
        &self.stacks
    }

    /// Stacks that have left the program and may still have resources. They can be destroyed by
    /// name. [`Deployer::survey`](crate::Deployer::survey) looks into their states.
    pub fn dropped(&self) -> &[Stack] {
        &self.dropped
    }

    /// The stacks that any of the glob `patterns` match. With no pattern there must be exactly one
    /// stack.
    pub fn select(&self, patterns: &[impl AsRef<str>]) -> Result<Vec<&Stack>> {
        let names = || Vec::from_iter(self.stacks.iter().map(|stack| &*stack.name)).join(", ");
        if self.stacks.is_empty() {
            let fix = "add a resource to one, before `app.synth()`";
            return Err(Error::refused("the app has no stacks", fix));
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
            let matching = Vec::from_iter((0..self.stacks.len()).filter(matches));
            if matching.is_empty() {
                return Err(Error::refused(format_args!("no stack matches `{pattern}`"), fix()));
            }
            matching.into_iter().for_each(|index| chosen[index] = true);
        }
        Ok(self.stacks.iter().zip(chosen).filter_map(|(stack, is)| is.then_some(stack)).collect())
    }

    /// The one stack that `pattern` matches, or with no pattern the app's only stack.
    pub fn select_one(&self, pattern: Option<&str>) -> Result<&Stack> {
        let stacks = self.select(&[pattern.unwrap_or("*")])?;
        if let [stack] = stacks[..] {
            return Ok(stack);
        }
        let names = Vec::from_iter(stacks.iter().map(|stack| &*stack.name)).join(", ");
        Err(Error::refused("this command works on one stack", format_args!("name one of {names}")))
    }

    /// The program's stack of this name.
    pub(crate) fn stack(&self, name: &str) -> Option<&Stack> {
        self.stacks.iter().find(|stack| stack.name == name)
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn output_dir(&self) -> &Path {
        &self.output_dir
    }

    /// A path as messages show it: from the project folder, if it is inside.
    pub(crate) fn shorten(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.root).unwrap_or(path).to_owned()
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
