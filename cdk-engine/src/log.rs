//! The file to which a running engine writes, and from which we read its lines.
//!
//! When the engine can save a state nowhere, its last resort is to print it. That happens when the
//! disk is full, so the log keeps room ahead of the engine: zeros, which the engine overwrites.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use tempfile::NamedTempFile;

/// A log that only its owner can read, and that is deleted on drop.
#[derive(Debug)]
pub struct Log {
    file: NamedTempFile,
    reader: File,
    /// How much of the engine's output has been read.
    position: u64,
    /// The start of a line whose end is still to come.
    line: Vec<u8>,
    reserve: u64,
}

impl Log {
    /// A log in `folder` that can take `reserve` more bytes even after the disk has filled up.
    pub fn new(folder: &Path, reserve: u64) -> io::Result<Self> {
        let file = tempfile::Builder::new().prefix("log-").tempfile_in(folder)?;
        let log = Self { reader: file.reopen()?, file, position: 0, line: Vec::new(), reserve };
        log.top_up().map(|()| log)
    }

    /// A handle for the engine. All such handles share one position.
    pub(crate) fn writer(&self) -> io::Result<File> {
        self.file.as_file().try_clone()
    }

    /// Hands over each whole line that is new, and after the engine `has_ended` the rest too.
    pub(crate) fn read_lines(&mut self, has_ended: bool, on_line: &mut impl FnMut(&str)) {
        // A failed read must not make us leave the engine behind. The next call tries again.
        let written = self.file.as_file().stream_position().unwrap_or(self.position);
        if written > self.position && self.reader.seek(SeekFrom::Start(self.position)).is_ok() {
            let known = self.line.len();
            let _ = (&self.reader).take(written - self.position).read_to_end(&mut self.line);
            self.position += (self.line.len() - known) as u64;
            if let Some(last) = self.line[known..].iter().rposition(|byte| *byte == b'\n') {
                let whole = Vec::from_iter(self.line.drain(..=known + last));
                String::from_utf8_lossy(&whole).lines().for_each(|line| on_line(line.trim_end()));
            }
            // On a full disk this fails, and what was reserved before has to do.
            let _ = self.top_up();
        }
        if has_ended && !self.line.is_empty() {
            on_line(String::from_utf8_lossy(&self.line).trim_end());
        }
    }

    /// Appending never touches what the engine wrote, even if the engine is at the end just then.
    fn top_up(&self) -> io::Result<()> {
        let missing = (self.position + self.reserve).saturating_sub(self.reader.metadata()?.len());
        if missing > 0 {
            let mut end = File::options().append(true).open(self.file.path())?;
            io::copy(&mut io::repeat(0).take(missing), &mut end)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn lines_arrive_whole_and_room_stays_ahead_of_them() {
        let folder = tempfile::tempdir().unwrap();
        let (mut log, mut lines) = (Log::new(folder.path(), 8).unwrap(), Vec::new());
        for (text, has_ended) in [("one\ntw", false), ("o and beyond the room\nend", true)] {
            log.writer().unwrap().write_all(text.as_bytes()).unwrap();
            log.read_lines(has_ended, &mut |line| lines.push(line.to_owned()));
        }
        assert_eq!(lines, ["one", "two and beyond the room", "end"]);
        assert_eq!(log.reader.metadata().unwrap().len(), log.position + 8);
    }
}
