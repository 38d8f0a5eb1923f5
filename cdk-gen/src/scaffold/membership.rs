//! A new project in a folder that an existing Cargo workspace counts among its members.

use std::path::{Path, PathBuf};

use cdk_project::files::{real_path, relative_path};
use globset::GlobBuilder;
use path_clean::PathClean;
use toml_edit::{DocumentMut, Item};

use crate::get::cargo::workspace_around;

/// The path and the content of the manifest whose `members` take in `folder`, if there is one.
pub fn listing_workspace(folder: &Path) -> Option<(PathBuf, DocumentMut)> {
    let folder = real_path(&std::path::absolute(folder).ok()?);
    let (manifest, document) = workspace_around(folder.parent()?)?;
    let below = relative_path(manifest.parent()?, &folder);
    lists(&document["workspace"], below.as_ref()).then_some((manifest, document))
}

/// Cargo's rule: a member that is named counts, and one that a pattern finds counts unless it is
/// excluded.
fn lists(workspace: &Item, folder: &Path) -> bool {
    let paths = |key| {
        let list = workspace.get(key).and_then(Item::as_array).into_iter().flatten();
        list.filter_map(|path| Some(Path::new(path.as_str()?).clean()))
    };
    let is_found_by = |pattern: PathBuf| {
        let glob = GlobBuilder::new(&pattern.to_string_lossy()).literal_separator(true).build();
        glob.is_ok_and(|glob| glob.compile_matcher().is_match(folder))
    };
    paths("members").any(|member| member == folder)
        || paths("members").any(is_found_by) && !paths("exclude").any(|it| folder.starts_with(it))
}

/// Takes out of `manifest` what only the root of a workspace may have. The profiles stay as a
/// comment.
pub fn make_member(manifest: &mut DocumentMut) {
    manifest.remove("workspace");
    manifest.remove("patch");
    let mut profiles = DocumentMut::new();
    profiles.extend(manifest.remove_entry("profile"));
    let mut comment = String::from(
        "\n# Cargo reads patches and profiles only in the root of the workspace. A construct library\n\
         # needs this `cdk-core` under `[patch.crates-io]` there, and these speed up each edit.\n",
    );
    for line in profiles.to_string().lines().filter(|line| !line.starts_with('#')) {
        comment += format!("# {line}").trim_end();
        comment.push('\n');
    }
    manifest.set_trailing(comment);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_are_found_as_cargo_finds_them() {
        let workspace: DocumentMut = r#"
            members = ["./infra/", "crates/*", "old/kept"]
            exclude = ["crates/apart", "old"]"#
            .parse()
            .unwrap();
        let is_member = |folder: &str| lists(workspace.as_item(), folder.as_ref());
        assert!(["infra", "crates/infra", "old/kept"].into_iter().all(is_member));
        assert!(!["other", "crates/a/b", "crates/apart", "infra/inner"].into_iter().any(is_member));
    }
}
