//! The options of a web service, and the resources of ECS that they become.

use std::ops::RangeInclusive;
use std::rc::Rc;
use std::time::Duration;

use cdk_core::prelude::*;
use cdk_link::LinkSet;

use super::load_balancer::Front;
use super::{Container, LoadBalancer, WebService, WebServiceRef};
use crate::arn::Arn;
use crate::bindings::aws;
use crate::builder::{Given, HasImage, HasPort, HasVpc, Missing, setters};
use crate::workload::Workload;
use crate::{
    Architecture, Condition, Firewall, Link, Principal, Role, RoleRef, Tier, VpcRef, logs, name,
};

/// The longest name of a load balancer. All parts of a service have the same name.
const LONGEST_NAME: usize = 32;

/// The name of the container that gets the requests and the links.
const MAIN_CONTAINER: &str = "app";

/// The sizes that Fargate has: processor units, and the least, the most and the step of the memory
/// in GB. The smallest size also comes with half a GB.
const SIZES: [(u32, u32, u32, u32); 7] = [
    (256, 1, 2, 1),
    (512, 1, 4, 1),
    (1024, 2, 8, 1),
    (2048, 4, 16, 1),
    (4096, 8, 30, 1),
    (8192, 16, 60, 4),
    (16384, 32, 120, 8),
];
const SMALLEST: (u32, u32) = (256, 512);

/// The builder of a [`WebService`].
#[must_use = "call `add_to`"]
pub struct WebServiceBuilder<V = Missing, I = Missing, P = Missing> {
    vpc: V,
    image: I,
    port: P,
    options: Options,
}

struct Options {
    front: Front,
    tier: Tier,
    architecture: Architecture,
    size: (u32, u32),
    tasks: RangeInclusive<u32>,
    target_cpu_percent: u32,
    target_requests_per_minute: Option<u32>,
    start_time: Option<Duration>,
    wait_until_steady: bool,
    log_days: u32,
    cluster: Option<Expr<String>>,
    changes: Vec<Box<dyn FnOnce(Container) -> Container>>,
    sidecars: Vec<Container>,
    links: Vec<(&'static str, Link)>,
}

impl WebServiceBuilder {
    pub(super) fn new() -> Self {
        let front = Front {
            is_public: false,
            host: None,
            zone_id: None,
            certificate_arn: None,
            health_path: Expr::new("/"),
        };
        let options = Options {
            front,
            tier: Tier::Private,
            architecture: Architecture::X86_64,
            size: SMALLEST,
            tasks: 2..=4,
            target_cpu_percent: 60,
            target_requests_per_minute: None,
            start_time: None,
            wait_until_steady: false,
            log_days: logs::DEFAULT_DAYS,
            cluster: None,
            changes: Vec::new(),
            sidecars: Vec::new(),
            links: Vec::new(),
        };
        Self { vpc: Missing, image: Missing, port: Missing, options }
    }
}

impl<V, I, P> WebServiceBuilder<V, I, P> {
    /// The VPC to run in, which must have two zones.
    pub fn vpc(self, vpc: &VpcRef) -> WebServiceBuilder<Given<VpcRef>, I, P> {
        let Self { image, port, options, .. } = self;
        WebServiceBuilder { vpc: Given(vpc.clone()), image, port, options }
    }

    /// The main container's image. If it is in ECR, ECS may pull from that one repository.
    pub fn image(
        self,
        image: impl IntoExpr<String>,
    ) -> WebServiceBuilder<V, Given<Expr<String>>, P> {
        let Self { vpc, port, options, .. } = self;
        WebServiceBuilder { vpc, image: Given(image.into_expr()), port, options }
    }

    /// The port on which the main container takes HTTP.
    pub fn port(self, port: u16) -> WebServiceBuilder<V, I, Given<u16>> {
        let Self { vpc, image, options, .. } = self;
        WebServiceBuilder { vpc, image, port: Given(port), options }
    }

    /// Opens the service to the internet. It then needs a [`domain`](Self::domain) or a
    /// [`certificate`](Self::certificate), and sends HTTP requests to HTTPS.
    pub fn public(mut self, is_public: bool) -> Self {
        self.options.front.is_public = is_public;
        self
    }

    /// Serves HTTPS as `host`, with a record in the Route 53 zone that has this id. Unless there is
    /// a [`certificate`](Self::certificate), one is made, for which the zone must be public.
    pub fn domain(mut self, host: impl IntoExpr<String>, zone_id: impl IntoExpr<String>) -> Self {
        self.options.front.host = Some(host.into_expr());
        self.options.front.zone_id = Some(zone_id.into_expr());
        self
    }

    /// Serves HTTPS as `host`, with the certificate that has this ARN. Unless there is a
    /// [`domain`](Self::domain), leading that name to the load balancer is left to you.
    pub fn certificate(mut self, host: impl IntoExpr<String>, arn: impl IntoExpr<String>) -> Self {
        self.options.front.host = Some(host.into_expr());
        self.options.front.certificate_arn = Some(arn.into_expr());
        self
    }

    /// The path that a healthy task answers with a status from 200 to 399. The default is `/`.
    pub fn health_check(mut self, path: impl IntoExpr<String>) -> Self {
        self.options.front.health_path = path.into_expr();
        self
    }

    setters! {
        /// The subnets that the tasks run in. The default is the private ones. In the public tier,
        /// each task has a public address, behind the same firewall, and needs no NAT gateway.
        tier(tier: Tier) = tier;
        /// The processor. The default is x86-64.
        architecture(architecture: Architecture) = architecture;
        /// The size of a task: processor units, of which one processor has 1024, and memory. The
        /// default is 256 units and 512 MB.
        size(cpu: u32, memory_mb: u32) = (cpu, memory_mb);
        /// The least and the most tasks. The default is `2..=4`. If they are equal, there is no
        /// scaling.
        tasks(count: RangeInclusive<u32>) = count;
        /// The use of the processors that scaling aims at. The default is 60.
        target_cpu_percent(percent: u32) = percent;
        /// Also scales so that a task gets about this many requests a minute.
        target_requests_per_minute(requests: u32) = Some(requests);
        /// How long a new task's health is not judged. Without this, it is replaced once it has
        /// failed four checks, which takes a minute.
        start_time(time: Duration) = Some(time);
        /// Whether a deploy waits until the new tasks are healthy and the old ones are gone. By
        /// default it ends when ECS has begun the release.
        wait_until_steady(wait: bool) = wait;
        /// How long the logs are kept. The default is 30 days.
        log_days(days: u32) = days;
        /// Runs in the cluster that has this ARN, in place of a new one.
        cluster(arn: impl IntoExpr<String>) = Some(arn.into_expr());
    }

    /// Changes the main container, as in `.container(|app| app.command(["serve"]))`.
    pub fn container(mut self, change: impl FnOnce(Container) -> Container + 'static) -> Self {
        self.options.changes.push(Box::new(change));
        self
    }

    /// Adds a container to each task, beside the main one.
    pub fn sidecar(mut self, container: Container) -> Self {
        self.options.sidecars.push(container);
        self
    }

    /// Links all the fields of a struct that derives [`Links`](cdk_link::Links).
    pub fn links(mut self, links: impl LinkSet<Link>) -> Self {
        self.options.links.extend(links.into_links());
        self
    }

    /// Adds the service to `scope`.
    #[track_caller]
    pub fn add_to(self, scope: &Scope, id: impl AsRef<str>) -> WebService
    where
        V: HasVpc<VpcRef>,
        I: HasImage<Expr<String>>,
        P: HasPort<u16>,
    {
        let main = Container::new(MAIN_CONTAINER, self.image.value());
        self.options.add(&scope.scope(id), &self.vpc.value(), main, self.port.value())
    }
}

impl Options {
    #[track_caller]
    fn add(mut self, scope: &Scope, vpc: &VpcRef, main: Container, port: u16) -> WebService {
        let name = name::unique(scope, LONGEST_NAME);
        let log_group = logs::group(scope, template!("/ecs/{name}"), self.log_days);
        let main = self.changes.drain(..).fold(main.port(port), |main, change| change(main));
        let containers = [main].into_iter().chain(self.sidecars.drain(..));
        let containers = Vec::from_iter(containers.map(|one| one.logging_to(&log_group)));
        if let Err(message) = self.check(&containers) {
            scope.error(message);
        }

        let (cluster, cluster_arn) = self.add_cluster(scope, &name);
        let place = Arn::of(&log_group.arn());
        let role = task_role(scope, "role", name.clone(), &place);
        let execution_role = task_role(scope, "execution", template!("{name}-execution"), &place);
        execution_role.add_statement(logs::write_to(&log_group));
        for container in &containers {
            for statement in container.pull_permissions(&place.partition()) {
                execution_role.add_statement(statement);
            }
            for secret in container.secrets.values() {
                execution_role.link(secret.permission());
            }
        }

        let load_balancer = self.front.add(&scope.scope("front"), &name, vpc, (self.tier, port));
        let firewall = Firewall::for_code(scope, vpc);
        load_balancer.firewall.connect(&firewall.scope().scope("front"), &firewall.endpoint(port));
        let workload = Workload::new(scope, RoleRef::clone(&role), Some(firewall.clone()));
        for name in containers[0].variables.keys().chain(containers[0].secrets.keys()) {
            workload.claim_variable(name);
        }

        let task_definition =
            self.task_definition(scope, &name, &containers, [&role, &execution_role]);
        let subnets = vpc.subnets_for(scope, self.tier);
        let service = aws::EcsService::builder()
            .name(&name)
            .cluster(&cluster_arn)
            .task_definition(task_definition.arn())
            .launch_type("FARGATE")
            .network_configuration(|network| {
                network
                    .subnets(subnets)
                    .security_groups([firewall.group().id()])
                    .assign_public_ip(self.tier == Tier::Public)
            })
            .load_balancer(|target| {
                target
                    .target_group_arn(load_balancer.target_group.arn())
                    .container_name(&containers[0].name)
                    .container_port(port)
            })
            .health_check_grace_period_seconds(self.start_time.map(|time| time.as_secs()))
            .deployment_circuit_breaker(|breaker| breaker.enable(true).rollback(true))
            .wait_for_steady_state(self.wait_until_steady)
            .propagate_tags("SERVICE")
            .desired_count(self.tasks.start())
            // Scaling owns the number once the service exists.
            .when(self.scales(), |service| service.ignore_changes(|it| it.desired_count()))
            // ECS refuses a target group that no listener uses yet.
            .depends_on(&load_balancer.listener)
            .depends_on(&execution_role.scope());
        let service = workload.ready_before(service).add_to(scope, "service");

        let cluster_name = Arn::of(&cluster_arn).name_after_slash();
        let resource_id = template!("service/{cluster_name}/{}", service.name());
        let (scaling_target, scaling_policies) = self.scaling(scope, resource_id, &load_balancer);

        let endpoint = load_balancer.firewall.endpoint(self.front.port());
        let reference = WebServiceRef {
            url: self.front.url(&load_balancer.lb),
            endpoint: (!self.front.is_public).then_some(endpoint),
        };
        let service = WebService {
            reference,
            service,
            task_definition,
            cluster,
            log_group,
            load_balancer,
            scaling_target,
            scaling_policies,
            role,
            execution_role,
            firewall,
            cluster_name,
            containers,
            workload: Rc::new(workload),
        };
        for (name, link) in self.links {
            service.link(name, link);
        }
        service
    }

    fn scales(&self) -> bool {
        self.tasks.start() != self.tasks.end()
    }

    fn check(&self, containers: &[Container]) -> Result<(), String> {
        let (cpu, memory_mb) = self.size;
        let Some((_, least, most, step)) = SIZES.into_iter().find(|size| size.0 == cpu) else {
            let known = SIZES.map(|size| size.0.to_string()).join(", ");
            return Err(format!(
                "Fargate has no task with {cpu} processor units; give one of {known}"
            ));
        };
        let is_offered =
            memory_mb.is_multiple_of(step * 1024) && (least..=most).contains(&(memory_mb / 1024));
        if !is_offered && self.size != SMALLEST {
            let [least, most, step] = [least, most, step].map(|gigabytes| gigabytes * 1024);
            return Err(format!(
                "Fargate has no task with {cpu} processor units and {memory_mb} MB; give {least} \
                 to {most} MB, in steps of {step}"
            ));
        }
        if self.tasks.is_empty() {
            return Err(format!("`tasks({:?})` is empty; give the least first", self.tasks));
        }
        let is_repeated = |(at, one): &(usize, &Container)| {
            containers[..*at].iter().any(|earlier| earlier.name == one.name)
        };
        match containers.iter().enumerate().find(is_repeated) {
            Some((_, Container { name, .. })) => {
                Err(format!("two containers are called `{name}`; give the sidecar another name"))
            }
            None => Ok(()),
        }
    }

    /// The cluster, if one is made, and the ARN of the one to run in.
    #[track_caller]
    fn add_cluster(
        &self,
        scope: &Scope,
        name: &Expr<String>,
    ) -> (Option<aws::EcsCluster>, Expr<String>) {
        if let Some(arn) = &self.cluster {
            return (None, arn.clone());
        }
        let cluster = aws::EcsCluster::builder().name(name).add_to(scope, "cluster");
        (Some(cluster.clone()), cluster.arn())
    }

    #[track_caller]
    fn task_definition(
        &self,
        scope: &Scope,
        name: &Expr<String>,
        containers: &[Container],
        [role, execution_role]: [&Role; 2],
    ) -> aws::EcsTaskDefinition {
        let architecture = match self.architecture {
            Architecture::X86_64 => "X86_64",
            Architecture::Arm64 => "ARM64",
        };
        aws::EcsTaskDefinition::builder()
            .family(name)
            .container_definitions(Container::definitions(containers))
            .requires_compatibilities(["FARGATE"])
            .network_mode("awsvpc")
            .runtime_platform(|platform| {
                platform.operating_system_family("LINUX").cpu_architecture(architecture)
            })
            .cpu(self.size.0.to_string())
            .memory(self.size.1.to_string())
            .task_role_arn(role.arn())
            .execution_role_arn(execution_role.arn())
            // A release that fails is rolled back to the revision before, which must still exist.
            .skip_destroy(true)
            .add_to(scope, "task")
    }

    #[track_caller]
    fn scaling(
        &self,
        scope: &Scope,
        resource_id: Expr<String>,
        front: &LoadBalancer,
    ) -> (Option<aws::AppautoscalingTarget>, Vec<aws::AppautoscalingPolicy>) {
        if !self.scales() {
            return (None, Vec::new());
        }
        let scope = scope.scope("scaling");
        let target = aws::AppautoscalingTarget::builder()
            .service_namespace("ecs")
            .scalable_dimension("ecs:service:DesiredCount")
            .resource_id(resource_id)
            .min_capacity(self.tasks.start())
            .max_capacity(self.tasks.end())
            .add_to(&scope, "target");

        let mut goals =
            vec![("cpu", "ECSServiceAverageCPUUtilization", None, self.target_cpu_percent)];
        goals.extend(self.target_requests_per_minute.map(|requests| {
            let label = template!("{}/{}", front.lb.arn_suffix(), front.target_group.arn_suffix());
            ("requests", "ALBRequestCountPerTarget", Some(label), requests)
        }));
        let mut policies = Vec::new();
        for (id, metric, label, goal) in goals {
            let policy = aws::AppautoscalingPolicy::builder()
                .name(id)
                .service_namespace(target.service_namespace())
                .scalable_dimension(target.scalable_dimension())
                .resource_id(target.resource_id())
                .policy_type("TargetTrackingScaling")
                .target_tracking_scaling_policy_configuration(|tracking| {
                    tracking
                        .target_value(goal)
                        .scale_out_cooldown(60)
                        .scale_in_cooldown(300)
                        .predefined_metric_specification(|specification| {
                            specification.predefined_metric_type(metric).resource_label(label)
                        })
                });
            policies.push(policy.add_to(&scope, id));
        }
        (Some(target), policies)
    }
}

/// A role that only the tasks of the account of `place` can assume.
#[track_caller]
fn task_role(scope: &Scope, id: &str, name: Expr<String>, place: &Arn) -> Role {
    Role::builder()
        .name(name)
        .assumed_by(Principal::service("ecs-tasks.amazonaws.com"))
        .only_when(Condition::string_equals("aws:SourceAccount", [place.account()]))
        .add_to(scope, id)
}
