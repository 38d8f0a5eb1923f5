//! Constructs for cdktf-rs.

// `cargo cdktf provider add NAME --include TYPE...` generates a module here. Commit it.
pub mod bindings;

use cdk_core::prelude::*;

/// Adds a greeting to `scope`, and returns its text.
#[track_caller]
pub fn greeting(scope: &Scope, id: &str, name: impl IntoExpr<String>) -> Expr<String> {
    // These ids are in the addresses of your users' resources, so they must never change.
    let scope = scope.scope(id);
    scope.local("text", template!("Hello, {name}!"))
}

#[cfg(test)]
mod tests {
    use cdk_core::testing;

    #[test]
    fn a_greeting_has_the_name() {
        let stack = testing::stack();
        super::greeting(&stack, "hello", "world");
        assert!(testing::synth(&stack).json().to_string().contains("Hello, world!"));
    }
}
