//! SNS topics.

use std::cell::RefCell;
use std::rc::Rc;

use cdk_core::SameAs;
use cdk_core::prelude::*;
use cdk_link::variable;

use crate::action::{kms, sns};
use crate::arn::Arn;
use crate::bindings::aws;
use crate::builder::{getters, refers_to, setters};
use crate::iam::guards;
use crate::{Action, Condition, Link, Metric, Policy, Principal, Statement, Statistic, name};

/// What publishing to an encrypted topic does with its key.
const KEY_USES: [Action; 2] = [kms::GenerateDataKey, kms::Decrypt];

/// What it takes to look after a key.
const KEY_UPKEEP: [Action; 19] = [
    kms::CancelKeyDeletion,
    kms::CreateAlias,
    kms::DeleteAlias,
    kms::DescribeKey,
    kms::DisableKey,
    kms::DisableKeyRotation,
    kms::EnableKey,
    kms::EnableKeyRotation,
    kms::GetKeyPolicy,
    kms::GetKeyRotationStatus,
    kms::ListGrants,
    kms::ListKeyPolicies,
    kms::ListResourceTags,
    kms::PutKeyPolicy,
    kms::ScheduleKeyDeletion,
    kms::TagResource,
    kms::UntagResource,
    kms::UpdateAlias,
    kms::UpdateKeyDescription,
];

/// An SNS topic that is encrypted and takes messages only over TLS.
#[derive(Clone)]
pub struct Topic {
    reference: TopicRef,
    scope: Scope,
    topic: aws::SnsTopic,
    policy: aws::SnsTopicPolicy,
    kms_key: Option<aws::KmsKey>,
    document: Rc<RefCell<Policy>>,
}

refers_to!(Topic => TopicRef);

/// The builder of a [`Topic`].
#[must_use = "call `add_to`"]
pub struct TopicBuilder {
    options: Options,
}

#[derive(Default)]
struct Options {
    name: Option<Expr<String>>,
    kms_key: Option<Expr<String>>,
    for_alarms: bool,
    fifo: bool,
}

impl Topic {
    /// Starts a topic.
    pub fn builder() -> TopicBuilder {
        TopicBuilder { options: Options::default() }
    }

    /// A topic that was made elsewhere. Whether alarms can publish to it is not checked.
    pub fn existing(arn: impl IntoExpr<String>) -> TopicRef {
        let arn = arn.into_expr();
        let name = Arn::of(&arn).resource();
        TopicRef { name, arn, key: None, takes_alarms: true, is_fifo: None }
    }

    /// Like [`existing`](Self::existing), for an `aws_sns_topic` of any bindings.
    pub fn from_handle(topic: &impl SameAs<aws::SnsTopic>) -> TopicRef {
        let topic: aws::SnsTopic = topic.rebind();
        TopicRef { name: topic.name(), ..Self::existing(topic.arn()) }
    }

    getters! {
        /// Holds all of the topic's resources.
        scope: Scope;
        /// The `aws_sns_topic`.
        topic: aws::SnsTopic;
        /// The topic's policy. To add to it, call [`add_statement`](Self::add_statement).
        policy: aws::SnsTopicPolicy;
        /// The key that [`for_alarms`](TopicBuilder::for_alarms) made.
        kms_key: Option<aws::KmsKey>;
    }

    /// Adds a statement to the topic's own policy, as another account or an AWS service needs.
    #[track_caller]
    pub fn add_statement(&self, statement: Statement) -> &Self {
        self.document.borrow_mut().push(statement);
        self.policy.edit(|policy| policy.policy(self.document.borrow().to_json()));
        self
    }

    /// Mails every message to `address`, once its owner has confirmed that.
    #[track_caller]
    pub fn email(
        &self,
        id: impl AsRef<str>,
        address: impl IntoExpr<String>,
    ) -> aws::SnsTopicSubscription {
        aws::SnsTopicSubscription::builder()
            .topic_arn(self.arn())
            .protocol("email")
            .endpoint(address)
            .add_to(&self.scope.scope("subscriptions"), id)
    }
}

impl TopicBuilder {
    setters! {
        /// The topic's name, in place of a unique one. A FIFO topic adds `.fifo` to it.
        name(name: impl IntoExpr<String>) = Some(name.into_expr());
        /// Encrypts with the KMS key that has this ARN, in place of AWS's key for SNS.
        kms_key(arn: impl IntoExpr<String>) = Some(arn.into_expr());
        /// Lets the account's CloudWatch alarms publish. They cannot use AWS's key for SNS, so
        /// unless the topic is given a key, it gets one of its own, for about $1 a month.
        for_alarms(for_alarms: bool) = for_alarms;
        /// Whether messages keep their order within a group, and are delivered once.
        fifo(fifo: bool) = fifo;
    }

    /// Adds the topic to `scope`.
    #[track_caller]
    pub fn add_to(self, scope: &Scope, id: impl AsRef<str>) -> Topic {
        let (scope, options) = (scope.scope(id), self.options);
        if options.for_alarms && options.fifo {
            scope.error("alarms cannot publish to a FIFO topic; drop `fifo` or `for_alarms`");
        }
        let needs_key = options.for_alarms && options.kms_key.is_none();
        let kms_key = if needs_key { Some(key_for_alarms(&scope)) } else { None };
        let key = options.kms_key.or(kms_key.as_ref().map(aws::KmsKey::arn));
        let name = name::chosen_or_unique(options.name, &scope);
        let topic = aws::SnsTopic::builder()
            .name(template!("{name}{}", if options.fifo { ".fifo" } else { "" }))
            .fifo_topic(options.fifo)
            .kms_master_key_id(key.clone().unwrap_or_else(|| Expr::new("alias/aws/sns")))
            .add_to(&scope, "topic");

        let mut document = Policy::new([guards::tls_only(sns::Publish, [topic.arn()])]);
        if options.for_alarms {
            let publish = Statement::allow([sns::Publish], [topic.arn()]);
            document.push(by_alarms(publish, topic.owner()));
        }
        let policy = aws::SnsTopicPolicy::builder()
            .arn(topic.arn())
            .policy(document.to_json())
            .add_to(&scope, "policy");

        let (takes_alarms, is_fifo) = (options.for_alarms, Some(options.fifo));
        let reference = TopicRef { key, takes_alarms, is_fifo, ..Topic::from_handle(&topic) };
        Topic {
            reference,
            scope,
            topic,
            policy,
            kms_key,
            document: Rc::new(RefCell::new(document)),
        }
    }
}

fn by_alarms(statement: Statement, account: Expr<String>) -> Statement {
    statement
        .by(Principal::service("cloudwatch.amazonaws.com"))
        .when(Condition::string_equals("aws:SourceAccount", [account]))
}

#[track_caller]
fn key_for_alarms(scope: &Scope) -> aws::KmsKey {
    let caller = aws::data::CallerIdentity::builder().add_to(scope, "caller");
    let partition = aws::data::Partition::builder().add_to(scope, "partition").partition();
    // Naming the account allows nobody anything. It leaves that to the account's IAM policies.
    let account = Principal::arn(template!("arn:{partition}:iam::{}:root", caller.account_id()));
    let policy = Policy::new([
        Statement::allow(KEY_UPKEEP.into_iter().chain(KEY_USES), guards::THIS_RESOURCE).by(account),
        by_alarms(Statement::allow(KEY_USES, guards::THIS_RESOURCE), caller.account_id()),
    ]);
    aws::KmsKey::builder()
        .description(format!("Encrypts the topic {}", scope.path()))
        .enable_key_rotation(true)
        .policy(policy.to_json())
        .add_to(scope, "key")
}

/// A topic that can be linked, subscribed to or notified, wherever it was made. Its link sets
/// `<LINK>_ARN`.
#[derive(Clone)]
pub struct TopicRef {
    name: Expr<String>,
    arn: Expr<String>,
    key: Option<Expr<String>>,
    pub(crate) takes_alarms: bool,
    /// Not known of a topic that was made elsewhere.
    pub(crate) is_fifo: Option<bool>,
}

impl TopicRef {
    getters! {
        /// The topic's name.
        name: Expr<String>;
        /// The topic's ARN.
        arn: Expr<String>;
    }

    /// Says that the topic is encrypted with this KMS key, which its link then allows too.
    #[must_use]
    pub fn encrypted_with(&self, key_arn: impl IntoExpr<String>) -> Self {
        Self { key: Some(key_arn.into_expr()), ..self.clone() }
    }

    /// A link to publish messages.
    pub fn publish(&self) -> Link {
        Link::default()
            .statement(Statement::allow([sns::Publish], [&self.arn]))
            .variable(variable::ARN, &self.arn)
            .key(&self.key, "sns", &KEY_USES)
    }

    /// Any metric of the topic in `AWS/SNS`.
    pub fn metric(&self, name: &str, statistic: Statistic) -> Metric {
        Metric::new("AWS/SNS", name, statistic).dimension("TopicName", &self.name)
    }

    /// The number of messages that could not be delivered.
    pub fn metric_failed_deliveries(&self) -> Metric {
        self.metric("NumberOfNotificationsFailed", Statistic::Sum)
    }
}
