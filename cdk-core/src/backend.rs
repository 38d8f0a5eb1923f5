//! Where a stack's state is kept.

use cdk_project::manifest::LocalState;

use crate::builder::body::Body;
use crate::error::At;
use crate::expr::Term;
use crate::expr::render::Context;
use crate::expr::term::Kind;
use crate::tree::StackData;

/// A stack's backend.
#[derive(Clone)]
pub(crate) struct BackendData {
    pub kind: String,
    pub body: Body,
    pub at: At,
}

impl BackendData {
    /// The backend of `stack`, with its defaults filled in.
    pub fn of(stack: &StackData) -> Self {
        let at = stack.at;
        let mut backend = stack.backend.clone().unwrap_or(Self { kind: "local".into(), body: Body::default(), at });
        // Without a `workspace_dir` of its own, a workspace's state would land in the output folder.
        for (setting, suffix) in [("path", ""), ("workspace_dir", ".d")] {
            if backend.kind == "local" && backend.body.entry(setting).is_none() {
                let path = Kind::ProjectPath(format!("terraform.{}.tfstate{suffix}", stack.name).into());
                backend.body.set_in(Context::Setting, setting, Some(Term::new(path)), at);
            }
        }
        backend
    }

    /// The paths of a `local` backend, given how the stack sees the project folder.
    pub fn local_state(&self, project_path: impl Fn(&str) -> String) -> Option<LocalState> {
        let path = |setting| match self.body.value(setting)?.kind()? {
            Kind::ProjectPath(path) => Some(project_path(path)),
            _ => None,
        };
        Some(LocalState { path: path("path")?, workspace_dir: path("workspace_dir")? })
    }

    /// The body of a `terraform_remote_state` that reads this backend.
    pub fn remote_state(&self) -> Body {
        let settings = self
            .body
            .entries
            .iter()
            .filter_map(|entry| Some((Term::text(&entry.name), self.body.value(&entry.name)?.clone())));
        let mut body = Body::default();
        body.set("backend", Some(Term::text(&self.kind)), self.at);
        body.set("config", Some(Term::object(settings.collect())), self.at);
        body.set("workspace", Some(crate::workspace().term), self.at);
        body
    }
}
