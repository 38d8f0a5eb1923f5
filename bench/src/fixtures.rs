//! The projects that rows share. Each is made when a row first asks for it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result};
use cdk_gen::model::Provider;
use cdk_gen::schema::Schemas;
use cdk_project::ProviderRequest;

use crate::project::{ALL_AWS, Bindings, Project, RANDOM, SOME_AWS, Tool};

pub struct Fixtures {
    root: PathBuf,
    /// The `cargo-cdktf` of an earlier release, to compare with.
    earlier: Option<PathBuf>,
    projects: RefCell<HashMap<String, Rc<Project>>>,
}

impl Fixtures {
    pub fn new(root: PathBuf, earlier: Option<PathBuf>) -> Self {
        Self { root, earlier, projects: RefCell::default() }
    }

    /// The queues program in a project that asks for all of AWS. This does not generate the
    /// bindings.
    pub fn queues_without_bindings(&self, tool: Tool) -> Result<Rc<Project>> {
        self.project("all-aws", tool, ALL_AWS, queues_program(tool))
    }

    pub fn queues_with_all_aws(&self, tool: Tool) -> Result<Rc<Project>> {
        self.queues_without_bindings(tool).and_then(with_bindings)
    }

    /// The queues program with bindings for 22 types. CDK Terrain always generates all, and loads
    /// only those that a program imports.
    pub fn queues(&self, tool: Tool) -> Result<Rc<Project>> {
        match tool {
            Tool::Cdktn => self.queues_with_all_aws(tool),
            _ => self
                .project("some-aws", tool, SOME_AWS, queues_program(tool))
                .and_then(with_bindings),
        }
    }

    pub fn has_earlier_release(&self) -> bool {
        self.earlier.is_some()
    }

    pub fn queues_of_earlier_release(&self, bindings: Bindings) -> Result<Rc<Project>> {
        let name = format!("earlier-{}-aws", if bindings.types.is_some() { "some" } else { "all" });
        let command_line = self.earlier.as_deref().context("this row needs `--earlier`")?;
        let create = || Project::create(&self.root, &name, Tool::Ours, bindings, command_line);
        self.cached(&name, create, queues_program(Tool::Ours)).and_then(with_bindings)
    }

    /// A program that prints a number, and has no dependency.
    pub fn one_line(&self) -> Result<Rc<Project>> {
        let project =
            self.project("one-line", Tool::Ours, RANDOM, r#"fn main() { println!("{}", 3600); }"#)?;
        let package = "[package]\nname = \"queues\"\nedition = \"2024\"\n";
        project
            .write("Cargo.toml", format!("{package}[workspace]\n[profile.dev]\ndebug = false\n"))?;
        Ok(project)
    }

    pub fn pets(&self, tool: Tool) -> Result<Rc<Project>> {
        let program = match tool {
            Tool::Cdktn => include_str!("../programs/cdktn/pets.ts"),
            _ => include_str!("../programs/pets.rs"),
        };
        self.project("pets", tool, RANDOM, program).and_then(with_bindings)
    }

    pub fn logs(&self, tool: Tool) -> Result<Rc<Project>> {
        match tool {
            Tool::Cdktn => {
                self.project("all-aws", tool, ALL_AWS, include_str!("../programs/cdktn/logs.ts"))
            }
            _ => self.project("logs", tool, SOME_AWS, include_str!("../programs/logs.rs")),
        }
        .and_then(with_bindings)
    }

    /// This program needs no bindings, so it shares the project of the logs.
    pub fn clouds(&self) -> Result<Rc<Project>> {
        let project = self.logs(Tool::Ours)?;
        project.set_program(include_str!("../programs/clouds.rs")).map(|()| project)
    }

    /// Where Terraform runs alone.
    pub fn plain_folder(&self) -> PathBuf {
        self.root.join("projects/plain")
    }

    pub fn growth(&self) -> Result<Rc<Project>> {
        let project =
            self.project("growth", Tool::Ours, SOME_AWS, include_str!("../programs/growth.rs"))?;
        let manifest = std::fs::read_to_string(project.folder.join("Cargo.toml"))?;
        project.write(
            "Cargo.toml",
            manifest.replace(
                "[dependencies]\ncdk-core = { path",
                "[dependencies]\ncdk-core = { features = [\"hcl\"], path",
            ),
        )?;
        with_bindings(project)
    }

    /// Every type of the AWS provider.
    pub fn aws(&self) -> Result<Provider> {
        let project = self.queues_without_bindings(Tool::Ours)?;
        let request: ProviderRequest =
            format!("aws@{}", ALL_AWS.version).parse().map_err(anyhow::Error::msg)?;
        let schemas = Schemas { cache: project.cache.clone(), ..Schemas::new(&project.folder) };
        Ok(Provider::new(&request, &schemas.load(&request, None)?)?)
    }

    /// The project, with `program` in place of whatever another row left there.
    pub fn project(
        &self,
        kind: &str,
        tool: Tool,
        bindings: Bindings,
        program: &str,
    ) -> Result<Rc<Project>> {
        let name = format!("{tool:?}-{kind}").to_lowercase();
        let create = || Project::create(&self.root, &name, tool, bindings, "cargo-cdktf".as_ref());
        self.cached(&name, create, program)
    }

    fn cached(
        &self,
        name: &str,
        create: impl FnOnce() -> Result<Project>,
        program: &str,
    ) -> Result<Rc<Project>> {
        let mut projects = self.projects.borrow_mut();
        if !projects.contains_key(name) {
            projects.insert(name.into(), Rc::new(create()?));
        }
        projects[name].set_program(program)?;
        Ok(projects[name].clone())
    }
}

fn with_bindings(project: Rc<Project>) -> Result<Rc<Project>> {
    project.get()?;
    Ok(project)
}

fn queues_program(tool: Tool) -> &'static str {
    match tool {
        Tool::Ours => include_str!("../programs/queues.rs"),
        Tool::Cdktn => include_str!("../programs/cdktn/queues.ts"),
        Tool::Terrars => include_str!("../programs/terrars/queues.rs"),
    }
}
