//! Writing a source map, which the app does.

use std::ops::Range;
use std::panic::Location;

use crate::json::push_string;

/// A call in the user's program.
type Call = &'static Location<'static>;

const RECENT_CALLS: usize = 32;

/// Writes a source map row by row, so that it is never in memory as anything but its text.
#[derive(Debug, Default)]
pub struct Writer {
    rows: String,
    files: Vec<&'static str>,
    /// Calls by their line, each with the end of its span's text. A loop repeats the same few.
    recent: [Option<(Call, String)>; RECENT_CALLS],
}

impl Writer {
    /// Adds a top-level block, from the bytes that it covers and those of its parts.
    pub fn element(
        &mut self,
        address: &str,
        construct_path: &str,
        whole: &(Range<usize>, Call),
        parts: &[(Range<usize>, Call)],
    ) {
        self.rows.push_str(if self.rows.is_empty() { "{\"elements\":[[" } else { ",[" });
        push_string(&mut self.rows, address);
        self.rows.push(',');
        push_string(&mut self.rows, construct_path);
        self.span(",[", whole);
        self.rows.push_str(",[");
        for (index, part) in parts.iter().enumerate() {
            self.span(if index == 0 { "[" } else { ",[" }, part);
        }
        self.rows.push_str("]]");
    }

    /// The text of the map, with the call of `app.synth()`, the calls that were given a literal
    /// secret, and the texts of those.
    pub fn finish(mut self, synth: Call, secrets: &[Call], secret_literals: &[String]) -> Vec<u8> {
        let literals = serde_json::json!(secret_literals);
        let mut position =
            |call: Call| serde_json::json!([self.file(call), call.line(), call.column()]);
        let (synth, secrets) =
            (position(synth), secrets.iter().copied().map(position).collect::<serde_json::Value>());
        let files = serde_json::json!(self.files);
        let opening = if self.rows.is_empty() { "{\"elements\":[" } else { "" };
        self.rows += &format!(r#"{opening}],"files":{files},"secret_literals":{literals},"#);
        self.rows += &format!(r#""secrets":{secrets},"synth":{synth}}}"#);
        self.rows.into_bytes()
    }

    fn span(&mut self, opening: &str, (bytes, call): &(Range<usize>, Call)) {
        self.rows.push_str(opening);
        push_pair(&mut self.rows, bytes.start, bytes.end);
        let slot = call.line() as usize % RECENT_CALLS;
        if !matches!(&self.recent[slot], Some((known, _)) if std::ptr::eq(*known, *call)) {
            let mut ending = format!(",[{},", self.file(call));
            push_pair(&mut ending, call.line() as usize, call.column() as usize);
            self.recent[slot] = Some((call, ending + "]]"));
        }
        if let Some((_, ending)) = &self.recent[slot] {
            self.rows.push_str(ending);
        }
    }

    fn file(&mut self, call: Call) -> usize {
        self.files
            .iter()
            .rposition(|file| std::ptr::eq(*file, call.file()) || *file == call.file())
            .unwrap_or_else(|| {
                self.files.push(call.file());
                self.files.len() - 1
            })
    }
}

/// Appends two numbers with a comma between them. Numbers are most of a map, and this is several
/// times faster than `write!` or a library, above all in the debug build of `cargo run`.
fn push_pair(out: &mut String, first: usize, second: usize) {
    let mut text = [b','; 42];
    let mut start = text.len() + 1;
    for mut number in [second, first] {
        start -= 1;
        loop {
            start -= 1;
            text[start] = b'0' + (number % 10) as u8;
            number /= 10;
            if number == 0 {
                break;
            }
        }
    }
    out.push_str(str::from_utf8(&text[start..]).expect("digits are text"));
}
