//! The kinds of source that a module can have, told apart as the engines do it.

/// Whether `source` is a folder, relative to the caller. It has forward slashes.
pub fn is_relative_path(source: &str) -> bool {
    source.starts_with("./") || source.starts_with("../")
}

/// Whether the engines clone `source` with Git.
pub fn is_git(source: &str) -> bool {
    ["git::", "git@", "github.com/", "bitbucket.org/"].iter().any(|start| source.starts_with(start))
}

/// Whether `source` is `[host/]namespace/name/provider`, with an optional `//folder`.
pub fn is_in_registry(source: &str) -> bool {
    let package = source.split("//").next().unwrap_or(source);
    let is_other = source.starts_with(['.', '/']) || is_git(source) || source.contains("::");
    !is_other && matches!(package.split('/').count(), 3 | 4)
}
