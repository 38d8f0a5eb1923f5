//! Paths. Terraform ran in the source folder, and now runs in the stack's folder.
//!
//! The files of the source folder are copied into the stack's, so a path inside it keeps its text,
//! and an argument that holds one plans no change. Only paths that leave the folder are rewritten.

use std::path::PathBuf;

use cdk_hcl::syntax::{Expr, Kind};
pub use cdk_project::files::relative_path;
use cdk_project::stack_folder::DATA_DIR;
use cdk_project::state::is_state_name;

/// The folder of the project that holds the copies. At its root, a `src` or a `Cargo.toml`
/// would clash with the project's own.
pub const FILES_FOLDER: &str = "files";

/// What stays behind at any depth: it is large, or there must be only one of it.
pub fn is_never_copied(name: &str) -> bool {
    [".git", DATA_DIR].contains(&name) || is_state_name(name)
}

/// How the project reaches what the source folder had around it.
#[derive(Default)]
pub struct Paths {
    /// The source folder, unless the configuration came as text.
    pub source: Option<PathBuf>,
    /// What a path inside the source folder starts with in the project. Empty, or with a final
    /// slash.
    pub inside: String,
    /// The source folder as seen from the project, in the same form.
    pub outside: String,
    /// Whether the modules inside the source folder are used there, and not through their copies.
    pub modules_stay: bool,
    /// What the stack copies from the project into its folder.
    pub copied: Vec<String>,
    /// The credentials among the copies, by their paths in [`FILES_FOLDER`].
    pub credentials: Vec<String>,
}

impl Paths {
    /// The source of a local module in `cdktf.json`, for its `source` in the configuration.
    pub fn module_source(&self, source: &str) -> String {
        let path = match source.strip_prefix("./").filter(|_| self.modules_stay) {
            Some(inside) => format!("{}{inside}", self.outside),
            None => self.in_project(source),
        };
        if path.starts_with("../") { path } else { format!("./{path}") }
    }

    /// `relative`, which starts in the source folder, as seen from the project.
    pub fn in_project(&self, relative: &str) -> String {
        let relative = relative.trim_start_matches("./");
        let relative = if relative == "." { "" } else { relative };
        if !stays_behind(relative) {
            return Some(format!("{}{relative}", self.inside))
                .filter(|path| !path.is_empty())
                .unwrap_or(".".into());
        }
        // The source folder's own name cancels against the first step up.
        let (mut start, mut rest) = (self.outside.as_str(), relative);
        while let Some(below) =
            rest.strip_prefix("../").filter(|_| !start.is_empty() && !start.ends_with("../"))
        {
            (start, rest) =
                (start.trim_end_matches('/').trim_end_matches(|letter| letter != '/'), below);
        }
        format!("{start}{rest}")
    }
}

/// Whether the project has no copy of what is at `relative`.
pub fn stays_behind(relative: &str) -> bool {
    relative == ".." || relative.starts_with("../") || relative.split('/').any(is_never_copied)
}

/// Whether `expr` is `path.` and one of `names`.
pub fn is_path(expr: &Expr, names: &[&str]) -> bool {
    matches!(expr.kind, Kind::Reference(..))
        && matches!(expr.dotted().as_deref(), Ok(["path", name]) if names.contains(name))
}

/// The text that a path starts with, after any `path.module`, and the parts after that text.
pub fn relative_start(path: &Expr) -> Option<(&str, &[Expr])> {
    let (text, rest) = match &path.kind {
        Kind::Template(parts) => match &parts[..] {
            [folder, text, rest @ ..] if is_path(folder, &["module", "root", "cwd"]) => {
                return Some((text.as_text()?.strip_prefix('/')?, rest));
            }
            _ => parts.split_first()?,
        },
        _ => (path, &[][..]),
    };
    // The same test as that of `cdk-core`'s file functions.
    let is_rooted = |text: &&str| text.starts_with(['/', '\\', '~']) || text.get(1..2) == Some(":");
    Some((text.as_text().filter(|text| !is_rooted(text))?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_leads_to_the_copy_unless_there_is_none() {
        let paths =
            Paths { inside: "files/".into(), outside: "../envs/prod/".into(), ..Paths::default() };
        for (written, in_project) in [
            ("./a/b.txt", "files/a/b.txt"),
            ("../../shared/a", "../shared/a"),
            ("../../../a", "../../a"),
            ("net/terraform.tfstate", "../envs/prod/net/terraform.tfstate"),
        ] {
            assert_eq!(paths.in_project(written), in_project);
        }
    }
}
