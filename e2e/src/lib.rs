//! A project in a temporary folder, in which a test synthesizes a program and lets a real engine
//! judge it.

#[cfg(doctest)]
mod manual;

use std::fs;
use std::path::{Path, PathBuf};

use cdk_core::{App, Stack};
use serde_json::Value;
use tempfile::TempDir;
use testkit::Terraform;

/// A project that is deleted when it is dropped.
pub struct Project {
    folder: TempDir,
    writes_hcl: bool,
}

impl Default for Project {
    fn default() -> Self {
        let project =
            Self { folder: tempfile::tempdir().expect("a temporary folder"), writes_hcl: false };
        project.write("cdktf.json", "{}");
        project
    }
}

impl Project {
    /// The same project, whose apps write HCL from now on.
    pub fn with_hcl_output(self) -> Self {
        Self { writes_hcl: true, ..self }
    }

    /// The project folder.
    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    /// Writes a file of the project, and the folders above it.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().expect("a file is in a folder"))
            .expect("the folder can be made");
        fs::write(path, content).expect("the file can be written");
    }

    /// Reads a file of the project.
    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root().join(path))
            .unwrap_or_else(|error| panic!("cannot read {path}: {error}"))
    }

    /// Builds an app with `program`, and synthesizes it.
    pub fn try_synth(&self, program: impl FnOnce(&App)) -> cdk_core::Result<()> {
        let app = App::in_project(self.root())?;
        let app = if self.writes_hcl { app.with_hcl_output() } else { app };
        program(&app);
        app.synth()
    }

    /// Synthesizes an app that must have no fault.
    #[track_caller]
    pub fn synth_app(&self, program: impl FnOnce(&App)) -> &Self {
        self.try_synth(program).expect("synthesis succeeds");
        self
    }

    /// Synthesizes a default stack that must have no fault.
    #[track_caller]
    pub fn synth(&self, program: impl FnOnce(&Stack)) -> &Self {
        self.synth_app(|app| program(&app.default_stack()))
    }

    /// The folder of `stack`.
    pub fn folder(&self, stack: &str) -> PathBuf {
        self.root()
            .join("cdktf.out")
            .join(cdk_project::manifest::Stack::new(stack, "").working_directory)
    }

    /// The synthesized `cdk.tf.json` of `stack`.
    #[track_caller]
    pub fn config(&self, stack: &str) -> Value {
        let text = fs::read(self.folder(stack).join("cdk.tf.json")).expect("the stack was written");
        serde_json::from_slice(&text).expect("the configuration is JSON")
    }

    /// `engine`, initialized in the folder of `stack`.
    #[track_caller]
    pub fn engine(&self, engine: &str, stack: &str) -> Terraform {
        Terraform::new(engine, self.folder(stack)).init()
    }

    /// Terraform, initialized in the folder of the default stack.
    #[track_caller]
    pub fn terraform(&self) -> Terraform {
        self.engine("terraform", "default")
    }
}

/// Applies a default stack with `engine`, checks that the next plan is empty, and returns the
/// outputs.
#[track_caller]
pub fn applied_outputs(engine: &str, program: impl FnOnce(&Stack)) -> Value {
    applied_outputs_in(&Project::default(), engine, program)
}

/// Like [`applied_outputs`], in a project that the test has prepared.
#[track_caller]
pub fn applied_outputs_in(project: &Project, engine: &str, program: impl FnOnce(&Stack)) -> Value {
    let terraform = project.synth(program).engine(engine, "default");
    if project.writes_hcl {
        assert_formatted(&project.folder("default"));
    }
    terraform.apply();
    terraform.assert_settled();
    terraform.outputs()
}

/// What synthesis says of an app that must have faults. It must have written nothing.
#[track_caller]
pub fn app_faults(program: impl FnOnce(&App)) -> String {
    let project = Project::default();
    let error = project.try_synth(program).expect_err("synthesis fails");
    assert!(
        !project.root().join("cdktf.out").exists(),
        "synthesis wrote something despite {error}"
    );
    error.to_string()
}

/// What synthesis says of a default stack that must have faults.
#[track_caller]
pub fn faults(program: impl FnOnce(&Stack)) -> String {
    app_faults(|app| program(&app.default_stack()))
}

/// Asserts that `terraform fmt` would change no HCL in or below `folder`.
#[track_caller]
pub fn assert_formatted(folder: &Path) {
    Terraform::new("terraform", folder).run(&["fmt", "-check", "-diff", "-recursive", "-no-color"]);
}

/// Asserts that `text` contains each of `parts`.
#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
