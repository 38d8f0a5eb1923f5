//! A project of one of the three tools, set up as that tool's users would have it.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::measure::Job;

/// The timeout in the queues programs, which an edit changes.
const FIRST_TIMEOUT: u32 = 3600;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tool {
    Ours,
    Cdktn,
    Terrars,
}

/// The bindings that a project has.
#[derive(Clone, Copy)]
pub struct Bindings {
    pub provider: &'static str,
    pub version: &'static str,
    /// Resource types without the provider's prefix, separated by spaces; all of them by default.
    pub types: Option<&'static str>,
}

pub const ALL_AWS: Bindings = Bindings { provider: "aws", version: "6.46.0", types: None };
pub const RANDOM: Bindings = Bindings { provider: "random", version: "3.9.0", types: None };
/// The 22 types of a usual web service.
pub const SOME_AWS: Bindings = Bindings {
    types: Some(
        "cloudwatch_log_group db_instance dynamodb_table ecs_cluster ecs_service \
         ecs_task_definition iam_policy iam_role iam_role_policy_attachment instance \
         internet_gateway lambda_function lb route53_record route_table s3_bucket security_group \
         sns_topic sqs_queue ssm_parameter subnet vpc",
    ),
    ..ALL_AWS
};

pub struct Project {
    pub tool: Tool,
    pub folder: PathBuf,
    /// Cargo's target folder. It outlasts a run of the benchmark, so that what is not timed is
    /// built once.
    pub target: PathBuf,
    /// The cache of schemas, which all projects share.
    pub cache: PathBuf,
    /// The `cargo-cdktf` that makes it and generates its bindings.
    command_line: PathBuf,
    timeout: Cell<u32>,
}

impl Project {
    /// A project with neither a program nor generated code yet. `root` is the benchmark's folder.
    pub fn create(
        root: &Path,
        name: &str,
        tool: Tool,
        bindings: Bindings,
        command_line: &Path,
    ) -> Result<Self> {
        let (folder, target) = (root.join("projects").join(name), root.join("targets").join(name));
        remove(&folder)?;
        fs::create_dir_all(&folder)?;
        let project = Self {
            tool,
            folder,
            target,
            cache: root.join("cache"),
            command_line: command_line.into(),
            timeout: Cell::new(FIRST_TIMEOUT),
        };

        let Bindings { provider, version, types } = bindings;
        let source = format!("hashicorp/{provider}");
        let include = |prefix: &str| {
            Some(Vec::from_iter(types?.split(' ').map(|name| format!("{prefix}{name}"))))
        };
        match tool {
            Tool::Ours => {
                project.job("init --project-name queues").run_by(command_line).time()?;
                let mut config = project.read_json("cdktf.json")?;
                let include = include(&format!("{provider}_"));
                config["terraformProviders"] =
                    json!([{ "source": source, "version": version, "include": include }]);
                project.write("cdktf.json", config)?;
            }
            Tool::Cdktn => {
                // `cdktn init` also installs packages; these are the settings in its template that
                // matter here.
                let config = json!({
                    "language": "typescript", "app": "npx ts-node main.ts", "projectId": name,
                    "sendCrashReports": "false",
                    "terraformProviders": [format!("{source}@{version}")],
                });
                let compiler = json!({
                    "module": "CommonJS", "target": "ES2018", "strict": true, "skipLibCheck": true,
                });
                project.write("cdktf.json", config)?;
                project.write(
                    "tsconfig.json",
                    json!({ "compilerOptions": compiler, "files": ["main.ts"] }),
                )?;
                project.write(
                    "package.json",
                    json!({ "name": name, "dependencies": { "cdktn": "0.24.0" } }),
                )?;
            }
            Tool::Terrars => {
                let config = json!({
                    "provider": source, "version": version, "include": include(""),
                    "dest": "aws/generated",
                });
                project.write("terrars.json", config)?;
                project.write("Cargo.toml", include_str!("../programs/terrars/manifest.toml"))?;
                project.write(
                    "aws/Cargo.toml",
                    include_str!("../programs/terrars/bindings-manifest.toml"),
                )?;
            }
        }
        Ok(project)
    }

    pub fn job(&self, line: &str) -> Job {
        let job = Job::new(&self.folder, line).env("CARGO_TARGET_DIR", self.target.display());
        // No other project uses that folder, so the command line need not make another inside it.
        let job = job.env(cdk_project::env::TRUST_TARGET_DIR, true);
        job.env(cdk_project::env::CACHE_DIR, self.cache.display())
    }

    /// The command that generates the bindings, and the folder that it fills.
    pub fn generator(&self) -> (Job, PathBuf) {
        let (job, folder) = match self.tool {
            Tool::Ours => (self.job("get").run_by(&self.command_line), "bindings"),
            Tool::Cdktn => (self.job("cdktn get"), ".gen"),
            Tool::Terrars => (self.job("terrars-generate terrars.json"), "aws/generated"),
        };
        (job, self.folder.join(folder))
    }

    /// Generates the bindings, unless they are there, and downloads what a build needs.
    pub fn get(&self) -> Result<()> {
        let (generator, generated) = self.generator();
        if !generated.exists() {
            generator.time()?;
        }
        if self.tool != Tool::Cdktn {
            self.job("cargo fetch").time()?;
        }
        Ok(())
    }

    pub fn set_program(&self, source: &str) -> Result<()> {
        self.timeout.set(FIRST_TIMEOUT);
        self.write(self.main_file(), source)
    }

    /// Changes the number that stands for the timeout in the program.
    pub fn edit(&self) -> Result<()> {
        let old = self.timeout.replace(self.timeout.get() + 1).to_string();
        let source = fs::read_to_string(self.folder.join(self.main_file()))?;
        ensure!(
            source.contains(&old),
            "the program in {} has no timeout to edit",
            self.folder.display()
        );
        self.write(self.main_file(), source.replace(&old, &self.timeout().to_string()))
    }

    pub fn timeout(&self) -> u32 {
        self.timeout.get()
    }

    /// Builds the program, and returns the command that runs it and nothing else. Node has no
    /// `profile`.
    pub fn build(&self, profile: Profile) -> Result<Job> {
        let (build, folder) = match (self.tool, profile) {
            (Tool::Cdktn, _) => {
                return self
                    .job("tsc --outDir built")
                    .time()
                    .map(|_| self.job("node built/main.js"));
            }
            (_, Profile::Debug) => ("cargo build", "debug"),
            (_, Profile::Release) => ("cargo build --release", "release"),
        };
        self.job(build).time()?;
        Ok(Job::program(&self.folder, &self.target.join(folder).join("queues")))
    }

    /// Makes sure that the next synthesis has everything to write, and no other row's stacks to
    /// read.
    pub fn remove_output(&self) -> Result<()> {
        remove(&self.folder.join(cdk_project::Record::FOLDER))?;
        remove(&self.folder.join("cdktf.out"))
    }

    /// The configuration of the project's only stack.
    pub fn config(&self) -> Result<Value> {
        let stack = if self.tool == Tool::Cdktn { "stacks/main/" } else { "" };
        self.read_json(&format!("cdktf.out/{stack}cdk.tf.json"))
    }

    pub fn write(&self, path: &str, text: impl ToString) -> Result<()> {
        let path = self.folder.join(path);
        path.parent().map(fs::create_dir_all).transpose()?;
        Ok(fs::write(path, text.to_string())?)
    }

    fn read_json(&self, path: &str) -> Result<Value> {
        Ok(cdk_project::files::read_json(&self.folder.join(path), 1024)?)
    }

    fn main_file(&self) -> &'static str {
        if self.tool == Tool::Cdktn { "main.ts" } else { "src/main.rs" }
    }
}

#[derive(Clone, Copy)]
pub enum Profile {
    Debug,
    Release,
}

/// Deletes a folder, if it is there.
pub fn remove(folder: &Path) -> Result<()> {
    let removed = if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) };
    removed.with_context(|| format!("cannot delete {}", folder.display()))
}
