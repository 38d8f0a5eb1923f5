//! Patterns that leave files out of an asset.

use cdk_project::Problem;

/// Without the feature, a call that adds a pattern does not compile.
#[cfg(not(feature = "assets"))]
pub(super) fn excluder(_: &[String]) -> Result<impl Fn(&str, bool) -> bool, Problem> {
    Ok(|_: &str, _| false)
}

/// A test of whether `patterns` leave out a relative path, given whether it is a folder.
#[cfg(feature = "assets")]
pub(super) fn excluder(patterns: &[String]) -> Result<impl Fn(&str, bool) -> bool, Problem> {
    let invalid = |cause: ignore::Error| {
        Problem::new(
            format!("an exclude is not valid: {cause}"),
            "write it like a line of a .gitignore",
        )
    };
    let mut builder = ignore::gitignore::GitignoreBuilder::new(".");
    builder.allow_unclosed_class(false);
    for line in patterns.iter().flat_map(|pattern| pattern.trim_start_matches('\u{feff}').lines()) {
        // As a path, `./a` means what `/a` does as a pattern; as a pattern it would silently match
        // nothing.
        let line = line.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(line);
        builder.add_line(None, line).map_err(invalid)?;
    }
    let matcher = builder.build().map_err(invalid)?;
    Ok(move |path: &str, is_folder| matcher.matched(path, is_folder).is_ignore())
}
