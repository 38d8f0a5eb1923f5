//! S3 buckets.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use cdk_core::SameAs;
use cdk_core::prelude::*;
use cdk_link::variable;

use crate::action::{kms, s3};
use crate::arn::Arn;
use crate::bindings::aws;
use crate::builder::{getters, refers_to, setters};
use crate::iam::guards;
use crate::{Action, Condition, Link, Metric, Policy, Statement, Statistic, name};

/// An S3 bucket that is private, encrypted and versioned, and takes only TLS.
#[derive(Clone)]
pub struct Bucket {
    reference: BucketRef,
    scope: Scope,
    bucket: aws::S3Bucket,
    public_access_block: aws::S3BucketPublicAccessBlock,
    policy: aws::S3BucketPolicy,
    encryption: aws::S3BucketServerSideEncryptionConfiguration,
    versioning: aws::S3BucketVersioning,
    lifecycle: aws::S3BucketLifecycleConfiguration,
    document: Rc<RefCell<Policy>>,
}

refers_to!(Bucket => BucketRef);

/// The builder of a [`Bucket`].
#[must_use = "call `add_to`"]
pub struct BucketBuilder {
    options: Options,
}

struct Options {
    name: Option<Expr<String>>,
    allow_destroy: bool,
    kms_key: Option<Expr<String>>,
    versioned: bool,
    old_version_days: u32,
    expire_after_days: Option<u32>,
}

impl Bucket {
    /// Starts a bucket.
    pub fn builder() -> BucketBuilder {
        let options = Options {
            name: None,
            allow_destroy: false,
            kms_key: None,
            versioned: true,
            old_version_days: 30,
            expire_after_days: None,
        };
        BucketBuilder { options }
    }

    /// A bucket that was made elsewhere, from an ARN such as `arn:aws:s3:::reports`.
    pub fn existing(arn: impl IntoExpr<String>) -> BucketRef {
        let arn = arn.into_expr();
        BucketRef::new(Arn::of(&arn).resource(), arn)
    }

    /// Like [`existing`](Self::existing), for an `aws_s3_bucket` of any bindings.
    pub fn from_handle(bucket: &impl SameAs<aws::S3Bucket>) -> BucketRef {
        let bucket: aws::S3Bucket = bucket.rebind();
        BucketRef::new(bucket.bucket(), bucket.arn())
    }

    getters! {
        /// Holds all of the bucket's resources.
        scope: Scope;
        /// The `aws_s3_bucket`.
        bucket: aws::S3Bucket;
        /// What keeps policies and ACLs from making the bucket public.
        public_access_block: aws::S3BucketPublicAccessBlock;
        /// The bucket's policy. To add to it, call [`add_statement`](Self::add_statement).
        policy: aws::S3BucketPolicy;
        /// How objects are encrypted.
        encryption: aws::S3BucketServerSideEncryptionConfiguration;
        /// Whether old versions are kept.
        versioning: aws::S3BucketVersioning;
        /// The rules by which objects expire. An `edit` can add more.
        lifecycle: aws::S3BucketLifecycleConfiguration;
    }

    /// Adds a statement to the bucket's own policy, as another account or an AWS service needs.
    #[track_caller]
    pub fn add_statement(&self, statement: Statement) -> &Self {
        self.document.borrow_mut().push(statement);
        self.policy.edit(|policy| policy.policy(self.document.borrow().to_json()));
        self
    }
}

impl BucketBuilder {
    setters! {
        /// The bucket's name, in place of a unique one.
        name(name: impl IntoExpr<String>) = Some(name.into_expr());
        /// Lets a deploy or a destroy delete the bucket with all its objects. It takes effect once
        /// it is deployed.
        allow_destroy(allow: bool) = allow;
        /// Encrypts with the KMS key that has this ARN, in place of S3's own keys.
        kms_key(arn: impl IntoExpr<String>) = Some(arn.into_expr());
        /// Whether an object that is overwritten or deleted is kept as an old version. It is by
        /// default.
        versioned(versioned: bool) = versioned;
        /// How long old versions are kept. The default is 30 days.
        old_version_days(days: u32) = days;
        /// Deletes each object this long after it was written. By default, objects stay.
        expire_after_days(days: u32) = Some(days);
    }

    /// Adds the bucket to `scope`.
    #[track_caller]
    pub fn add_to(self, scope: &Scope, id: impl AsRef<str>) -> Bucket {
        let (scope, options) = (scope.scope(id), self.options);
        let bucket = aws::S3Bucket::builder()
            .bucket(name::chosen_or_unique(options.name.clone(), &scope))
            .force_destroy(options.allow_destroy)
            .prevent_destroy(!options.allow_destroy)
            .add_to(&scope, "bucket");

        // S3 refuses two changes to one bucket at once, so each of these waits for the one before.
        let public_access_block = aws::S3BucketPublicAccessBlock::builder()
            .bucket(bucket.id())
            .block_public_acls(true)
            .block_public_policy(true)
            .ignore_public_acls(true)
            .restrict_public_buckets(true)
            // If deleting the bucket fails, it must stay private.
            .skip_destroy(true)
            .add_to(&scope, "public-access-block");
        let encryption = options.encryption(&scope, &bucket, &public_access_block);
        let status = if options.versioned { "Enabled" } else { "Suspended" };
        let versioning = aws::S3BucketVersioning::builder()
            .bucket(bucket.id())
            .versioning_configuration(|versioning| versioning.status(status))
            .depends_on(&encryption)
            .add_to(&scope, "versioning");
        let lifecycle = options.lifecycle(&scope, &bucket, &versioning);
        let everything = [bucket.arn(), template!("{}/*", bucket.arn())];
        let mut document = Policy::new([guards::tls_only(Action::unchecked("s3:*"), everything)]);
        if !options.allow_destroy {
            let deletes = [s3::DeleteBucket, s3::DeleteBucketPolicy];
            document.push(guards::undeletable(deletes, [bucket.arn()]));
        }
        let policy = aws::S3BucketPolicy::builder()
            .bucket(bucket.id())
            .policy(document.to_json())
            .depends_on(&lifecycle)
            .add_to(&scope, "policy");

        Bucket {
            reference: BucketRef { key: options.kms_key, ..Bucket::from_handle(&bucket) },
            scope,
            bucket,
            public_access_block,
            policy,
            encryption,
            versioning,
            lifecycle,
            document: Rc::new(RefCell::new(document)),
        }
    }
}

impl Options {
    #[track_caller]
    fn encryption(
        &self,
        scope: &Scope,
        bucket: &aws::S3Bucket,
        after: &aws::S3BucketPublicAccessBlock,
    ) -> aws::S3BucketServerSideEncryptionConfiguration {
        let algorithm = if self.kms_key.is_some() { "aws:kms" } else { "AES256" };
        aws::S3BucketServerSideEncryptionConfiguration::builder()
            .bucket(bucket.id())
            .rule(|rule| {
                rule.bucket_key_enabled(self.kms_key.is_some())
                    .apply_server_side_encryption_by_default(|default| {
                        default.sse_algorithm(algorithm).kms_master_key_id(&self.kms_key)
                    })
            })
            .depends_on(after)
            .add_to(scope, "encryption")
    }

    #[track_caller]
    fn lifecycle(
        &self,
        scope: &Scope,
        bucket: &aws::S3Bucket,
        after: &aws::S3BucketVersioning,
    ) -> aws::S3BucketLifecycleConfiguration {
        aws::S3BucketLifecycleConfiguration::builder()
            .bucket(bucket.id())
            .rule(|rule| {
                rule.id("expiry")
                    .status("Enabled")
                    .filter(|every_object| every_object)
                    .abort_incomplete_multipart_upload(|upload| upload.days_after_initiation(7))
                    .noncurrent_version_expiration(|old| old.noncurrent_days(self.old_version_days))
                    .expiration(|expiry| match self.expire_after_days {
                        Some(days) => expiry.days(days),
                        None => expiry.expired_object_delete_marker(true),
                    })
            })
            .depends_on(after)
            .add_to(scope, "lifecycle")
    }
}

/// A bucket or a part of one that can be linked, wherever it was made.
///
/// Its links set `<LINK>_NAME`, and for a part also `<LINK>_PREFIX`.
#[derive(Clone)]
pub struct BucketRef {
    name: Expr<String>,
    arn: Expr<String>,
    key: Option<Expr<String>>,
    prefix: String,
}

impl BucketRef {
    fn new(name: Expr<String>, arn: Expr<String>) -> Self {
        Self { name, arn, key: None, prefix: String::new() }
    }

    getters! {
        /// The bucket's name.
        name: Expr<String>;
        /// The bucket's ARN.
        arn: Expr<String>;
    }

    /// Says that the bucket is encrypted with this KMS key, which links then allow too.
    #[must_use]
    pub fn encrypted_with(&self, key_arn: impl IntoExpr<String>) -> Self {
        Self { key: Some(key_arn.into_expr()), ..self.clone() }
    }

    /// Only the objects whose keys start with `prefix`, such as `"invoices/"`.
    #[must_use]
    pub fn under(&self, prefix: impl AsRef<str>) -> Self {
        Self { prefix: self.prefix.clone() + prefix.as_ref(), ..self.clone() }
    }

    /// A link to get and list objects.
    pub fn read(&self) -> Link {
        self.link([s3::GetObject]).statement(self.list()).key(&self.key, "s3", &[kms::Decrypt])
    }

    /// A link to put objects, also in parts. It can overwrite one, but not read or delete it.
    pub fn write(&self) -> Link {
        self.link([s3::PutObject, s3::AbortMultipartUpload]).key(&self.key, "s3", &Self::KEY_USES)
    }

    /// A link to get, list, put and delete objects. It cannot delete their old versions.
    pub fn read_write(&self) -> Link {
        self.link([s3::GetObject, s3::PutObject, s3::AbortMultipartUpload, s3::DeleteObject])
            .statement(self.list())
            .key(&self.key, "s3", &Self::KEY_USES)
    }

    /// Completing an upload in parts decrypts them.
    const KEY_USES: [Action; 2] = [kms::GenerateDataKey, kms::Decrypt];

    fn link(&self, actions: impl IntoIterator<Item = Action>) -> Link {
        let objects = template!("{}/{}", self.arn, self.key_pattern());
        let link = Link::default()
            .statement(Statement::allow(actions, [objects]))
            .variable(variable::NAME, &self.name);
        if self.prefix.is_empty() { link } else { link.variable(variable::PREFIX, &self.prefix) }
    }

    fn list(&self) -> Statement {
        let list = Statement::allow([s3::ListBucket], [&self.arn]);
        match self.prefix.is_empty() {
            true => list,
            false => list.when(Condition::string_like("s3:prefix", [self.key_pattern()])),
        }
    }

    /// The keys, as a pattern of IAM in which the prefix stays text.
    fn key_pattern(&self) -> String {
        let escape = |letter| match letter {
            '*' | '?' | '$' => format!("${{{letter}}}"),
            _ => letter.to_string(),
        };
        self.prefix.chars().map(escape).collect::<String>() + "*"
    }

    /// The bytes in the standard storage class, which S3 reports once a day.
    pub fn metric_bytes(&self) -> Metric {
        self.daily_metric("BucketSizeBytes", "StandardStorage")
    }

    /// The number of objects and old versions, which S3 reports once a day.
    pub fn metric_objects(&self) -> Metric {
        self.daily_metric("NumberOfObjects", "AllStorageTypes")
    }

    fn daily_metric(&self, name: &str, storage: &str) -> Metric {
        Metric::new("AWS/S3", name, Statistic::Average)
            .dimension("BucketName", &self.name)
            .dimension("StorageType", storage)
            .period(Duration::from_hours(24))
    }
}
