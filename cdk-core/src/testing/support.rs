//! Helpers for this crate's own unit tests.

use crate::app::App;
use crate::construct::Stack;

/// What synthesis says of an app that must have faults.
#[track_caller]
pub fn app_faults(program: impl FnOnce(&App)) -> String {
    let app = super::app();
    program(&app);
    app.synth().expect_err("synthesis fails").to_string()
}

/// What synthesis says of a default stack that must have faults.
#[track_caller]
pub fn faults(program: impl FnOnce(&Stack)) -> String {
    app_faults(|app| program(&app.default_stack()))
}

/// Asserts that `text` contains each of `parts`.
#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
