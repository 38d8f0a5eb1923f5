//! Projects as a team has them: in git, with state on a server, and programs that change.

use std::ops::Deref;

use cdk_core::prelude::*;
use cdk_core::{Dynamic, IntoOptional};
use testkit::{Moto, Postgres, git, succeed};

use crate::sandbox::Sandbox;

/// Where the stacks of a test keep their states.
pub enum Storage {
    /// In files outside every checkout.
    Local(tempfile::TempDir),
    Postgres(Postgres),
    S3(Moto),
}

impl Storage {
    /// One of each kind, each started when its turn comes.
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::local, Self::postgres, Self::s3].into_iter().map(|start| start())
    }

    pub fn local() -> Self {
        Self::Local(tempfile::tempdir().unwrap())
    }

    pub fn postgres() -> Self {
        Self::Postgres(Postgres::start())
    }

    pub fn s3() -> Self {
        let moto = Moto::start();
        moto.create_bucket("states");
        Self::S3(moto)
    }

    /// The stack `name`, with its state under `key`.
    pub fn stack(&self, app: &App, name: &str, key: &str) -> Stack {
        let stack = app.stack(name);
        match self {
            Self::Local(folder) => {
                let path = folder.path().join(key).display().to_string();
                stack.backend(
                    backend::Local::builder().workspace_dir(format!("{path}.d")).path(path),
                )
            }
            Self::Postgres(server) => stack.backend(
                backend::Pg::builder().conn_str(server.connection_string()).schema_name(key),
            ),
            Self::S3(_) => stack.backend(Self::in_bucket(key)),
        };
        stack
    }

    pub fn in_bucket(key: &str) -> backend::S3 {
        let state = backend::S3::builder().bucket("states").key(key).use_path_style(true);
        state.skip_credentials_validation(true).skip_requesting_account_id(true)
    }
}

/// A checkout whose program is a closure in the test, so that an edit needs no build.
pub struct Checkout(pub Sandbox);

impl Deref for Checkout {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Checkout {
    /// A new repository, which ignores what a new project does.
    pub fn new(engine: &'static str) -> Self {
        let sandbox = Sandbox::new(engine);
        sandbox.write("cdktf.json", r#"{"app": "touch cdktf.out/.synth.lock"}"#);
        let ignored = testkit::repo_root().join("cdk-gen/src/scaffold/gitignore.txt");
        std::fs::copy(ignored, sandbox.path(".gitignore")).unwrap();
        succeed(git(&sandbox.root).args(["init", "-q"]));
        Self(sandbox)
    }

    /// The same, with the environment that `storage` needs.
    pub fn with(engine: &'static str, storage: &Storage) -> Self {
        let mut checkout = Self::new(engine);
        if let Storage::S3(moto) = storage {
            checkout.0.env.extend(moto.env());
        }
        checkout
    }

    /// Makes `program` the project's program.
    #[track_caller]
    pub fn edit_to(&self, program: impl FnOnce(&App)) -> &Self {
        let app = App::in_project(&self.root).unwrap();
        program(&app);
        app.synth().unwrap();
        self
    }

    pub fn commit(&self) -> &Self {
        succeed(git(&self.root).args(["add", "-A"]));
        succeed(git(&self.root).args(["commit", "-q", "--allow-empty", "-m", "Edit"]));
        self
    }

    /// A `git clone` of the last commit.
    pub fn cloned(&self) -> Self {
        self.copied_by(&["clone", "-q", "."])
    }

    /// Another worktree of the last commit.
    pub fn worktree(&self) -> Self {
        self.copied_by(&["worktree", "add", "-q", "--detach"])
    }

    /// What `git status` lists.
    pub fn status(&self) -> String {
        succeed(git(&self.root).args(["status", "--short", "--untracked-files=all"]))
    }

    fn copied_by(&self, args: &[&str]) -> Self {
        let mut copy = Sandbox::new(self.engine);
        copy.env.clone_from(&self.env);
        succeed(git(&self.root).args(args).arg(&copy.root));
        Self(copy)
    }
}

/// Adds a resource that holds `value`.
pub fn data(scope: &Scope, id: &str, value: impl IntoOptional<Dynamic>) -> TerraformData {
    TerraformData::builder().input(value).add_to(scope, id)
}

/// Adds the file `name` of the project folder.
pub fn file(scope: &Scope, id: &str, name: &str, content: impl IntoExpr<String>) -> local::File {
    local::File::builder().filename(path::project(name)).content(content).add_to(scope, id)
}

/// `stack`, with the provider that [`file`] needs.
pub fn with_files(stack: Stack) -> Stack {
    local::Provider::builder().add_to(&stack);
    stack
}
