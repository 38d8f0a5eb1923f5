//! Secrets in Secrets Manager, whose values are in no state.

use cdk_core::SameAs;
use cdk_core::prelude::*;
use cdk_link::variable;

use crate::action::{kms, secretsmanager};
use crate::bindings::aws;
use crate::builder::{getters, refers_to, setters};
use crate::iam::guards;
use crate::{Action, Link, Policy, Statement, name};

/// A secret in Secrets Manager, for about $0.40 a month.
///
/// By default it has no value until you put one there, as with `aws secretsmanager
/// put-secret-value`. A value from [`random`](SecretBuilder::random) or
/// [`value`](SecretBuilder::value) is written without entering the state, which takes Terraform or
/// OpenTofu 1.11.
#[derive(Clone)]
pub struct Secret {
    reference: SecretRef,
    scope: Scope,
    secret: aws::SecretsmanagerSecret,
    version: Option<aws::SecretsmanagerSecretVersion>,
    policy: aws::SecretsmanagerSecretPolicy,
}

refers_to!(Secret => SecretRef);

/// The builder of a [`Secret`].
#[must_use = "call `add_to`"]
pub struct SecretBuilder {
    options: Options,
}

#[derive(Default)]
struct Options {
    name: Option<Expr<String>>,
    allow_destroy: bool,
    kms_key: Option<Expr<String>>,
    source: Option<Source>,
    revision: Option<u32>,
}

enum Source {
    Random { length: u32 },
    Value(Expr<String>),
}

impl Secret {
    /// Starts a secret.
    pub fn builder() -> SecretBuilder {
        SecretBuilder { options: Options::default() }
    }

    /// A secret that was made elsewhere, from its whole ARN, which ends in six random characters.
    pub fn existing(arn: impl IntoExpr<String>) -> SecretRef {
        SecretRef { arn: arn.into_expr(), key: None }
    }

    /// Like [`existing`](Self::existing), for an `aws_secretsmanager_secret` of any bindings.
    pub fn from_handle(secret: &impl SameAs<aws::SecretsmanagerSecret>) -> SecretRef {
        let secret: aws::SecretsmanagerSecret = secret.rebind();
        Self::existing(secret.arn())
    }

    getters! {
        /// Holds all of the secret's resources.
        scope: Scope;
        /// The `aws_secretsmanager_secret`.
        secret: aws::SecretsmanagerSecret;
        /// The version that holds the value, if the program gives one.
        version: Option<aws::SecretsmanagerSecretVersion>;
        /// The secret's own policy.
        policy: aws::SecretsmanagerSecretPolicy;
    }
}

impl SecretBuilder {
    setters! {
        /// The secret's name, in place of a unique one.
        name(name: impl IntoExpr<String>) = Some(name.into_expr());
        /// Lets a deploy or a destroy delete the secret, with no time to recover it. It takes
        /// effect once it is deployed.
        allow_destroy(allow: bool) = allow;
        /// Encrypts with the KMS key that has this ARN, in place of AWS's key for secrets.
        kms_key(arn: impl IntoExpr<String>) = Some(arn.into_expr());
        /// Raise this to write the value again, since Terraform cannot see that it has changed. The
        /// default is 1.
        revision(revision: u32) = Some(revision);
    }

    /// Gives the secret a value of `length` random letters and digits. It stays, whatever the
    /// length becomes, until [`revision`](Self::revision) is raised.
    pub fn random(mut self, length: u32) -> Self {
        self.options.source = Some(Source::Random { length });
        self
    }

    /// Gives the secret a value, which should come from an ephemeral variable or resource.
    pub fn value(mut self, value: impl IntoExpr<String>) -> Self {
        self.options.source = Some(Source::Value(value.into_expr()));
        self
    }

    /// Adds the secret to `scope`.
    #[track_caller]
    pub fn add_to(self, scope: &Scope, id: impl AsRef<str>) -> Secret {
        let (scope, options) = (scope.scope(id), self.options);
        let secret = aws::SecretsmanagerSecret::builder()
            .name(name::chosen_or_unique(options.name, &scope))
            .kms_key_id(&options.kms_key)
            .recovery_window_in_days(if options.allow_destroy { 0 } else { 30 })
            .prevent_destroy(!options.allow_destroy)
            .add_to(&scope, "secret");

        let mut version = None;
        if let Some(source) = options.source {
            let builder = aws::SecretsmanagerSecretVersion::builder()
                .secret_id(secret.id())
                .secret_string_wo(source.value(&scope))
                .secret_string_wo_version(options.revision.unwrap_or(1));
            version = Some(builder.add_to(&scope, "version"));
        }
        // The version has the same ARN, and whatever is given that one waits for the value.
        let arn = version.as_ref().map_or_else(|| secret.arn(), |version| version.secret_id());

        let everything = Action::unchecked("secretsmanager:*");
        let mut document = Policy::new([guards::tls_only(everything, guards::THIS_RESOURCE)]);
        if !options.allow_destroy {
            let deletes = [secretsmanager::DeleteSecret, secretsmanager::DeleteResourcePolicy];
            document.push(guards::undeletable(deletes, guards::THIS_RESOURCE));
        }
        // This keeps the version in the state. One that was created again would overwrite the value.
        let policy = aws::SecretsmanagerSecretPolicy::builder()
            .secret_arn(secret.arn())
            .policy(document.to_json());
        let policy = policy.with_each(&version, |policy, version| policy.depends_on(version));
        let policy = policy.add_to(&scope, "policy");
        let reference = SecretRef { arn, key: options.kms_key };
        Secret { reference, scope, secret, version, policy }
    }
}

impl Source {
    #[track_caller]
    fn value(self, scope: &Scope) -> Expr<String> {
        match self {
            Self::Value(value) => value,
            Self::Random { length } => aws::ephemeral::SecretsmanagerRandomPassword::builder()
                .password_length(length)
                .exclude_punctuation(true)
                .add_to(scope, "random")
                .random_password(),
        }
    }
}

/// A secret that can be linked, wherever it was made. Its link sets `<LINK>_ARN`.
#[derive(Clone)]
pub struct SecretRef {
    arn: Expr<String>,
    key: Option<Expr<String>>,
}

impl SecretRef {
    getters! {
        /// The secret's ARN.
        arn: Expr<String>;
    }

    /// Says that the secret is encrypted with this KMS key, which its link then allows too.
    #[must_use]
    pub fn encrypted_with(&self, key_arn: impl IntoExpr<String>) -> Self {
        Self { key: Some(key_arn.into_expr()), ..self.clone() }
    }

    /// A link to read the value. The program gets only the ARN, and asks for the value itself.
    pub fn read(&self) -> Link {
        self.permission().variable(variable::ARN, &self.arn)
    }

    /// The permission to read the value. AWS's caching clients also describe the secret.
    pub(crate) fn permission(&self) -> Link {
        let actions = [secretsmanager::GetSecretValue, secretsmanager::DescribeSecret];
        Link::default().statement(Statement::allow(actions, [&self.arn])).key(
            &self.key,
            "secretsmanager",
            &[kms::Decrypt],
        )
    }
}
