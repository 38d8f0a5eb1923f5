//! Formatting the new program, without letting rustfmt change what it means.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use cdk_project::files;
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::Result;

/// The project's `rustfmt.toml`, which matches the converter's own layout.
pub const SETTINGS: &str = "use_small_heuristics = \"Max\"\n";

/// What became of the layout of a new program.
#[derive(Debug, Clone, PartialEq)]
pub enum Formatting {
    /// It is what `cargo fmt` gives.
    Done,
    /// rustfmt is missing, or it failed.
    NotRun,
    /// rustfmt would change more than the layout of these files, so they tell it to skip them.
    Skipped(Vec<PathBuf>),
}

/// Formats `sources`, which have been written to `src` in the folder `project`.
pub fn format(project: &Path, sources: &BTreeMap<PathBuf, String>) -> Result<Formatting> {
    let mut rustfmt = Command::new("rustfmt");
    let output = rustfmt.args(["--edition", "2024", "src/main.rs"]).current_dir(project).output();
    let skipped = restore_changed(&project.join("src"), sources)?;
    Ok(match output {
        _ if !skipped.is_empty() => Formatting::Skipped(skipped),
        Ok(output) if output.status.success() => Formatting::Done,
        _ => Formatting::NotRun,
    })
}

/// Puts back each file whose tokens have changed, and keeps a later `cargo fmt` away from it.
fn restore_changed(folder: &Path, sources: &BTreeMap<PathBuf, String>) -> Result<Vec<PathBuf>> {
    let mut restored = Vec::new();
    for (name, original) in sources {
        let path = folder.join(name);
        if tokens(&files::read_text(&path, 1024)?) != tokens(original) {
            let skip = "// rustfmt would change a value in this file.\n\
                        #![cfg_attr(any(), rustfmt::skip)]";
            files::write_if_changed(&path, format!("{skip}\n\n{original}").as_bytes())?;
            restored.push(path);
        }
    }
    Ok(restored)
}

/// The tokens of `code`, with strings by their values. Left out is what rustfmt may add, remove or
/// sort: commas, braces, and `use` and `mod` lines.
fn tokens(code: &str) -> Option<Vec<String>> {
    fn flatten(stream: TokenStream, tokens: &mut Vec<String>) {
        let mut stream = stream.into_iter();
        while let Some(token) = stream.next() {
            match token {
                TokenTree::Ident(word) if word == "use" || word == "mod" => {
                    stream.find(|token| token.to_string() == ";");
                }
                TokenTree::Punct(mark) if mark.as_char() == ',' => {}
                TokenTree::Group(group) => {
                    let is_kept = group.delimiter() != Delimiter::Brace;
                    tokens.extend(is_kept.then(|| "(".into()));
                    flatten(group.stream(), tokens);
                    tokens.extend(is_kept.then(|| ")".into()));
                }
                TokenTree::Literal(literal) => tokens.push(match syn::Lit::new(literal.clone()) {
                    syn::Lit::Str(text) => format!("{:?}", text.value()),
                    _ => literal.to_string(),
                }),
                other => tokens.push(other.to_string()),
            }
        }
    }
    let mut tokens = Vec::new();
    flatten(code.parse().ok()?, &mut tokens);
    Some(tokens)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_file_in_which_rustfmt_changes_a_string_is_put_back_for_good() {
        let project = tempfile::tempdir().unwrap();
        let main = project.path().join("src/main.rs");
        let run = |code: &str| {
            files::write_if_changed(&main, code.as_bytes()).unwrap();
            format(project.path(), &[("main.rs".into(), code.into())].into()).unwrap()
        };
        assert_eq!(
            run("use b::a; use a::b; fn main() { f(|a| { \"a\nb\" },); }"),
            Formatting::Done
        );

        let fragile = "fn main() {\n    f(map! {\n        1 => f(\n            \"\n  - \",\n\
                       \x20       ),\n    });\n}\n";
        assert_eq!(run(fragile), Formatting::Skipped(vec![main.clone()]));
        testkit::succeed(Command::new("rustfmt").arg(&main));
        assert!(fs::read_to_string(main).unwrap().ends_with(fragile));
    }
}
