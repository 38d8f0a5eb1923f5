//! How a call ends.

use std::fmt;

use http::{HeaderMap, HeaderValue};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode, utf8_percent_encode};

const CODE: &str = "grpc-status";
const MESSAGE: &str = "grpc-message";
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%').add(b' ');

/// Why a call failed. A fault in a configuration is no such failure: it is a diagnostic in the
/// answer.
#[derive(Debug, Clone, PartialEq)]
pub struct Status {
    /// One of gRPC's codes, and never 0.
    pub code: u16,
    /// The explanation.
    pub message: String,
}

impl Status {
    /// The server does not have the method.
    pub const UNIMPLEMENTED: u16 = 12;
    /// Something broke. The engine shows the message of this code.
    pub const INTERNAL: u16 = 13;
    /// The connection was lost. The engine shows no message for this code.
    pub const UNAVAILABLE: u16 = 14;

    /// The status for a method that the server does not have.
    pub fn unimplemented() -> Self {
        Self { code: Self::UNIMPLEMENTED, message: "unknown method".into() }
    }

    /// The status for something that broke.
    pub fn internal(message: impl ToString) -> Self {
        Self { code: Self::INTERNAL, message: message.to_string() }
    }

    /// The outcome that these headers or trailers state, if any.
    pub(super) fn read(headers: &HeaderMap) -> Option<Result<(), Self>> {
        let code = headers.get(CODE)?.to_str().ok()?.parse().ok()?;
        let message = headers.get(MESSAGE).map(HeaderValue::as_bytes).unwrap_or_default();
        let message = percent_decode(message).decode_utf8_lossy().into_owned();
        Some(if code == 0 { Ok(()) } else { Err(Self { code, message }) })
    }

    pub(super) fn trailers(outcome: Result<(), Self>) -> HeaderMap {
        let Self { code, message } =
            outcome.err().unwrap_or(Self { code: 0, message: String::new() });
        let message = utf8_percent_encode(&message, ESCAPED).to_string();
        let mut trailers = HeaderMap::new();
        trailers.insert(CODE, code.into());
        trailers.insert(MESSAGE, message.try_into().expect("escaped text is printable ASCII"));
        trailers
    }
}

impl From<h2::Error> for Status {
    fn from(error: h2::Error) -> Self {
        Self { code: Self::UNAVAILABLE, message: error.to_string() }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (gRPC status {})", self.message, self.code)
    }
}

impl std::error::Error for Status {}
