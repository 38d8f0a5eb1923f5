//! ECS's container definitions, as a type.

use std::collections::BTreeMap;
use std::time::Duration;

use cdk_core::prelude::*;

use crate::action::ecr;
use crate::bindings::aws;
use crate::{SecretRef, Statement};

/// Takes the account, the region and the repository out of the name of an image in ECR.
const ECR_IMAGE: &str = r"^([0-9]{12})\.dkr[.-]ecr(?:-fips)?\.([a-z0-9-]+)\.[^/]+/([^:@]+).*$";

/// The definition of a container in ECS.
///
/// ```
/// # use cdk_aws::prelude::*;
/// let agent = Container::new("agent", "example/agent:2").command(["--quiet"]).essential(false);
/// let for_a_task_definition: Expr<String> = Container::definitions(&[agent]);
/// ```
#[derive(Clone)]
#[must_use]
pub struct Container {
    pub(super) name: String,
    image: Expr<String>,
    pub(super) variables: BTreeMap<String, Expr<String>>,
    pub(super) secrets: BTreeMap<String, SecretRef>,
    ports: Vec<u16>,
    /// The other fields, under ECS's names.
    fields: BTreeMap<String, Expr<Dynamic>>,
}

macro_rules! fields {
    ($(
        $(#[$doc:meta])* $method:ident($parameter:ident: $ty:ty) $field:literal = $value:expr;
    )*) => {$(
        $(#[$doc])*
        pub fn $method(self, $parameter: $ty) -> Self {
            self.unchecked($field, $value)
        }
    )*};
}

impl Container {
    /// A container called `name` that runs `image`.
    pub fn new(name: impl Into<String>, image: impl IntoExpr<String>) -> Self {
        let (variables, secrets, ports, fields) = Default::default();
        Self { name: name.into(), image: image.into_expr(), variables, secrets, ports, fields }
            .essential(true)
    }

    fields! {
        /// Replaces the image's `CMD`.
        command(words: impl IntoExpr<List<String>>) "command" = words.into_expr();
        /// Replaces the image's `ENTRYPOINT`.
        entry_point(words: impl IntoExpr<List<String>>) "entryPoint" = words.into_expr();
        /// Replaces the image's `WORKDIR`.
        working_directory(path: impl IntoExpr<String>) "workingDirectory" = path.into_expr();
        /// Replaces the image's `USER`.
        user(user: impl IntoExpr<String>) "user" = user.into_expr();
        /// Whether the task stops when this container does. It does by default.
        essential(essential: bool) "essential" = essential;
        /// Whether the container can write only to volumes.
        read_only_root(read_only: bool) "readonlyRootFilesystem" = read_only;
        /// The container's share of the task's processors, of which one is 1024.
        cpu(units: u32) "cpu" = units;
        /// The memory at which the container is killed.
        memory_mb(megabytes: u32) "memory" = megabytes;
        /// How long the container has to end after `SIGTERM`, up to two minutes.
        stop_timeout(timeout: Duration) "stopTimeout" = timeout.as_secs();
        /// A command that is run in the container every 30 seconds, and fails if it is unhealthy.
        health_command(words: impl IntoExpr<List<String>>) "healthCheck" = object!({
            "command": list!["CMD"].concat(words),
            "interval": 30,
            "retries": 3,
            "timeout": 5,
        });
    }

    /// Adds a TCP port on which the container listens.
    pub fn port(mut self, port: u16) -> Self {
        self.ports.push(port);
        self
    }

    /// Sets an environment variable. Whoever may describe the task can read it.
    pub fn env(mut self, name: impl Into<String>, value: impl IntoExpr<String>) -> Self {
        self.variables.insert(name.into(), value.into_expr());
        self
    }

    /// Has ECS put the value of `secret` into an environment variable when the container starts.
    /// A running container does not see a later value.
    pub fn secret_env(mut self, name: impl Into<String>, secret: &SecretRef) -> Self {
        self.secrets.insert(name.into(), secret.clone());
        self
    }

    /// Sends what the container prints to a log group. A service does this for its containers.
    pub fn logs(self, group_name: impl IntoExpr<String>, region: impl IntoExpr<String>) -> Self {
        let options = object!({
            "awslogs-group": group_name.into_expr(),
            "awslogs-region": region.into_expr(),
            "awslogs-stream-prefix": "task",
        });
        self.unchecked("logConfiguration", object!({ "logDriver": "awslogs", "options": options }))
    }

    /// Sets a field that has no method, by ECS's name for it. Nothing checks that name.
    pub fn unchecked(mut self, field: impl Into<String>, value: impl Value) -> Self {
        self.fields.insert(field.into(), Expr::new(value).dynamic());
        self
    }

    /// The text that `container_definitions` of an `aws_ecs_task_definition` takes.
    pub fn definitions(containers: &[Container]) -> Expr<String> {
        fns::jsonencode(Expr::list(containers.iter().map(Self::to_value)))
    }

    fn to_value(&self) -> Expr<Map<Dynamic>> {
        let ports = self
            .ports
            .iter()
            .map(|port| object!({ "containerPort": port, "hostPort": port, "protocol": "tcp" }));
        let variables =
            self.variables.iter().map(|(name, value)| object!({ "name": name, "value": value }));
        let secrets = self
            .secrets
            .iter()
            .map(|(name, secret)| object!({ "name": name, "valueFrom": secret.arn() }));
        let mut fields = BTreeMap::from([
            ("name", Expr::new(&self.name).dynamic()),
            ("image", self.image.dynamic()),
            ("portMappings", Expr::list(ports).dynamic()),
            ("environment", Expr::list(variables).dynamic()),
            ("secrets", Expr::list(secrets).dynamic()),
        ]);
        fields.extend(self.fields.iter().map(|(name, value)| (name.as_str(), value.clone())));
        Expr::from_entries(fields)
    }

    /// The container, with its log in `group` unless it has chosen another place.
    pub(super) fn logging_to(self, group: &aws::CloudwatchLogGroup) -> Self {
        match self.fields.contains_key("logConfiguration") {
            true => self,
            false => self.logs(group.name(), group.region()),
        }
    }

    /// What ECS needs to pull the image, which is nothing unless that is in a private ECR.
    pub(super) fn pull_permissions(&self, partition: &Expr<String>) -> [Statement; 2] {
        let is_in_ecr = fns::regexall(ECR_IMAGE, &self.image).len().gt(0);
        let arn = template!("arn:{partition}:ecr:$2:$1:repository/$3");
        let repository = self.image.replace(format!("/{ECR_IMAGE}/"), arn);
        let pull =
            [ecr::BatchCheckLayerAvailability, ecr::BatchGetImage, ecr::GetDownloadUrlForLayer];
        // A token is for the whole registry, so this action has no narrower resource.
        [
            Statement::allow([ecr::GetAuthorizationToken], ["*"]),
            Statement::allow(pull, [repository]),
        ]
        .map(|statement| statement.only_if(is_in_ecr.clone()))
    }
}
