//! A construct for IAM roles, and the rule that their policies keep to.

use aws::data::IamPolicyDocument;
use aws::{IamRole, IamRolePolicy};
use cdk_core::prelude::*;

/// A role that an AWS service assumes, with a policy for each thing that it may do.
pub struct Role {
    /// Holds the role and its policies.
    pub scope: Scope,
    role: IamRole,
}

impl Role {
    pub fn new(scope: &Scope, id: &str, service: &str) -> Self {
        let scope = scope.scope(id);
        let trust = IamPolicyDocument::builder()
            .statement(|statement| {
                statement
                    .actions(["sts:AssumeRole"])
                    .principals(|who| who.type_("Service").identifiers([service]))
            })
            .add_to(&scope, "trust");
        let role = IamRole::builder()
            .name_prefix("shop-")
            .assume_role_policy(trust.json())
            .add_to(&scope, "Resource");
        Self { scope, role }
    }

    pub fn allow(&self, id: &str, actions: &[&str], resource: impl IntoExpr<String>) {
        let document = IamPolicyDocument::builder()
            .statement(|statement| statement.actions(actions).resources([resource]))
            .add_to(&self.scope, id);
        IamRolePolicy::builder()
            .name(id)
            .role(self.role.name())
            .policy(document.json())
            .add_to(&self.scope, id);
    }

    pub fn arn(&self) -> Expr<String> {
        self.role.arn()
    }
}

pub fn forbid_wildcard_actions(document: &Node<IamPolicyDocument>) {
    let is_named =
        |action: &Argument| matches!(action, Argument::Text(name) if !name.contains(['*', '?']));
    for statement in document.argument("statement").items() {
        if !statement["actions"].items().iter().all(is_named)
            || statement["not_actions"] != Argument::Unset
        {
            document.error("name each action that is allowed, with no wildcard");
        }
    }
}

#[cfg(test)]
mod tests {
    use cdk_core::testing;

    use super::*;

    #[test]
    fn a_wildcard_action_stops_synthesis() {
        let stack = testing::stack();
        aws::Provider::builder().add_to(&stack);
        stack.policy(forbid_wildcard_actions);
        let role = Role::new(&stack, "role", "lambda.amazonaws.com");
        role.allow("read", &["s3:GetObject"], "*");
        testing::synth(&stack).assert_has::<IamRolePolicy>(object!({ "name": "read" }));

        role.allow("all", &["s3:*"], "*");
        assert!(testing::try_synth(&stack).unwrap_err().to_string().contains("role/all"));
    }
}
