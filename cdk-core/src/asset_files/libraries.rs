//! The parts of assets that need the libraries of the feature `assets`.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use cdk_project::Problem;
use ignore::gitignore::GitignoreBuilder;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use super::data::{Content, Entry};

/// A test of whether `patterns` leave out a relative path, given whether it is a folder.
pub(super) fn excluder(patterns: &[String]) -> Result<impl Fn(&str, bool) -> bool, Problem> {
    let invalid = |cause: ignore::Error| {
        Problem::new(
            format!("an exclude is not valid: {cause}"),
            "write it like a line of a .gitignore",
        )
    };
    let mut builder = GitignoreBuilder::new(".");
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

/// Writes an archive that depends on nothing but what the hash covers.
pub(super) fn write_zip(entries: &[Entry], path: &Path) -> io::Result<()> {
    let mut archive = ZipWriter::new(BufWriter::new(File::create(path)?));
    let options = SimpleFileOptions::default()
        .system(System::Unix)
        .last_modified_time(DateTime::DEFAULT)
        .compression_method(CompressionMethod::Deflated);
    for Entry { name, content } in entries {
        match content {
            Content::Folder => archive.add_directory(name, options.unix_permissions(0o755))?,
            Content::Link(target) => {
                archive.add_symlink(name, target, options.unix_permissions(0o777))?
            }
            Content::File(file) => {
                let mode = if file.executable { 0o755 } else { 0o644 };
                archive.start_file(
                    name,
                    options.unix_permissions(mode).large_file(file.size >= 1 << 31),
                )?;
                io::copy(&mut File::open(&file.source)?, &mut archive)?;
                file.ensure_unchanged()?;
            }
        }
    }
    archive.finish()?.flush()
}
