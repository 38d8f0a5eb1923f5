//! Plans and diagnostics as coloured text. The colours are dropped where the text is printed, if
//! need be.

mod diagnostic;
mod plan;

pub use diagnostic::diagnostic;
pub use plan::{applied, plan};
