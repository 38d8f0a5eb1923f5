//! The terminal. Results go to standard output; progress, warnings and errors go to standard error.
//!
//! A failed write is ignored: a closed pipe must not stop us while the engine is changing something.

use std::fmt::Display;
use std::io::Write;
use std::sync::LazyLock;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// The lines of live progress, which are drawn only on a terminal.
static LIVE: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Prints a result.
pub fn print(text: impl Display) {
    let _ = LIVE.suspend(|| writeln!(anstream::stdout(), "{text}"));
}

/// Prints something that is not a result.
pub fn note(text: impl Display) {
    let _ = LIVE.suspend(|| writeln!(anstream::stderr(), "{text}"));
}

/// Reports a step as Cargo does: `   Generated aws`.
pub fn status(verb: &str, text: impl Display) {
    note(format_args!("{GOOD}{verb:>12}{GOOD:#} {text}"));
}

pub fn error(text: impl Display) {
    note(format_args!("{BAD}error{BAD:#}: {text}"));
}

/// Shows a step that takes a while: live until the result is dropped on a terminal, one plain line elsewhere.
#[must_use]
pub fn spinner(verb: &str, text: impl Display) -> ProgressBar {
    if LIVE.is_hidden() {
        status(verb, &text);
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{prefix:>12.cyan.bold} {spinner} {elapsed} {wide_msg}");
    let line = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
    let line = line.with_prefix(verb.to_owned()).with_message(text.to_string());
    let line = LIVE.add(line.with_finish(ProgressFinish::AndClear));
    line.enable_steady_tick(Duration::from_millis(120));
    line
}
