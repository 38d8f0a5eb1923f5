//! The load balancer in front of a service, with its certificate and its name in DNS.

use cdk_core::prelude::*;

use crate::bindings::aws;
use crate::firewall::{ANYWHERE, HTTPS};
use crate::{Firewall, Tier, VpcRef};

const HTTP: u16 = 80;

/// TLS 1.2 and 1.3, and only ciphers with forward secrecy and authenticated encryption.
const TLS_POLICY: &str = "ELBSecurityPolicy-TLS13-1-2-Res-2021-06";

/// The resources through which requests reach a [`WebService`](crate::WebService).
#[derive(Clone)]
#[non_exhaustive]
pub struct LoadBalancer {
    /// The `aws_lb`.
    pub lb: aws::Lb,
    /// Its firewall. That of a service which is not public lets in only what is linked.
    pub firewall: Firewall,
    /// The service's tasks, and their health check.
    pub target_group: aws::LbTargetGroup,
    /// The listener that passes requests to the service.
    pub listener: aws::LbListener,
    /// The listener that sends a public service's HTTP requests to HTTPS.
    pub redirect: Option<aws::LbListener>,
    /// The certificate that `domain` made, the record that proves the name, and the wait for that.
    pub certificate:
        Option<(aws::AcmCertificate, aws::Route53Record, aws::AcmCertificateValidation)>,
    /// The record that leads the `domain` here.
    pub record: Option<aws::Route53Record>,
}

/// What the program has said of the load balancer.
pub(super) struct Front {
    pub is_public: bool,
    /// The name that clients use, for which there is a certificate.
    pub host: Option<Expr<String>>,
    pub zone_id: Option<Expr<String>>,
    pub certificate_arn: Option<Expr<String>>,
    pub health_path: Expr<String>,
}

impl Front {
    /// The port on which the service is called.
    pub fn port(&self) -> u16 {
        if self.host.is_some() { HTTPS } else { HTTP }
    }

    pub fn url(&self, lb: &aws::Lb) -> Expr<String> {
        match &self.host {
            Some(host) => template!("https://{host}"),
            None => template!("http://{}", lb.dns_name()),
        }
    }

    /// Adds a load balancer for tasks that listen on `task_port` in `task_tier`.
    #[track_caller]
    pub fn add(
        &self,
        scope: &Scope,
        name: &Expr<String>,
        vpc: &VpcRef,
        (task_tier, task_port): (Tier, u16),
    ) -> LoadBalancer {
        if self.is_public && self.host.is_none() {
            scope.error(
                "a public service takes only TLS, which needs a certificate; call \
                 `.domain(host, zone_id)` or `.certificate(host, arn)` on its builder",
            );
        }
        vpc.require_two_zones(scope, "a load balancer");
        let firewall = Firewall::closed(scope, vpc);
        let lb = aws::Lb::builder()
            .name(name)
            .load_balancer_type("application")
            .internal(!self.is_public)
            .subnets(vpc.subnets_for(scope, if self.is_public { Tier::Public } else { task_tier }))
            .security_groups([firewall.group().id()])
            .drop_invalid_header_fields(true)
            .add_to(scope, "lb");
        let target_group = self.target_group(scope, vpc, task_port);

        let (mut certificate, mut record) = (None, None);
        if let (Some(host), Some(zone_id)) = (&self.host, &self.zone_id) {
            record = Some(alias_record(scope, host, zone_id, &lb));
            if self.certificate_arn.is_none() {
                certificate = Some(new_certificate(scope, host, zone_id));
            }
        }
        let issued = certificate.as_ref().map(|(_, _, validation)| validation.certificate_arn());
        let certificate_arn = self.certificate_arn.clone().or(issued);
        // A listener's id is its port, so that one which changes its job is updated in place.
        let (id, protocol) =
            if certificate_arn.is_some() { ("https", "HTTPS") } else { ("http", "HTTP") };
        let listener = aws::LbListener::builder()
            .load_balancer_arn(lb.arn())
            .port(self.port())
            .protocol(protocol)
            .ssl_policy(certificate_arn.is_some().then_some(TLS_POLICY))
            .certificate_arn(&certificate_arn)
            .default_action(|action| action.type_("forward").target_group_arn(target_group.arn()))
            .add_to(scope, id);

        let mut redirect = None;
        if self.is_public && certificate_arn.is_some() {
            firewall.allow_from("https", ANYWHERE, HTTPS);
            firewall.allow_from("http", ANYWHERE, HTTP);
            redirect = Some(redirect_to_https(scope, &lb));
        }
        LoadBalancer { lb, firewall, target_group, listener, redirect, certificate, record }
    }

    #[track_caller]
    fn target_group(&self, scope: &Scope, vpc: &VpcRef, port: u16) -> aws::LbTargetGroup {
        // The provider makes up the name, because a prefix may have only six characters.
        aws::LbTargetGroup::builder()
            .vpc_id(vpc.id())
            .target_type("ip")
            .protocol("HTTP")
            .port(port)
            // A request that takes longer has been cut off by the load balancer's idle timeout.
            .deregistration_delay("60")
            .health_check(|check| {
                check
                    .path(&self.health_path)
                    .matcher("200-399")
                    .interval(15)
                    .timeout(5)
                    .healthy_threshold(2)
                    .unhealthy_threshold(4)
            })
            .tags(map! { "Name" => scope.path() })
            .create_before_destroy(true)
            .add_to(scope, "targets")
    }
}

#[track_caller]
fn redirect_to_https(scope: &Scope, lb: &aws::Lb) -> aws::LbListener {
    aws::LbListener::builder()
        .load_balancer_arn(lb.arn())
        .port(HTTP)
        .protocol("HTTP")
        .default_action(|action| {
            action.type_("redirect").redirect(|redirect| {
                redirect.protocol("HTTPS").port(HTTPS.to_string()).status_code("HTTP_301")
            })
        })
        .add_to(scope, "http")
}

#[track_caller]
fn alias_record(
    scope: &Scope,
    host: &Expr<String>,
    zone_id: &Expr<String>,
    lb: &aws::Lb,
) -> aws::Route53Record {
    aws::Route53Record::builder()
        .zone_id(zone_id)
        .name(host)
        .type_("A")
        .alias(|alias| {
            alias.name(lb.dns_name()).zone_id(lb.zone_id()).evaluate_target_health(false)
        })
        .add_to(scope, "record")
}

#[track_caller]
fn new_certificate(
    scope: &Scope,
    host: &Expr<String>,
    zone_id: &Expr<String>,
) -> (aws::AcmCertificate, aws::Route53Record, aws::AcmCertificateValidation) {
    let certificate = aws::AcmCertificate::builder()
        .domain_name(host)
        .validation_method("DNS")
        .create_before_destroy(true)
        .add_to(scope, "certificate");
    let challenge = certificate.domain_validation_options().at(0);
    let proof = aws::Route53Record::builder()
        .zone_id(zone_id)
        .name(challenge.resource_record_name())
        .type_("CNAME")
        .records([challenge.resource_record_value()])
        .ttl(300)
        .add_to(scope, "proof");
    let validation = aws::AcmCertificateValidation::builder()
        .certificate_arn(certificate.arn())
        .validation_record_fqdns([proof.fqdn()])
        .add_to(scope, "validation");
    (certificate, proof, validation)
}
