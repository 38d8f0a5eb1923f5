//! SQS queues, each with a dead-letter queue.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use cdk_core::SameAs;
use cdk_core::prelude::*;
use cdk_link::variable;

use crate::action::{kms, sqs};
use crate::arn::Arn;
use crate::bindings::aws;
use crate::builder::{getters, refers_to, setters};
use crate::iam::guards;
use crate::{
    Action, Condition, Link, Metric, Policy, Principal, Statement, Statistic, TopicRef, name,
};

/// The longest that SQS keeps a message. Its time in the first queue counts in the dead-letter
/// queue too.
const DEAD_LETTER_RETENTION: Duration = Duration::from_hours(14 * 24);

/// An SQS queue that is encrypted and takes only TLS. A message that fails too often moves to its
/// dead-letter queue, and stays there for 14 days from when it was sent.
#[derive(Clone)]
pub struct Queue {
    reference: QueueRef,
    scope: Scope,
    queue: aws::SqsQueue,
    dead_letter_queue: aws::SqsQueue,
    /// The id that the program gave it.
    pub(crate) id: String,
    /// Its ARN without a reference to it, which its own policy needs.
    own_arn: Expr<String>,
    document: Rc<RefCell<Policy>>,
}

refers_to!(Queue => QueueRef);

/// The builder of a [`Queue`].
#[must_use = "call `add_to`"]
pub struct QueueBuilder {
    options: Options,
}

struct Options {
    name: Option<Expr<String>>,
    allow_destroy: bool,
    kms_key: Option<Expr<String>>,
    attempts: u32,
    visibility_timeout: Duration,
    retention: Duration,
    fifo: bool,
}

impl Queue {
    /// Starts a queue.
    pub fn builder() -> QueueBuilder {
        let options = Options {
            name: None,
            allow_destroy: false,
            kms_key: None,
            attempts: 5,
            visibility_timeout: Duration::from_mins(3),
            retention: Duration::from_hours(4 * 24),
            fifo: false,
        };
        QueueBuilder { options }
    }

    /// A queue that was made elsewhere.
    pub fn existing(arn: impl IntoExpr<String>) -> QueueRef {
        let arn = arn.into_expr();
        let parts = Arn::of(&arn);
        let domain = parts.partition().eq("aws-cn").then_else("amazonaws.com.cn", "amazonaws.com");
        let (region, account, name) = (parts.region(), parts.account(), parts.resource());
        let url = template!("https://sqs.{region}.{domain}/{account}/{name}");
        QueueRef { name, arn, url, key: None, settings: None }
    }

    /// Like [`existing`](Self::existing), for an `aws_sqs_queue` of any bindings.
    pub fn from_handle(queue: &impl SameAs<aws::SqsQueue>) -> QueueRef {
        let queue: aws::SqsQueue = queue.rebind();
        QueueRef {
            name: queue.name(),
            arn: queue.arn(),
            url: queue.url(),
            key: None,
            settings: None,
        }
    }

    getters! {
        /// Holds all of the queue's resources.
        scope: Scope;
        /// The `aws_sqs_queue` that messages are sent to.
        queue: aws::SqsQueue;
        /// The `aws_sqs_queue` that failed messages move to.
        dead_letter_queue: aws::SqsQueue;
    }

    /// The dead-letter queue, to link or to consume.
    pub fn dead_letters(&self) -> QueueRef {
        QueueRef {
            key: self.key.clone(),
            settings: self.settings,
            ..Self::from_handle(&self.dead_letter_queue)
        }
    }

    /// The number of messages in the dead-letter queue.
    pub fn metric_dead_letters(&self) -> Metric {
        self.dead_letters().metric_backlog()
    }

    /// Adds a statement to the queue's own policy, as another account or an AWS service needs.
    #[track_caller]
    pub fn add_statement(&self, statement: Statement) -> &Self {
        self.document.borrow_mut().push(statement);
        self.queue.edit(|queue| queue.policy(self.document.borrow().to_json()));
        self
    }

    /// Has the queue get every message of `topic`, as it was published. The subscription and its
    /// permission are in the queue's stack.
    #[track_caller]
    pub fn subscribe(&self, id: impl AsRef<str>, topic: &TopicRef) -> aws::SnsTopicSubscription {
        if self.settings.is_some_and(|queue| queue.is_fifo) && topic.is_fifo == Some(false) {
            self.scope.error(
                "a FIFO queue can subscribe only to a FIFO topic; call `.fifo(true)` on both \
                 builders or on neither",
            );
        }
        let deliver = Statement::allow([sqs::SendMessage], [&self.own_arn])
            .by(Principal::service("sns.amazonaws.com"))
            .when(Condition::arn_like("aws:SourceArn", [topic.arn()]));
        self.add_statement(deliver);
        aws::SnsTopicSubscription::builder()
            .topic_arn(topic.arn())
            .protocol("sqs")
            .endpoint(self.arn())
            .raw_message_delivery(true)
            .add_to(&self.scope.scope("subscriptions"), id)
    }
}

impl QueueBuilder {
    setters! {
        /// The queue's name, in place of a unique one. The dead-letter queue adds `-dead` to it,
        /// and a FIFO queue `.fifo`.
        name(name: impl IntoExpr<String>) = Some(name.into_expr());
        /// Lets a deploy or a destroy delete both queues with their messages. It takes effect once
        /// it is deployed.
        allow_destroy(allow: bool) = allow;
        /// Encrypts with the KMS key that has this ARN, in place of SQS's own keys.
        kms_key(arn: impl IntoExpr<String>) = Some(arn.into_expr());
        /// How often a message is received before it moves to the dead-letter queue. The default
        /// is 5.
        attempts(count: u32) = count;
        /// How long a receiver has for a message before it is handed out again. The default is 3
        /// minutes, which is six times a function's default timeout, as AWS advises.
        visibility_timeout(timeout: Duration) = timeout;
        /// How long a message waits before it is dropped. The default is 4 days.
        retention(retention: Duration) = retention;
        /// Whether messages keep their order within a group, and are delivered once.
        fifo(fifo: bool) = fifo;
    }

    /// Adds the queue and its dead-letter queue to `scope`.
    #[track_caller]
    pub fn add_to(self, scope: &Scope, id: impl AsRef<str>) -> Queue {
        let (scope, options) = (scope.scope(&id), self.options);
        if !(1..=1000).contains(&options.attempts) {
            let attempts = options.attempts;
            scope.error(format!("a message cannot have {attempts} `attempts`; give 1 to 1000"));
        }
        let name = name::chosen_or_unique(options.name.clone(), &scope);
        let ending = if options.fifo { ".fifo" } else { "" };
        let mut document =
            Policy::new([guards::tls_only(Action::unchecked("sqs:*"), guards::THIS_RESOURCE)]);
        if !options.allow_destroy {
            document.push(guards::undeletable([sqs::DeleteQueue], guards::THIS_RESOURCE));
        }

        let dead_letter_queue = options
            .common(&document)
            .name(template!("{name}-dead{ending}"))
            .message_retention_seconds(DEAD_LETTER_RETENTION.as_secs())
            .add_to(&scope, "dead-letters");
        let redrive = object!({
            "deadLetterTargetArn": dead_letter_queue.arn(),
            "maxReceiveCount": options.attempts,
        });
        let queue = options
            .common(&document)
            .name(template!("{name}{ending}"))
            .message_retention_seconds(options.retention.as_secs())
            .redrive_policy(fns::jsonencode(redrive))
            .add_to(&scope, "queue");

        let settings =
            Settings { visibility_timeout: options.visibility_timeout, is_fifo: options.fifo };
        let (key, settings) = (options.kms_key, Some(settings));
        let dead_ending = format!("-dead{ending}");
        Queue {
            reference: QueueRef { key, settings, ..Queue::from_handle(&queue) },
            own_arn: template!("{}{ending}", dead_letter_queue.arn().trim_suffix(dead_ending)),
            id: id.as_ref().into(),
            scope,
            queue,
            dead_letter_queue,
            document: Rc::new(RefCell::new(document)),
        }
    }
}

impl Options {
    /// What both queues have.
    #[track_caller]
    fn common(&self, policy: &Policy) -> aws::SqsQueueBuilder {
        aws::SqsQueue::builder()
            .fifo_queue(self.fifo)
            .visibility_timeout_seconds(self.visibility_timeout.as_secs())
            .kms_master_key_id(&self.kms_key)
            .sqs_managed_sse_enabled(self.kms_key.is_none().then_some(true))
            .policy(policy.to_json())
            .prevent_destroy(!self.allow_destroy)
    }
}

/// A queue that can be linked or consumed, wherever it was made. Its links set `<LINK>_URL`.
#[derive(Clone)]
pub struct QueueRef {
    name: Expr<String>,
    arn: Expr<String>,
    url: Expr<String>,
    key: Option<Expr<String>>,
    /// Not known of a queue that was made elsewhere.
    pub(crate) settings: Option<Settings>,
}

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub visibility_timeout: Duration,
    is_fifo: bool,
}

impl QueueRef {
    getters! {
        /// The queue's name.
        name: Expr<String>;
        /// The queue's ARN.
        arn: Expr<String>;
        /// The queue's URL.
        url: Expr<String>;
    }

    /// Says that the queue is encrypted with this KMS key, which links then allow too.
    #[must_use]
    pub fn encrypted_with(&self, key_arn: impl IntoExpr<String>) -> Self {
        Self { key: Some(key_arn.into_expr()), ..self.clone() }
    }

    /// A link to send messages, also in batches.
    pub fn send(&self) -> Link {
        self.link([sqs::SendMessage]).key(&self.key, "sqs", &[kms::GenerateDataKey, kms::Decrypt])
    }

    /// A link to receive messages, to delete them, and to ask for more time.
    pub fn receive(&self) -> Link {
        let actions = [
            sqs::ReceiveMessage,
            sqs::DeleteMessage,
            sqs::ChangeMessageVisibility,
            sqs::GetQueueAttributes,
        ];
        self.link(actions).key(&self.key, "sqs", &[kms::Decrypt])
    }

    fn link(&self, actions: impl IntoIterator<Item = Action>) -> Link {
        Link::default()
            .statement(Statement::allow(actions, [&self.arn]))
            .variable(variable::URL, &self.url)
    }

    /// Any metric of the queue in `AWS/SQS`.
    pub fn metric(&self, name: &str, statistic: Statistic) -> Metric {
        Metric::new("AWS/SQS", name, statistic).dimension("QueueName", &self.name)
    }

    /// The number of messages that wait.
    pub fn metric_backlog(&self) -> Metric {
        self.metric("ApproximateNumberOfMessagesVisible", Statistic::Maximum)
    }

    /// The age of the oldest message, in seconds.
    pub fn metric_oldest_message_age(&self) -> Metric {
        self.metric("ApproximateAgeOfOldestMessage", Statistic::Maximum)
    }
}
