//! Zip archives.

use std::io;
use std::path::Path;

use super::data::Entry;

/// Without the feature, an archive is a fault when it is added.
#[cfg(not(feature = "zip"))]
pub(super) fn write_zip(_: &[Entry], _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Writes an archive that depends on nothing but what the hash covers.
#[cfg(feature = "zip")]
pub(super) fn write_zip(entries: &[Entry], path: &Path) -> io::Result<()> {
    use std::fs::File;
    use std::io::{BufWriter, Write};

    use zip::write::SimpleFileOptions;
    use zip::{CompressionMethod, DateTime, System, ZipWriter};

    use super::data::Content;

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
