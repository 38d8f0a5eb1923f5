//! IAM's policy language, as types.

use std::collections::BTreeMap;

use cdk_core::prelude::*;

use super::{Action, action};

/// A policy document.
///
/// ```
/// # use cdk_aws::prelude::*;
/// fn may_send_mail(identity_arn: Expr<String>) -> Expr<String> {
///     let send = Statement::allow([action::ses::SendEmail], [identity_arn])
///         .when(Condition::string_like("ses:FromAddress", ["*@example.com"]));
///     Policy::new([send]).to_json()
/// }
/// ```
#[derive(Clone, Default)]
pub struct Policy(Vec<Statement>);

impl Policy {
    /// A policy with these statements.
    pub fn new(statements: impl IntoIterator<Item = Statement>) -> Self {
        Self(statements.into_iter().collect())
    }

    /// Adds a statement.
    pub fn push(&mut self, statement: Statement) {
        self.0.push(statement);
    }

    /// The text that a `policy` argument takes.
    pub fn to_json(&self) -> Expr<String> {
        let always = self.0.iter().filter(|statement| statement.only_if.is_none());
        let mut lists = vec![Expr::list(always.map(Statement::to_value))];
        lists.extend(self.0.iter().filter_map(|statement| {
            let is_needed = statement.only_if.clone()?;
            Some(Expr::list([statement.to_value()]).filter(|_| is_needed))
        }));
        let statements = if lists.len() == 1 { lists.remove(0) } else { fns::concat(lists) };
        fns::jsonencode(object!({ "Version": "2012-10-17", "Statement": statements }))
    }
}

/// One statement of a [`Policy`].
#[derive(Clone)]
#[must_use]
pub struct Statement {
    effect: &'static str,
    actions: Vec<Action>,
    /// A role's trust policy has none.
    resources: Option<Expr<List<String>>>,
    principals: Vec<Principal>,
    conditions: Vec<Condition>,
    only_if: Option<Expr<bool>>,
}

impl Statement {
    /// Allows `actions` on the resources with these ARNs.
    pub fn allow(
        actions: impl IntoIterator<Item = Action>,
        resources: impl IntoExpr<List<String>>,
    ) -> Self {
        Self::new("Allow", actions, Some(resources.into_expr()))
    }

    /// Denies `actions` on the resources with these ARNs, whatever else allows them.
    pub fn deny(
        actions: impl IntoIterator<Item = Action>,
        resources: impl IntoExpr<List<String>>,
    ) -> Self {
        Self::new("Deny", actions, Some(resources.into_expr()))
    }

    /// The statement of a role's trust policy that lets `principal` assume it.
    pub(crate) fn trust(principal: Principal) -> Self {
        let action = match principal.kind {
            FEDERATED => action::sts::AssumeRoleWithWebIdentity,
            _ => action::sts::AssumeRole,
        };
        Self::new("Allow", [action], None).by(principal)
    }

    fn new(
        effect: &'static str,
        actions: impl IntoIterator<Item = Action>,
        resources: Option<Expr<List<String>>>,
    ) -> Self {
        let (actions, principals, conditions) = (Vec::from_iter(actions), Vec::new(), Vec::new());
        Self { effect, actions, resources, principals, conditions, only_if: None }
    }

    /// Says whom the statement is about, in the policy of a resource. Each call adds one.
    pub fn by(mut self, principal: Principal) -> Self {
        self.principals.push(principal);
        self
    }

    /// Adds a condition. The statement applies when all of them hold.
    pub fn when(mut self, condition: Condition) -> Self {
        self.conditions.push(condition);
        self
    }

    /// Leaves the statement out of its policy unless Terraform finds that it `is_needed`.
    pub(crate) fn only_if(self, is_needed: Expr<bool>) -> Self {
        Self { only_if: Some(is_needed), ..self }
    }

    fn to_value(&self) -> Expr<Dynamic> {
        let actions = Expr::list(self.actions.iter().map(Action::name));
        let mut entries =
            vec![("Effect", Expr::new(self.effect).dynamic()), ("Action", actions.dynamic())];
        entries.extend(self.resources.as_ref().map(|resources| ("Resource", resources.dynamic())));

        let mut principals = BTreeMap::<_, Vec<_>>::new();
        for Principal { kind, id } in &self.principals {
            principals.entry(*kind).or_default().push(id);
        }
        if !principals.is_empty() {
            // AWS stores a list of one principal as that principal.
            let one_or_list = |ids: Vec<&Expr<String>>| match ids[..] {
                [only] => only.dynamic(),
                _ => Expr::list(ids).dynamic(),
            };
            let principals = principals.into_iter().map(|(kind, ids)| (kind, one_or_list(ids)));
            entries.push(("Principal", Expr::from_entries(principals).dynamic()));
        }

        let mut conditions = BTreeMap::<_, Vec<_>>::new();
        for Condition { operator, key, values } in &self.conditions {
            conditions.entry(operator).or_default().push((key, values));
        }
        if !conditions.is_empty() {
            let tests =
                conditions.into_iter().map(|(operator, keys)| (operator, Expr::from_entries(keys)));
            entries.push(("Condition", Expr::from_entries(tests).dynamic()));
        }
        Expr::from_entries(entries).dynamic()
    }
}

const FEDERATED: &str = "Federated";

/// Who makes a request.
#[derive(Clone)]
pub struct Principal {
    kind: &'static str,
    id: Expr<String>,
}

impl Principal {
    /// An AWS service, such as `"ec2.amazonaws.com"`.
    pub fn service(name: impl IntoExpr<String>) -> Self {
        Self { kind: "Service", id: name.into_expr() }
    }

    /// The role, user or account with this ARN.
    pub fn arn(arn: impl IntoExpr<String>) -> Self {
        Self { kind: "AWS", id: arn.into_expr() }
    }

    /// Whoever has a token of the OpenID Connect provider with this ARN. Narrow it with a
    /// condition on the token's subject.
    pub fn web_identity(provider_arn: impl IntoExpr<String>) -> Self {
        Self { kind: FEDERATED, id: provider_arn.into_expr() }
    }

    /// Everybody, in any account or none.
    pub fn anyone() -> Self {
        Self::arn("*")
    }
}

/// A test of a request's context key, such as `aws:SourceArn`.
#[derive(Clone)]
pub struct Condition {
    operator: String,
    key: Expr<String>,
    values: Expr<Dynamic>,
}

macro_rules! operators {
    ($($(#[$doc:meta])* $method:ident $operator:literal)*) => {$(
        $(#[$doc])*
        pub fn $method(key: impl IntoExpr<String>, values: impl IntoExpr<List<String>>) -> Self {
            Self::unchecked($operator, key, values)
        }
    )*};
}

impl Condition {
    operators! {
        /// The key equals one of `values`.
        string_equals "StringEquals"
        /// The key equals none of `values`.
        string_not_equals "StringNotEquals"
        /// The key matches one of `values`, in which `*` and `?` are wildcards.
        string_like "StringLike"
        /// The key matches none of `values`.
        string_not_like "StringNotLike"
        /// The key is an ARN that matches one of `values`.
        arn_like "ArnLike"
        /// The key is an ARN that matches none of `values`.
        arn_not_like "ArnNotLike"
        /// The key is an address in one of these ranges.
        ip_address "IpAddress"
        /// The key is an address in none of these ranges.
        not_ip_address "NotIpAddress"
    }

    /// The key is a boolean with this `value`.
    pub fn is(key: impl IntoExpr<String>, value: bool) -> Self {
        Self::flag("Bool", key.into_expr(), value)
    }

    /// The request has the key, with any value.
    pub fn exists(key: impl IntoExpr<String>) -> Self {
        Self::flag("Null", key.into_expr(), false)
    }

    /// A test with any other operator, such as `"ForAllValues:StringEquals"`.
    pub fn unchecked(
        operator: impl Into<String>,
        key: impl IntoExpr<String>,
        values: impl IntoExpr<List<String>>,
    ) -> Self {
        Self {
            operator: operator.into(),
            key: key.into_expr(),
            values: values.into_expr().dynamic(),
        }
    }

    fn flag(operator: &str, key: Expr<String>, value: bool) -> Self {
        Self { operator: operator.into(), key, values: Expr::new(value.to_string()).dynamic() }
    }
}

/// The statements with which a resource's own policy protects it.
pub(crate) mod guards {
    use super::*;

    /// In a policy that is an argument of the resource, the resource's ARN is not known yet. Such
    /// a policy reaches no other resource.
    pub const THIS_RESOURCE: [&str; 1] = ["*"];

    /// Refuses `actions` without TLS.
    pub fn tls_only(actions: Action, resources: impl IntoExpr<List<String>>) -> Statement {
        Statement::deny([actions], resources)
            .by(Principal::anyone())
            .when(Condition::is("aws:SecureTransport", false))
    }

    /// Refuses the actions that delete the resource and this policy. Unlike `prevent_destroy`, this
    /// still holds once the resource has left the program.
    ///
    /// A policy that is a Terraform resource of its own must depend on the construct's other parts.
    /// It is then the first to be deleted, and its refusal keeps them all.
    pub fn undeletable(
        deletes: impl IntoIterator<Item = Action>,
        resources: impl IntoExpr<List<String>>,
    ) -> Statement {
        Statement::deny(deletes, resources).by(Principal::anyone())
    }
}
