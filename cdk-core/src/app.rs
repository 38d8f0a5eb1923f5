//! The root of the construct tree.

use std::cell::RefCell;
use std::panic::Location;
use std::path::Path;
use std::rc::Rc;

use cdk_project::manifest::DEFAULT_STACK;

use crate::construct::{Scope, Stack};
use crate::error::Result;
use crate::model::former::Former;
use crate::model::tree::{SharedTree, Tree};
use crate::settings::{Format, Settings};
use crate::synth;

/// A program's stacks, and the project that they are written to.
pub struct App {
    pub(crate) tree: SharedTree,
    pub(crate) settings: Settings,
}

impl App {
    /// Opens the project of the running program: the nearest folder with a `cdktf.json`, at or
    /// above the package that cargo is running, or outside cargo the working folder. The command
    /// line's environment variables apply.
    pub fn new() -> Result<Self> {
        Ok(Self::with(Settings::from_environment()?))
    }

    /// Opens the project whose `cdktf.json` is in `folder`. The environment is ignored.
    pub fn in_project(folder: impl AsRef<Path>) -> Result<Self> {
        Ok(Self::with(Settings::of_project(folder.as_ref())?))
    }

    pub(crate) fn with(settings: Settings) -> Self {
        Self { tree: Rc::new(RefCell::new(Tree::new(&settings))), settings }
    }

    /// Makes the app write `cdk.tf` in HCL instead of `cdk.tf.json`, as `SYNTH_HCL_OUTPUT=true`
    /// does. It needs the Cargo feature `hcl`.
    #[must_use]
    pub fn with_hcl_output(mut self) -> Self {
        self.settings.format = Format::Hcl;
        self
    }

    /// The stack named `default`, which is written to the output folder itself, and only if
    /// something is in it.
    #[track_caller]
    pub fn default_stack(&self) -> Stack {
        self.stack(DEFAULT_STACK)
    }

    /// The stack `name`, which is written to `stacks/<name>` in the output folder. The same name
    /// gives the same stack. To rename it, call
    /// [`moved_from`](Scope::moved_from) on it with its earlier name.
    #[track_caller]
    pub fn stack(&self, name: impl AsRef<str>) -> Stack {
        let id = self.tree.borrow_mut().stack_scope(name.as_ref(), Location::caller());
        Stack(Scope { tree: self.tree.clone(), id })
    }

    /// The construct at `path`, such as `"default/services/front/config"`, whenever it is added.
    pub fn at(&self, path: impl Into<String>) -> Construct {
        Construct { tree: self.tree.clone(), path: path.into() }
    }

    /// Checks the whole program and writes each stack's configuration. If there is any fault, it
    /// reports them all and writes nothing.
    #[track_caller]
    pub fn synth(&self) -> Result<()> {
        let assembly = synth::assemble(&self.tree, &self.settings, Location::caller())?;
        if self.settings.writes { synth::write(&assembly, &self.settings) } else { Ok(()) }
    }
}

/// Whatever is at a construct path when the app is synthesized, from [`App::at`].
#[must_use]
pub struct Construct {
    tree: SharedTree,
    path: String,
}

impl Construct {
    /// The same as `moved_from` on the scope, resource or module call at this path. It can be
    /// written outside the loop or the library that makes the construct.
    #[track_caller]
    pub fn moved_from(self, former: impl Into<Former>) {
        self.tree.borrow_mut().moves_by_path.push((self.path, former.into(), Location::caller()));
    }
}
