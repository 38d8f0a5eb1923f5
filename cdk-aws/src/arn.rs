//! The parts of an ARN: `arn:partition:service:region:account:resource`.

use cdk_core::prelude::*;

pub(crate) struct Arn(Expr<List<String>>);

impl Arn {
    pub fn of(arn: &Expr<String>) -> Self {
        Self(arn.split(":"))
    }

    pub fn partition(&self) -> Expr<String> {
        self.0.at(1)
    }

    pub fn region(&self) -> Expr<String> {
        self.0.at(3)
    }

    pub fn account(&self) -> Expr<String> {
        self.0.at(4)
    }

    /// The resource, up to its first colon.
    pub fn resource(&self) -> Expr<String> {
        self.0.at(5)
    }

    /// The name in a resource of the form `type:name`.
    pub fn name_after_colon(&self) -> Expr<String> {
        self.0.at(6)
    }

    /// The name in a resource of the form `type/name` or `type/path/name`.
    pub fn name_after_slash(&self) -> Expr<String> {
        self.resource().split("/").reverse().at(0)
    }
}
