//! Lambda functions.

mod rust;
mod triggers;

use std::rc::Rc;
use std::time::Duration;

use cdk_core::prelude::*;
use cdk_core::{AssetBuilder, SameAs};
use cdk_link::{LinkSet, variable};
pub use triggers::{FunctionUrl, Schedule};

use crate::action::{ec2, lambda};
use crate::arn::Arn;
use crate::bindings::aws;
use crate::builder::{getters, refers_to, setters};
use crate::workload::Workload;
use crate::{
    Action, Condition, Firewall, Link, Metric, Principal, Role, RoleRef, Statement, Statistic,
    Tier, VpcRef, logs, name,
};

/// The variables that Lambda sets itself. It refuses a function that has one.
const RESERVED_VARIABLES: &str = "AWS_ACCESS_KEY AWS_ACCESS_KEY_ID AWS_DEFAULT_REGION \
    AWS_EXECUTION_ENV AWS_LAMBDA_FUNCTION_MEMORY_SIZE AWS_LAMBDA_FUNCTION_NAME \
    AWS_LAMBDA_FUNCTION_VERSION AWS_LAMBDA_INITIALIZATION_TYPE AWS_LAMBDA_LOG_GROUP_NAME \
    AWS_LAMBDA_LOG_STREAM_NAME AWS_LAMBDA_RUNTIME_API AWS_REGION AWS_SECRET_ACCESS_KEY \
    AWS_SESSION_TOKEN LAMBDA_RUNTIME_DIR LAMBDA_TASK_ROOT";

/// What Lambda does to place a function in a VPC. AWS requires these on all resources.
const JOIN_NETWORK: [Action; 6] = [
    ec2::AssignPrivateIpAddresses,
    ec2::CreateNetworkInterface,
    ec2::DeleteNetworkInterface,
    ec2::DescribeNetworkInterfaces,
    ec2::DescribeSubnets,
    ec2::UnassignPrivateIpAddresses,
];

/// A Lambda function with a role of its own, which at first may only write the function's log.
///
/// ```no_run
/// # use cdk_aws::prelude::*;
/// fn worker(stack: &Stack, jobs: &Queue, results: &Bucket) {
///     let worker = Function::asset(Asset::zip("handler"), "python3.13", "jobs.handle");
///     let worker = worker.add_to(stack, "worker");
///     worker.link("RESULTS", results.write());
///     worker.consume(jobs);
/// }
/// ```
#[derive(Clone)]
pub struct Function {
    reference: FunctionRef,
    function: aws::LambdaFunction,
    log_group: aws::CloudwatchLogGroup,
    iam_role: Option<aws::IamRole>,
    workload: Rc<Workload>,
    timeout: Duration,
}

refers_to!(Function => FunctionRef);

/// The processor that a function or a service runs on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Architecture {
    /// Intel's and AMD's.
    X86_64,
    /// AWS's Graviton, which costs about a fifth less.
    Arm64,
}

/// The builder of a [`Function`].
#[must_use = "call `add_to`"]
pub struct FunctionBuilder {
    code: Code,
    options: Options,
}

enum Code {
    Archive { zip: AssetBuilder, runtime: String, handler: String },
    Image(Expr<String>),
    Rust { binary: String },
}

struct Options {
    name: Option<Expr<String>>,
    architecture: Architecture,
    zigbuild: bool,
    memory_mb: u32,
    timeout: Duration,
    concurrency: Option<u32>,
    log_days: u32,
    vpc: Option<VpcRef>,
    tier: Tier,
    role: Option<RoleRef>,
    links: Vec<(&'static str, Link)>,
}

impl Function {
    /// Starts a function whose code is an [`Asset::zip`], or an [`Asset::file`] that is a zip
    /// archive. It is updated exactly when that content changes.
    pub fn asset(
        zip: AssetBuilder,
        runtime: impl Into<String>,
        handler: impl Into<String>,
    ) -> FunctionBuilder {
        FunctionBuilder::new(Code::Archive {
            zip,
            runtime: runtime.into(),
            handler: handler.into(),
        })
    }

    /// Starts a function whose code is an image in ECR. It is updated when `uri` changes, so name
    /// a digest or a tag that does not move.
    pub fn image(uri: impl IntoExpr<String>) -> FunctionBuilder {
        FunctionBuilder::new(Code::Image(uri.into_expr()))
    }

    /// Starts a function whose code is a binary of the project's Cargo workspace.
    ///
    /// Synthesis builds it for Lambda in release mode, unless the command has no use for it. The
    /// function is updated exactly when the binary changes. For another processor than this
    /// machine's, and on macOS or Windows, the build needs `cargo-zigbuild`. The archive needs the
    /// feature `zip` of `cdk-core`.
    pub fn rust(binary: impl Into<String> + cdk_core::FeatureZip) -> FunctionBuilder {
        FunctionBuilder::new(Code::Rust { binary: binary.into() })
    }

    /// A function that was made elsewhere.
    pub fn existing(arn: impl IntoExpr<String>) -> FunctionRef {
        let arn = arn.into_expr();
        FunctionRef { name: Arn::of(&arn).name_after_colon(), arn }
    }

    /// Like [`existing`](Self::existing), for an `aws_lambda_function` of any bindings.
    pub fn from_handle(function: &impl SameAs<aws::LambdaFunction>) -> FunctionRef {
        let function: aws::LambdaFunction = function.rebind();
        FunctionRef { name: function.function_name(), arn: function.arn() }
    }

    getters! {
        /// The `aws_lambda_function`. To add to its environment, call [`env`](Self::env).
        function: aws::LambdaFunction;
        /// Where its log goes.
        log_group: aws::CloudwatchLogGroup;
        /// The `aws_iam_role`, unless the function was given a role.
        iam_role: Option<aws::IamRole>;
    }

    /// Holds all of the function's resources.
    pub fn scope(&self) -> Scope {
        self.workload.scope.clone()
    }

    /// The role that its code has.
    pub fn role(&self) -> RoleRef {
        self.workload.role.clone()
    }

    /// Its firewall, if it is in a VPC. That lets out HTTPS and what is linked.
    pub fn firewall(&self) -> Option<Firewall> {
        self.workload.firewall.clone()
    }

    /// Gives the function the permission, the firewall rules and the variables of `link`. The
    /// names of the variables start with `name`.
    #[track_caller]
    pub fn link(&self, name: impl AsRef<str>, link: Link) -> &Self {
        self.workload.link(name.as_ref(), link);
        self.write_environment()
    }

    /// Sets an environment variable. Whoever may describe the function can read it, so link a
    /// [`Secret`](crate::Secret) for anything secret.
    #[track_caller]
    pub fn env(&self, name: impl AsRef<str>, value: impl IntoExpr<String>) -> &Self {
        let name = name.as_ref();
        if RESERVED_VARIABLES.split(' ').any(|reserved| reserved == name) {
            self.workload.scope.error(format!(
                "Lambda sets the environment variable `{name}` itself, and refuses a function \
                 that has it; remove it, or choose another name"
            ));
        }
        self.workload.set_variable(name, value.into_expr());
        self.write_environment()
    }

    #[track_caller]
    fn write_environment(&self) -> &Self {
        let variables = self.workload.variables();
        if !variables.is_empty() {
            self.function.edit(|function| {
                let without_block = function.set_argument("environment", None::<bool>);
                without_block.environment(|environment| environment.variables(variables))
            });
        }
        self
    }
}

impl FunctionBuilder {
    fn new(code: Code) -> Self {
        let options = Options {
            name: None,
            architecture: Architecture::X86_64,
            zigbuild: false,
            memory_mb: 256,
            timeout: Duration::from_secs(30),
            concurrency: None,
            log_days: logs::DEFAULT_DAYS,
            vpc: None,
            tier: Tier::Private,
            role: None,
            links: Vec::new(),
        };
        Self { code, options }
    }

    setters! {
        /// The function's name, in place of a unique one.
        name(name: impl IntoExpr<String>) = Some(name.into_expr());
        /// The processor. The default is x86-64.
        architecture(architecture: Architecture) = architecture;
        /// Builds a [Rust function](Function::rust) with `cargo-zigbuild` even where plain Cargo
        /// could, so that the result does not depend on the machine's C library and linker.
        zigbuild(always: bool) = always;
        /// The memory, with which the share of a processor grows. The default is 256 MB.
        memory_mb(megabytes: u32) = megabytes;
        /// How long one call may take. The default is 30 seconds.
        timeout(timeout: Duration) = timeout;
        /// Reserves this many calls at once for the function, and allows it no more.
        concurrency(calls: u32) = Some(calls);
        /// How long the log is kept. The default is 30 days.
        log_days(days: u32) = days;
        /// Runs the function in a VPC, as a link to a database needs.
        vpc(vpc: &VpcRef) = Some(vpc.clone());
        /// The subnets to run in, if there is a VPC. The default is the private ones.
        tier(tier: Tier) = tier;
        /// Uses this role, which Lambda must be able to assume, in place of a new one. The
        /// function's links add a policy to it.
        role(role: &RoleRef) = Some(role.clone());
    }

    /// Links all the fields of a struct that derives [`Links`](cdk_link::Links).
    pub fn links(mut self, links: impl LinkSet<Link>) -> Self {
        self.options.links.extend(links.into_links());
        self
    }

    /// Adds the function to `scope`.
    #[track_caller]
    pub fn add_to(self, scope: &Scope, id: impl AsRef<str>) -> Function {
        let (scope, options) = (scope.scope(id), self.options);
        let name = name::chosen_or_unique(options.name.clone(), &scope);
        let log_group = logs::group(&scope, template!("/aws/lambda/{name}"), options.log_days);
        let (role, iam_role) = options.add_role(&scope, &name);
        role.add_statement(logs::write_to(&log_group));
        let (firewall, subnets) = options.join_network(&scope, &role).unzip();

        let architecture = match options.architecture {
            Architecture::X86_64 => "x86_64",
            Architecture::Arm64 => "arm64",
        };
        let function = aws::LambdaFunction::builder()
            .function_name(name)
            .role(role.arn())
            .architectures([architecture])
            .memory_size(options.memory_mb)
            .timeout(options.timeout.as_secs())
            .reserved_concurrent_executions(options.concurrency)
            .vpc_config(|vpc| {
                Some(vpc.subnet_ids(subnets?).security_group_ids([firewall.as_ref()?.group().id()]))
            });
        let function = match self.code {
            Code::Archive { zip, runtime, handler } => function
                .filename(zip.add_to(&scope, "code").path())
                .runtime(runtime)
                .handler(handler),
            Code::Rust { binary } => {
                let binary = rust::Binary::new(binary, options.architecture, options.zigbuild);
                let archive = Asset::built(&scope, "code", rust::BOOTSTRAP, binary);
                function.filename(archive).runtime(rust::RUNTIME).handler(rust::BOOTSTRAP)
            }
            Code::Image(uri) => function.package_type("Image").image_uri(uri),
        };
        let workload = Rc::new(Workload::new(&scope, role, firewall));
        let function = workload.ready_before(function).add_to(&scope, "function");

        let (reference, timeout) = (Function::from_handle(&function), options.timeout);
        let function = Function { reference, function, log_group, iam_role, workload, timeout };
        for (name, link) in options.links {
            function.link(name, link);
        }
        function
    }
}

impl Options {
    #[track_caller]
    fn add_role(&self, scope: &Scope, name: &Expr<String>) -> (RoleRef, Option<aws::IamRole>) {
        if let Some(given) = &self.role {
            scope.depends_on(&given.scope());
            return (given.with_policy_in(scope.scope("role")), None);
        }
        let role = Role::builder().assumed_by(Principal::service("lambda.amazonaws.com"));
        // A role's name must be unique across regions, and a name that was chosen may not be.
        let role = if self.name.is_none() { role.name(name) } else { role };
        let role = role.add_to(scope, "role");
        (RoleRef::clone(&role), Some(role.role()))
    }

    /// The function's firewall and subnets, if it is in a VPC.
    #[track_caller]
    fn join_network(
        &self,
        scope: &Scope,
        role: &RoleRef,
    ) -> Option<(Firewall, Expr<List<String>>)> {
        let vpc = self.vpc.as_ref()?;
        if self.tier == Tier::Public {
            scope.error(
                "a function has no public address, so it would reach nothing from the public \
                 tier; use `Tier::Private`",
            );
        }
        role.add_statement(Statement::allow(JOIN_NETWORK, ["*"]));
        // The key is in the requests of the function's code, and not in Lambda's own.
        let from_code = Condition::exists("lambda:SourceFunctionArn");
        role.add_statement(Statement::deny(JOIN_NETWORK, ["*"]).when(from_code));
        Some((Firewall::for_code(scope, vpc), vpc.subnets_for(scope, self.tier)))
    }
}

/// A function that can be linked, wherever it was made. Its link sets `<LINK>_ARN`.
#[derive(Clone)]
pub struct FunctionRef {
    name: Expr<String>,
    arn: Expr<String>,
}

impl FunctionRef {
    getters! {
        /// The function's name.
        name: Expr<String>;
        /// The function's ARN.
        arn: Expr<String>;
    }

    /// A link to invoke the function.
    pub fn invoke(&self) -> Link {
        Link::default()
            .statement(Statement::allow([lambda::InvokeFunction], [&self.arn]))
            .variable(variable::ARN, &self.arn)
    }

    /// Any metric of the function in `AWS/Lambda`.
    pub fn metric(&self, name: &str, statistic: Statistic) -> Metric {
        Metric::new("AWS/Lambda", name, statistic).dimension("FunctionName", &self.name)
    }

    /// The number of calls that failed or ran out of time.
    pub fn metric_errors(&self) -> Metric {
        self.metric("Errors", Statistic::Sum)
    }

    /// The number of calls that were refused for lack of concurrency.
    pub fn metric_throttles(&self) -> Metric {
        self.metric("Throttles", Statistic::Sum)
    }

    /// The time within which 99% of the calls ended, in milliseconds.
    pub fn metric_duration(&self) -> Metric {
        self.metric("Duration", Statistic::Percentile(99.0))
    }
}
