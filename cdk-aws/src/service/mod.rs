//! Web services: containers on Fargate behind a load balancer.

mod builder;
mod container;
mod load_balancer;

use std::rc::Rc;

pub use builder::WebServiceBuilder;
use cdk_core::prelude::*;
use cdk_link::variable;
pub use container::Container;
pub use load_balancer::LoadBalancer;

use crate::bindings::aws;
use crate::builder::{getters, refers_to};
use crate::firewall::Endpoint;
use crate::workload::Workload;
use crate::{Firewall, Link, Metric, Role, Statistic};

/// Containers on Fargate behind an Application Load Balancer, with health checks, logs and
/// scaling. A release whose tasks do not become healthy is rolled back.
///
/// Unless it is [`public`](WebServiceBuilder::public), only what is linked to it can call it. With
/// the defaults it costs about $0.05 an hour, which is $35 a month: half for the load balancer, and
/// half for two tasks.
///
/// ```
/// # use cdk_aws::prelude::*;
/// fn api(stack: &Stack, vpc: &Vpc, zone_id: Expr<String>) -> WebService {
///     WebService::builder()
///         .vpc(vpc)
///         .image("nginx:1.29")
///         .port(80)
///         .public(true)
///         .domain("api.example.com", zone_id)
///         .add_to(stack, "api")
/// }
/// ```
#[derive(Clone)]
pub struct WebService {
    reference: WebServiceRef,
    service: aws::EcsService,
    task_definition: aws::EcsTaskDefinition,
    cluster: Option<aws::EcsCluster>,
    log_group: aws::CloudwatchLogGroup,
    load_balancer: LoadBalancer,
    scaling_target: Option<aws::AppautoscalingTarget>,
    scaling_policies: Vec<aws::AppautoscalingPolicy>,
    role: Role,
    execution_role: Role,
    firewall: Firewall,
    cluster_name: Expr<String>,
    /// The main container is the first.
    containers: Vec<Container>,
    workload: Rc<Workload>,
}

refers_to!(WebService => WebServiceRef);

impl WebService {
    /// Starts a service. It needs a [`vpc`](WebServiceBuilder::vpc), an
    /// [`image`](WebServiceBuilder::image) and a [`port`](WebServiceBuilder::port).
    pub fn builder() -> WebServiceBuilder {
        WebServiceBuilder::new()
    }

    /// A service that was made elsewhere. If a firewall is in the way, name it with
    /// [`WebServiceRef::behind`].
    pub fn existing(url: impl IntoExpr<String>) -> WebServiceRef {
        WebServiceRef { url: url.into_expr(), endpoint: None }
    }

    getters! {
        /// The `aws_ecs_service`.
        service: aws::EcsService;
        /// The `aws_ecs_task_definition`. Its containers come from the builder and from links.
        task_definition: aws::EcsTaskDefinition;
        /// The `aws_ecs_cluster`, unless the service was given one.
        cluster: Option<aws::EcsCluster>;
        /// Where the containers' logs go.
        log_group: aws::CloudwatchLogGroup;
        /// The load balancer, with its listeners, its certificate and its firewall.
        load_balancer: LoadBalancer;
        /// The least and the most tasks, unless they are equal.
        scaling_target: Option<aws::AppautoscalingTarget>;
        /// The rules by which tasks are added and removed.
        scaling_policies: Vec<aws::AppautoscalingPolicy>;
        /// The role that the containers have, which at first may do nothing.
        role: Role;
        /// The role with which ECS pulls images, reads secrets and writes logs.
        execution_role: Role;
        /// The tasks' firewall, which lets in the load balancer, and out HTTPS and what is linked.
        firewall: Firewall;
    }

    /// Holds all of the service's resources.
    pub fn scope(&self) -> Scope {
        self.workload.scope.clone()
    }

    /// Gives the service the permission and the firewall rules of `link`, and its main container
    /// the variables. The names of the variables start with `name`.
    #[track_caller]
    pub fn link(&self, name: impl AsRef<str>, link: Link) -> &Self {
        self.workload.link(name.as_ref(), link);
        self.write_environment()
    }

    /// Sets an environment variable of the main container. For anything secret, link a
    /// [`Secret`](crate::Secret) or use [`Container::secret_env`].
    #[track_caller]
    pub fn env(&self, name: impl AsRef<str>, value: impl IntoExpr<String>) -> &Self {
        self.workload.set_variable(name.as_ref(), value.into_expr());
        self.write_environment()
    }

    #[track_caller]
    fn write_environment(&self) -> &Self {
        let mut containers = self.containers.clone();
        containers[0].variables.extend(self.workload.variables());
        let definitions = Container::definitions(&containers);
        self.task_definition.edit(|task| task.container_definitions(definitions));
        self
    }

    /// Any metric of the service's targets in `AWS/ApplicationELB`.
    pub fn metric(&self, name: &str, statistic: Statistic) -> Metric {
        self.load_balancer_metric(name, statistic)
            .dimension("TargetGroup", self.load_balancer.target_group.arn_suffix())
    }

    /// The number of requests.
    pub fn metric_requests(&self) -> Metric {
        self.metric("RequestCount", Statistic::Sum)
    }

    /// The number of the containers' answers with a status from 500 to 599.
    pub fn metric_server_errors(&self) -> Metric {
        self.metric("HTTPCode_Target_5XX_Count", Statistic::Sum)
    }

    /// The number of requests that the load balancer failed itself, as when no task answers.
    pub fn metric_gateway_errors(&self) -> Metric {
        self.load_balancer_metric("HTTPCode_ELB_5XX_Count", Statistic::Sum)
    }

    /// The time within which 99% of the answers began, in seconds.
    pub fn metric_latency(&self) -> Metric {
        self.metric("TargetResponseTime", Statistic::Percentile(99.0))
    }

    /// The number of tasks that pass the health check.
    pub fn metric_healthy_tasks(&self) -> Metric {
        self.metric("HealthyHostCount", Statistic::Minimum)
    }

    /// The tasks' use of their processors, in percent.
    pub fn metric_cpu(&self) -> Metric {
        self.task_metric("CPUUtilization")
    }

    /// The tasks' use of their memory, in percent.
    pub fn metric_memory(&self) -> Metric {
        self.task_metric("MemoryUtilization")
    }

    fn load_balancer_metric(&self, name: &str, statistic: Statistic) -> Metric {
        Metric::new("AWS/ApplicationELB", name, statistic)
            .dimension("LoadBalancer", self.load_balancer.lb.arn_suffix())
    }

    fn task_metric(&self, name: &str) -> Metric {
        Metric::new("AWS/ECS", name, Statistic::Average)
            .dimension("ClusterName", &self.cluster_name)
            .dimension("ServiceName", self.service.name())
    }
}

/// A service that can be linked, wherever it was made.
#[derive(Clone)]
pub struct WebServiceRef {
    url: Expr<String>,
    endpoint: Option<Rc<Endpoint>>,
}

impl WebServiceRef {
    getters! {
        /// Where the service is called, with no slash at the end.
        url: Expr<String>;
    }

    /// Says that the service listens on `port` behind this security group, which links then open.
    #[must_use]
    pub fn behind(&self, security_group_id: impl IntoExpr<String>, port: u16) -> Self {
        Self { endpoint: Some(Endpoint::new(security_group_id.into_expr(), port)), ..self.clone() }
    }

    /// A link to send requests to the service. It sets `<LINK>_URL`.
    pub fn call(&self) -> Link {
        Link::default().variable(variable::URL, &self.url).through(self.endpoint.clone())
    }
}
