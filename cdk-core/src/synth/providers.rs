//! Which configuration of a provider each element uses, and which providers a stack requires.

use std::collections::BTreeMap;

use super::program::Program;
use crate::binding::{ModuleSchema, ProviderSchema};
use crate::blocks::BUILT_IN;
use crate::error::{At, Problem};
use crate::expr::Term;
use crate::settings::Settings;
use crate::tree::element::{ElementKind, Requirement, Source};
        }
        require(schema.into(), element);
    }
    requirements
}

fn report_stale(program: &Program<'_>, element: u32, name: &str) {
    let cause = format!("the bindings of `{name}` were generated from another entry than cdktf.json has now");
    program.report(element, program.tree.element(element).at, Problem::new(cause, "run `cargo cdktf get`"));
}
