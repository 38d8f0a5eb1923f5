//! The terminal. Results go to standard output; progress, warnings and errors go to standard error.
//!
//! A failed write ends nothing: a closed pipe must not stop us while the engine is changing
//! something.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use cdk_deploy::Interrupt;
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const NOTABLE: Style = AnsiColor::Yellow.on_default().bold();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// The lines of live progress, which are drawn only on a terminal.
static LIVE: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// While a question is open, the lines that wait for its answer. Other stacks go on working
/// meanwhile.
static HELD: Mutex<Option<Vec<Line>>> = Mutex::new(None);

/// Why a result was lost, unless its reader merely left.
static LOST: OnceLock<io::Error> = OnceLock::new();

enum Line {
    Result(String),
    Note(String),
}

impl Line {
    fn show(self) {
        match &mut *lock(&HELD) {
            Some(held) => held.push(self),
            None => self.write(),
        }
    }

    fn write(self) {
        LIVE.suspend(|| match self {
            Self::Result(text) => match writeln!(anstream::stdout(), "{text}") {
                Err(cause) if cause.kind() != ErrorKind::BrokenPipe => drop(LOST.set(cause)),
                _ => {}
            },
            Self::Note(text) => drop(writeln!(anstream::stderr(), "{text}")),
        });
    }
}

/// Fails if a result could not be printed, so that a script does not go on with half a file.
pub fn check_printed() -> anyhow::Result<()> {
    LOST.get().map_or(Ok(()), |cause| {
        anyhow::bail!("the command is done, but its output was lost: {cause}")
    })
}

/// Locks a mutex whose content a panic cannot leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Prints a result.
pub fn print(text: impl Display) {
    Line::Result(text.to_string()).show();
}

/// Prints something that is not a result.
pub fn note(text: impl Display) {
    Line::Note(text.to_string()).show();
}

/// Reports a step as Cargo does: `   Generated aws`.
pub fn status(verb: &str, text: impl Display) {
    styled_status(GOOD, verb, text);
}

pub fn styled_status(style: Style, verb: &str, text: impl Display) {
    note(format_args!("{style}{verb:>12}{style:#} {text}"));
}

pub fn warning(text: impl Display) {
    note(format_args!("{NOTABLE}warning{NOTABLE:#}: {text}"));
}

pub fn error(text: impl Display) {
    note(format_args!("{BAD}error{BAD:#}: {text}"));
}

/// Shows a step that takes a while: live until the result is dropped on a terminal, one plain line
/// elsewhere.
#[must_use]
pub fn spinner(verb: &str, text: impl Display) -> ProgressBar {
    if LIVE.is_hidden() {
        status(verb, &text);
        return ProgressBar::hidden();
    }
    let style =
        ProgressStyle::with_template("{prefix:>12.cyan.bold} {spinner} {elapsed} {wide_msg}");
    let line = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
    let line = line.with_prefix(verb.to_owned()).with_message(text.to_string());
    let line = LIVE.add(line.with_finish(ProgressFinish::AndClear));
    line.enable_steady_tick(Duration::from_millis(120));
    line
}

/// Whether someone is there to see a question and to answer it.
pub fn can_ask() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

/// Shows `question` and waits for `yes`. Nothing else is printed meanwhile, so it is clear what is
/// being answered.
pub fn confirm(question: impl Display) -> bool {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = lock(&TURN);
    *lock(&HELD) = Some(Vec::new());
    let _ = LIVE.clear();
    LIVE.set_draw_target(ProgressDrawTarget::hidden());
    let is_approved = !interrupt().is_raised()
        && write!(anstream::stderr(), "{question}").is_ok()
        && is_answer_yes();
    LIVE.set_draw_target(ProgressDrawTarget::stderr());
    let mut held = lock(&HELD);
    held.take().into_iter().flatten().for_each(Line::write);
    is_approved
}

fn is_answer_yes() -> bool {
    // A read cannot be interrupted, so another thread does it.
    let (sender, answers) = mpsc::channel();
    std::thread::spawn(move || sender.send(std::io::stdin().lines().next()).is_ok());
    loop {
        match answers.recv_timeout(Duration::from_millis(50)) {
            Ok(Some(Ok(answer))) => return answer.trim().eq_ignore_ascii_case("yes"),
            Err(RecvTimeoutError::Timeout) if !interrupt().is_raised() => {}
            _ => {
                let _ = writeln!(anstream::stderr());
                return false;
            }
        }
    }
}

/// From the first call on, Ctrl-C and requests to terminate raise this interrupt instead of ending
/// the process.
pub fn interrupt() -> &'static Interrupt {
    static INTERRUPT: OnceLock<Interrupt> = OnceLock::new();
    INTERRUPT.get_or_init(|| {
        // Without the handler a signal ends this process, and the engine finishes alone, which is
        // safe too.
        let _ = ctrlc::set_handler(|| {
            interrupt().raise();
            styled_status(
                NOTABLE,
                "Stopping",
                "once the operations under way have ended and the state is saved",
            );
        });
        Interrupt::default()
    })
}
