//! `terraform_data`, the resource that needs no provider.

use crate::builder::{Draft, plain_builder, setters};
use crate::expr::{Dynamic, Expr};
use crate::model::term::Term;
use crate::schema::{BUILT_IN, Schema};

/// `terraform_data`: keeps a value in the state, triggers replacements, and carries provisioners.
pub struct TerraformData(Term);

/// The builder of a [`TerraformData`].
#[must_use = "call `add_to`"]
pub struct TerraformDataBuilder(Draft<()>);

crate::object_type!(TerraformData);
plain_builder!(TerraformDataBuilder => TerraformData);
crate::element_type!(
    TerraformData,
    TerraformDataBuilder,
    Resource,
    Schema {
        type_name: "terraform_data",
        provider: &BUILT_IN,
        arguments: "input=any triggers_replace=any",
        secrets: "",
        write_only: "",
    }
);

impl TerraformDataBuilder {
    setters! {
        /// A value to keep.
        input: Dynamic,
        /// A value whose change replaces the resource.
        triggers_replace: Dynamic,
    }
}

impl TerraformData {
    /// Starts one.
    pub fn builder() -> TerraformDataBuilder {
        crate::binding::builder()
    }

    /// A random id, which changes when the resource is replaced.
    pub fn id(&self) -> Expr<String> {
        self.0.get("id")
    }

    /// The argument `input`.
    pub fn input(&self) -> Expr<Dynamic> {
        self.0.get("input")
    }

    /// The value of `input`, once it is applied.
    pub fn output(&self) -> Expr<Dynamic> {
        self.0.get("output")
    }

    /// The argument `triggers_replace`.
    pub fn triggers_replace(&self) -> Expr<Dynamic> {
        self.0.get("triggers_replace")
    }
}
