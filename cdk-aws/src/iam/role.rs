//! Roles, and the one policy that holds what a role has been allowed.

use std::cell::RefCell;
use std::rc::Rc;

use cdk_core::SameAs;
use cdk_core::prelude::*;

use super::{Condition, Policy, Principal, Statement};
use crate::arn::Arn;
use crate::bindings::aws;
use crate::builder::{Given, HasPrincipal, Missing, getters, refers_to, setters};
use crate::{Link, name};

/// An IAM role that starts with no permission.
///
/// ```
/// # use cdk_aws::prelude::*;
/// fn reporter(stack: &Stack, reports: &Bucket) {
///     let role = Role::builder().assumed_by(Principal::service("ec2.amazonaws.com"));
///     role.add_to(stack, "reporter").link(reports.read());
/// }
/// ```
#[derive(Clone)]
pub struct Role {
    reference: RoleRef,
    role: aws::IamRole,
}

refers_to!(Role => RoleRef);

/// The builder of a [`Role`].
#[must_use = "call `add_to`"]
pub struct RoleBuilder<A = Missing> {
    assumed_by: A,
    options: Options,
}

#[derive(Default)]
struct Options {
    name: Option<Expr<String>>,
    permissions_boundary: Option<Expr<String>>,
    conditions: Vec<Condition>,
}

impl Role {
    /// Starts a role. It needs [`assumed_by`](RoleBuilder::assumed_by).
    pub fn builder() -> RoleBuilder {
        RoleBuilder { assumed_by: Missing, options: Options::default() }
    }

    /// A role that was made elsewhere. What it is allowed here goes into a policy at `id` in
    /// `scope`, and its other policies stay as they are.
    #[track_caller]
    pub fn existing(scope: &Scope, id: impl AsRef<str>, arn: impl IntoExpr<String>) -> RoleRef {
        let arn = arn.into_expr();
        RoleRef::new(scope.scope(id), Arn::of(&arn).name_after_slash(), arn)
    }

    /// Like [`existing`](Self::existing), for an `aws_iam_role` of any bindings.
    #[track_caller]
    pub fn from_handle(
        scope: &Scope,
        id: impl AsRef<str>,
        role: &impl SameAs<aws::IamRole>,
    ) -> RoleRef {
        let role: aws::IamRole = role.rebind();
        RoleRef::new(scope.scope(id), role.name(), role.arn())
    }

    getters! {
        /// The `aws_iam_role`.
        role: aws::IamRole;
    }
}

impl<A> RoleBuilder<A> {
    /// Who may assume the role.
    pub fn assumed_by(self, principal: Principal) -> RoleBuilder<Given<Principal>> {
        RoleBuilder { assumed_by: Given(principal), options: self.options }
    }

    /// Lets the role be assumed only when `condition` holds. Each call adds one.
    pub fn only_when(mut self, condition: Condition) -> Self {
        self.options.conditions.push(condition);
        self
    }

    setters! {
        /// The role's name, in place of a unique one.
        name(name: impl IntoExpr<String>) = Some(name.into_expr());
        /// The ARN of a policy beyond which the role can be allowed nothing.
        permissions_boundary(arn: impl IntoExpr<String>) = Some(arn.into_expr());
    }

    /// Adds the role to `scope`.
    #[track_caller]
    pub fn add_to(self, scope: &Scope, id: impl AsRef<str>) -> Role
    where
        A: HasPrincipal<Principal>,
    {
        let (scope, options) = (scope.scope(id), self.options);
        let trust = Statement::trust(self.assumed_by.value());
        let trust = options.conditions.into_iter().fold(trust, Statement::when);
        let role = aws::IamRole::builder()
            .name(name::chosen_or_unique(options.name, &scope))
            .assume_role_policy(Policy::new([trust]).to_json())
            .permissions_boundary(options.permissions_boundary)
            .add_to(&scope, "role");
        Role { reference: RoleRef::new(scope, role.name(), role.arn()), role }
    }
}

/// A role that can be given permissions, wherever it was made.
#[derive(Clone)]
pub struct RoleRef {
    scope: Scope,
    name: Expr<String>,
    arn: Expr<String>,
    permissions: Rc<RefCell<Permissions>>,
}

#[derive(Default)]
struct Permissions {
    document: Policy,
    /// Made with the first statement, because IAM refuses an empty policy.
    resource: Option<aws::IamRolePolicy>,
}

impl RoleRef {
    fn new(scope: Scope, name: Expr<String>, arn: Expr<String>) -> Self {
        Self { scope, name, arn, permissions: Rc::default() }
    }

    /// The same role with a policy of its own in `scope`, so that its user's links change only the
    /// user's stack.
    pub(crate) fn with_policy_in(&self, scope: Scope) -> Self {
        Self::new(scope, self.name(), self.arn())
    }

    getters! {
        /// The role's name.
        name: Expr<String>;
        /// The role's ARN.
        arn: Expr<String>;
        /// Holds the role and its policies. Whatever uses the role should `depends_on` this.
        scope: Scope;
    }

    /// The `aws_iam_role_policy`, once the role has been allowed anything.
    pub fn policy(&self) -> Option<aws::IamRolePolicy> {
        self.permissions.borrow().resource.clone()
    }

    /// Gives the role the permissions of `link`. A role has no environment and no firewall.
    #[track_caller]
    pub fn link(&self, link: Link) -> &Self {
        for statement in link.statements {
            self.add_statement(statement);
        }
        self
    }

    /// Adds a statement to the role's policy.
    #[track_caller]
    pub fn add_statement(&self, statement: Statement) -> &Self {
        let permissions = &mut *self.permissions.borrow_mut();
        permissions.document.push(statement);
        let json = permissions.document.to_json();
        if let Some(policy) = &permissions.resource {
            policy.edit(|policy| policy.policy(json));
        } else {
            // With no name, the provider makes one that no other policy of the role has.
            let policy = aws::IamRolePolicy::builder().role(&self.name).policy(json);
            permissions.resource = Some(policy.add_to(&self.scope, "policy"));
        }
        self
    }

    /// Attaches the managed policy with this ARN.
    #[track_caller]
    pub fn attach(
        &self,
        id: impl AsRef<str>,
        policy_arn: impl IntoExpr<String>,
    ) -> aws::IamRolePolicyAttachment {
        aws::IamRolePolicyAttachment::builder()
            .role(&self.name)
            .policy_arn(policy_arn)
            .add_to(&self.scope.scope("attached"), id)
    }
}
