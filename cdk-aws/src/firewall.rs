//! Security groups. Every rule is a resource of its own, so that it can be in any stack.

use std::rc::Rc;

use cdk_core::prelude::*;

use crate::bindings::aws;
use crate::builder::getters;
use crate::{VpcRef, name};

pub(crate) const ANYWHERE: &str = "0.0.0.0/0";
pub(crate) const HTTPS: u16 = 443;

/// The security group of a database, a service, its load balancer or a function.
///
/// Links open it. These methods are for what no link describes.
#[derive(Clone)]
pub struct Firewall {
    scope: Scope,
    group: aws::SecurityGroup,
}

impl Firewall {
    /// A group that lets nothing in or out.
    #[track_caller]
    pub(crate) fn closed(owner: &Scope, vpc: &VpcRef) -> Self {
        let scope = owner.scope("firewall");
        let group = aws::SecurityGroup::builder()
            .name_prefix(name::prefix(owner))
            .vpc_id(vpc.id())
            .create_before_destroy(true)
            .ignore_changes(|group| group.name_prefix())
            .add_to(&scope, "group");
        Self { scope, group }
    }

    /// A group that lets only HTTPS out, which AWS's APIs and registries of images need.
    #[track_caller]
    pub(crate) fn for_code(owner: &Scope, vpc: &VpcRef) -> Self {
        let firewall = Self::closed(owner, vpc);
        firewall.allow_to("https", ANYWHERE, HTTPS);
        firewall
    }

    getters! {
        /// The `aws_security_group`.
        group: aws::SecurityGroup;
        /// Holds the group and the rules that were added to it here.
        scope: Scope;
    }

    /// Lets TCP connections to `port` in from an IPv4 range, such as `"10.8.0.0/16"`.
    #[track_caller]
    pub fn allow_from(
        &self,
        id: impl AsRef<str>,
        range: impl IntoExpr<String>,
        port: u16,
    ) -> aws::VpcSecurityGroupIngressRule {
        aws::VpcSecurityGroupIngressRule::builder()
            .security_group_id(self.group.id())
            .cidr_ipv4(range.into_expr())
            .ip_protocol("tcp")
            .from_port(port)
            .to_port(port)
            .add_to(&self.scope, id)
    }

    /// Lets TCP connections out to `port` in an IPv4 range.
    #[track_caller]
    pub fn allow_to(
        &self,
        id: impl AsRef<str>,
        range: impl IntoExpr<String>,
        port: u16,
    ) -> aws::VpcSecurityGroupEgressRule {
        aws::VpcSecurityGroupEgressRule::builder()
            .security_group_id(self.group.id())
            .cidr_ipv4(range.into_expr())
            .ip_protocol("tcp")
            .from_port(port)
            .to_port(port)
            .add_to(&self.scope, id)
    }

    pub(crate) fn endpoint(&self, port: u16) -> Rc<Endpoint> {
        Endpoint::new(self.group.id(), port)
    }

    /// Adds to `scope` the rules of both groups that let this one reach `target`.
    #[track_caller]
    pub(crate) fn connect(&self, scope: &Scope, target: &Endpoint) {
        aws::VpcSecurityGroupEgressRule::builder()
            .security_group_id(self.group.id())
            .referenced_security_group_id(&target.group_id)
            .ip_protocol("tcp")
            .from_port(target.port)
            .to_port(target.port)
            .add_to(scope, "out");
        aws::VpcSecurityGroupIngressRule::builder()
            .security_group_id(&target.group_id)
            .referenced_security_group_id(self.group.id())
            .ip_protocol("tcp")
            .from_port(target.port)
            .to_port(target.port)
            .add_to(scope, "in");
    }
}

/// A port behind a security group. Expressions cannot be compared, so two links are known to lead
/// to the same endpoint by sharing its `Rc`.
pub(crate) struct Endpoint {
    pub group_id: Expr<String>,
    pub port: u16,
}

impl Endpoint {
    pub fn new(group_id: Expr<String>, port: u16) -> Rc<Self> {
        Rc::new(Self { group_id, port })
    }
}
