//! PostgreSQL on RDS.

use std::collections::BTreeMap;
use std::rc::Rc;

use cdk_core::prelude::*;
use cdk_link::variable;

use crate::bindings::aws;
use crate::builder::{Given, HasVpc, Missing, getters, refers_to, setters};
use crate::firewall::Endpoint;
use crate::{Firewall, Link, Metric, Secret, SecretRef, Statistic, Tier, VpcRef, logs, name};

const PORT: u16 = 5432;
const ADMINISTRATOR: &str = "postgres";

/// From this version on, RDS sets `rds.force_ssl` itself.
const FIRST_TO_REQUIRE_TLS: u32 = 15;

/// A PostgreSQL server on RDS that is encrypted, backed up and private, and takes only TLS.
///
/// RDS makes the password, keeps it in Secrets Manager and changes it every week. Terraform never
/// sees it. The default size costs about $0.016 an hour, which with its disk is $14 a month.
#[derive(Clone)]
pub struct Postgres {
    reference: PostgresRef,
    scope: Scope,
    instance: aws::DbInstance,
    subnet_group: aws::DbSubnetGroup,
    parameter_group: aws::DbParameterGroup,
    log_group: aws::CloudwatchLogGroup,
    firewall: Firewall,
}

refers_to!(Postgres => PostgresRef);

/// The builder of a [`Postgres`].
#[must_use = "call `add_to`"]
pub struct PostgresBuilder<V = Missing> {
    vpc: V,
    options: Options,
}

struct Options {
    name: Option<Expr<String>>,
    allow_destroy: bool,
    kms_key: Option<Expr<String>>,
    tier: Tier,
    version: u32,
    instance_class: Expr<String>,
    multi_az: bool,
    storage_gb: (u32, u32),
    backup_days: u32,
    log_days: u32,
    database: String,
    parameters: BTreeMap<String, Expr<String>>,
}

impl Postgres {
    /// Starts a server. It needs a [`vpc`](PostgresBuilder::vpc).
    pub fn builder() -> PostgresBuilder {
        let options = Options {
            name: None,
            allow_destroy: false,
            kms_key: None,
            tier: Tier::Isolated,
            version: 17,
            instance_class: Expr::new("db.t4g.micro"),
            multi_az: false,
            storage_gb: (20, 200),
            backup_days: 7,
            log_days: logs::DEFAULT_DAYS,
            database: "app".into(),
            parameters: BTreeMap::new(),
        };
        PostgresBuilder { vpc: Missing, options }
    }

    /// A server that was made elsewhere, and the secret with its password.
    ///
    /// The user and the database are `postgres`, and the port is 5432, until the methods of
    /// [`PostgresRef`] say otherwise.
    pub fn existing(host: impl IntoExpr<String>, password: &SecretRef) -> PostgresRef {
        let host = host.into_expr();
        PostgresRef {
            identifier: host.split(".").at(0),
            host,
            port: PORT,
            database: Expr::new("postgres"),
            user: Expr::new(ADMINISTRATOR),
            secret: password.clone(),
            endpoint: None,
        }
    }

    getters! {
        /// Holds all of the server's resources.
        scope: Scope;
        /// The `aws_db_instance`.
        instance: aws::DbInstance;
        /// The subnets that it can run in.
        subnet_group: aws::DbSubnetGroup;
        /// PostgreSQL's settings.
        parameter_group: aws::DbParameterGroup;
        /// Where PostgreSQL's log goes.
        log_group: aws::CloudwatchLogGroup;
        /// Its firewall, which lets in only what is linked.
        firewall: Firewall;
    }
}

impl<V> PostgresBuilder<V> {
    /// The VPC to run in, which must have two zones.
    pub fn vpc(self, vpc: &VpcRef) -> PostgresBuilder<Given<VpcRef>> {
        PostgresBuilder { vpc: Given(vpc.clone()), options: self.options }
    }

    setters! {
        /// The instance's identifier, in place of a unique one.
        name(name: impl IntoExpr<String>) = Some(name.into_expr());
        /// Lets a deploy or a destroy delete the server and its backups, with no last snapshot. It
        /// takes effect once it is deployed.
        allow_destroy(allow: bool) = allow;
        /// Encrypts the disk with the KMS key that has this ARN, in place of AWS's key for RDS.
        kms_key(arn: impl IntoExpr<String>) = Some(arn.into_expr());
        /// The subnets to run in. The default is the isolated ones.
        tier(tier: Tier) = tier;
        /// The major version. The default is 17, and stays that. RDS applies minor versions.
        version(major: u32) = major;
        /// The size. The default is `db.t4g.micro`.
        instance_class(class: impl IntoExpr<String>) = class.into_expr();
        /// Whether a standby in another zone takes over after a failure. It doubles the cost.
        multi_az(multi_az: bool) = multi_az;
        /// The disk's size at first, and the size up to which it grows by itself. The defaults are
        /// 20 and 200 GB.
        storage_gb(initial: u32, most: u32) = (initial, most);
        /// How far back the database can be restored. The default is 7 days.
        backup_days(days: u32) = days;
        /// How long the log is kept. The default is 30 days.
        log_days(days: u32) = days;
        /// The name of the database that is made on the server. The default is `app`.
        database(name: impl Into<String>) = name.into();
    }

    /// Sets one of PostgreSQL's parameters. A change takes effect at the next restart.
    pub fn parameter(mut self, name: impl Into<String>, value: impl IntoExpr<String>) -> Self {
        self.options.parameters.insert(name.into(), value.into_expr());
        self
    }

    /// Adds the server to `scope`.
    #[track_caller]
    pub fn add_to(self, scope: &Scope, id: impl AsRef<str>) -> Postgres
    where
        V: HasVpc<VpcRef>,
    {
        self.options.add(scope.scope(id), &self.vpc.value())
    }
}

impl Options {
    #[track_caller]
    fn add(mut self, scope: Scope, vpc: &VpcRef) -> Postgres {
        vpc.require_two_zones(&scope, "RDS");
        if self.version < FIRST_TO_REQUIRE_TLS {
            self.parameters.entry("rds.force_ssl".into()).or_insert(Expr::new("1"));
        }
        let name = name::chosen_or_unique(self.name.clone(), &scope);
        let firewall = Firewall::closed(&scope, vpc);
        let subnet_group = aws::DbSubnetGroup::builder()
            .name(&name)
            .subnet_ids(vpc.subnets_for(&scope, self.tier))
            .add_to(&scope, "subnets");
        let parameter_group = self.parameter_group(&scope);
        // If RDS made this group itself, it would never expire.
        let log_name = template!("/aws/rds/instance/{name}/postgresql");
        let log_group = logs::group(&scope, log_name, self.log_days);

        let is_kept = !self.allow_destroy;
        let instance = aws::DbInstance::builder()
            .identifier(&name)
            .engine("postgres")
            .engine_version(self.version.to_string())
            .allow_major_version_upgrade(true)
            .instance_class(&self.instance_class)
            .multi_az(self.multi_az)
            .storage_type("gp3")
            .allocated_storage(self.storage_gb.0)
            .max_allocated_storage(self.storage_gb.1)
            .storage_encrypted(true)
            .kms_key_id(&self.kms_key)
            .db_name(&self.database)
            .username(ADMINISTRATOR)
            .manage_master_user_password(true)
            .port(PORT)
            .publicly_accessible(false)
            .db_subnet_group_name(subnet_group.name())
            .vpc_security_group_ids([firewall.group().id()])
            .parameter_group_name(parameter_group.name())
            .enabled_cloudwatch_logs_exports(["postgresql"])
            .backup_retention_period(self.backup_days)
            .copy_tags_to_snapshot(true)
            .deletion_protection(is_kept)
            .delete_automated_backups(!is_kept)
            .skip_final_snapshot(!is_kept)
            .final_snapshot_identifier(is_kept.then(|| template!("{name}-final")))
            .prevent_destroy(is_kept)
            .depends_on(&log_group)
            .add_to(&scope, "instance");

        // As a local, only the ARN crosses stacks, and not the state of the secret's rotation.
        let secret_arn =
            scope.local("secret-arn", instance.master_user_secret().at(0).secret_arn());
        let reference = PostgresRef {
            identifier: instance.identifier(),
            database: Expr::new(&self.database),
            endpoint: Some(firewall.endpoint(PORT)),
            ..Postgres::existing(instance.address(), &Secret::existing(secret_arn))
        };
        Postgres { reference, scope, instance, subnet_group, parameter_group, log_group, firewall }
    }

    #[track_caller]
    fn parameter_group(&self, scope: &Scope) -> aws::DbParameterGroup {
        aws::DbParameterGroup::builder()
            .name_prefix(name::prefix(scope))
            .family(format!("postgres{}", self.version))
            // Only this method suits every parameter, and RDS reports it for a value that equals
            // the default, whichever was asked for.
            .parameter(|all| {
                all.repeat(&self.parameters, |one, (name, value)| {
                    one.name(name).value(value).apply_method("pending-reboot")
                })
            })
            .create_before_destroy(true)
            .ignore_changes(|group| group.name_prefix())
            .add_to(scope, "parameters")
    }
}

/// A PostgreSQL database that can be linked, wherever it was made.
#[derive(Clone)]
pub struct PostgresRef {
    identifier: Expr<String>,
    host: Expr<String>,
    port: u16,
    database: Expr<String>,
    user: Expr<String>,
    secret: SecretRef,
    endpoint: Option<Rc<Endpoint>>,
}

impl PostgresRef {
    getters! {
        /// The server's host name.
        host: Expr<String>;
        /// The server's port.
        port: u16;
        /// The secret whose JSON has the user's `password`.
        secret: SecretRef;
    }

    /// The same server, for another user that you have made on it.
    #[must_use]
    pub fn with_user(&self, user: impl IntoExpr<String>, password: &SecretRef) -> Self {
        Self { user: user.into_expr(), secret: password.clone(), ..self.clone() }
    }

    /// Another database on the same server.
    #[must_use]
    pub fn with_database(&self, name: impl IntoExpr<String>) -> Self {
        Self { database: name.into_expr(), ..self.clone() }
    }

    /// Says that the server listens on `port` behind this security group, which links then open.
    #[must_use]
    pub fn behind(&self, security_group_id: impl IntoExpr<String>, port: u16) -> Self {
        let endpoint = Some(Endpoint::new(security_group_id.into_expr(), port));
        Self { port, endpoint, ..self.clone() }
    }

    /// A link to reach the server and to read the password.
    ///
    /// It sets `<LINK>_HOST`, `_PORT`, `_DATABASE`, `_USER` and `_SECRET_ARN`. The password is not
    /// in the environment, where it would be out of date after a week.
    pub fn connect(&self) -> Link {
        self.secret
            .permission()
            .variable(variable::HOST, &self.host)
            .variable(variable::PORT, self.port.to_string())
            .variable(variable::DATABASE, &self.database)
            .variable(variable::USER, &self.user)
            .variable(variable::SECRET_ARN, self.secret.arn())
            .through(self.endpoint.clone())
    }

    /// Any metric of the server in `AWS/RDS`.
    pub fn metric(&self, name: &str, statistic: Statistic) -> Metric {
        Metric::new("AWS/RDS", name, statistic).dimension("DBInstanceIdentifier", &self.identifier)
    }

    /// The use of the processors, in percent.
    pub fn metric_cpu(&self) -> Metric {
        self.metric("CPUUtilization", Statistic::Average)
    }

    /// The number of open connections.
    pub fn metric_connections(&self) -> Metric {
        self.metric("DatabaseConnections", Statistic::Maximum)
    }

    /// The free space on the disk, in bytes.
    pub fn metric_free_bytes(&self) -> Metric {
        self.metric("FreeStorageSpace", Statistic::Minimum)
    }
}
