//! Plans and diagnostics as coloured text. The colours are dropped where the text is printed, if
//! need be.

mod diagnostic;
mod plan;
mod state;

pub use diagnostic::{diagnostic, distinct_diagnostics};
pub use plan::{applied, plan};
pub use state::{state_list, state_values};
