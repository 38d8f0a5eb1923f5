//! What calls a function: a queue, a schedule or HTTP. All of it is in the function's stack.

use std::time::Duration;

use cdk_core::prelude::*;
use cdk_link::variable;

use super::Function;
use crate::action::lambda;
use crate::bindings::aws;
use crate::builder::getters;
use crate::{Condition, Link, Queue, QueueRef, Statement, name};

/// When a function is called.
#[derive(Debug, Clone)]
pub struct Schedule(Result<String, String>);

impl Schedule {
    /// At this interval, which is a whole number of minutes.
    pub fn every(interval: Duration) -> Self {
        let minutes = interval.as_secs() / 60;
        Self(match minutes {
            _ if minutes == 0 || Duration::from_mins(minutes) != interval => Err(format!(
                "a function cannot be called every {interval:?}; give a whole number of minutes"
            )),
            1 => Ok("rate(1 minute)".into()),
            _ => Ok(format!("rate({minutes} minutes)")),
        })
    }

    /// At the times in UTC that match EventBridge's six fields: minute, hour, day of the month,
    /// month, day of the week and year. One of the days must be `?`, as in `"0 3 * * ? *"`.
    pub fn cron(fields: &str) -> Self {
        let parts = Vec::from_iter(fields.split_whitespace());
        Self(match parts[..] {
            [_, _, of_month, _, of_week, _] if (of_month == "?") != (of_week == "?") => {
                Ok(format!("cron({})", parts.join(" ")))
            }
            _ => Err(format!(
                "`{fields}` is not a schedule of EventBridge; give six fields, with `?` for either \
                 the day of the month or the day of the week, as in `0 3 * * ? *`"
            )),
        })
    }
}

impl Function {
    /// Calls the function with the messages of `queue`, up to ten at a time.
    ///
    /// If the function fails, they all come again. It can instead return `batchItemFailures` to
    /// name those that should. The mapping's address holds the queue's id.
    #[track_caller]
    pub fn consume(&self, queue: &Queue) -> aws::LambdaEventSourceMapping {
        self.consume_as(&queue.id, queue)
    }

    /// Like [`consume`](Self::consume), for any queue and with an id of your choice.
    #[track_caller]
    pub fn consume_as(
        &self,
        id: impl AsRef<str>,
        queue: &QueueRef,
    ) -> aws::LambdaEventSourceMapping {
        if let Some(hidden) = queue.settings.map(|queue| queue.visibility_timeout)
            && hidden < self.timeout
        {
            self.scope().error(format!(
                "the function may run for {:?}, but its queue hands a message out again after \
                 {hidden:?}; give the queue a `visibility_timeout` of {:?}",
                self.timeout,
                self.timeout * 6,
            ));
        }
        self.role().link(queue.receive());
        aws::LambdaEventSourceMapping::builder()
            .function_name(self.arn())
            .event_source_arn(queue.arn())
            // Without this, the messages that a handler reports as failed would be deleted.
            .function_response_types(["ReportBatchItemFailures"])
            .add_to(&self.scope().scope("queues"), id)
    }

    /// Calls the function on a schedule. Returns the rule, its target and its permission.
    #[track_caller]
    pub fn schedule(
        &self,
        id: impl AsRef<str>,
        schedule: Schedule,
    ) -> (aws::CloudwatchEventRule, aws::CloudwatchEventTarget, aws::LambdaPermission) {
        let scope = self.scope().scope("schedules").scope(id);
        if let Err(message) = &schedule.0 {
            scope.error(message);
        }
        let rule = aws::CloudwatchEventRule::builder()
            .name_prefix(name::prefix(&scope))
            .schedule_expression(schedule.0.ok())
            .ignore_changes(|rule| rule.name_prefix())
            .add_to(&scope, "rule");
        let permission = aws::LambdaPermission::builder()
            .function_name(self.name())
            .action(lambda::InvokeFunction.name())
            .principal("events.amazonaws.com")
            .source_arn(rule.arn())
            .add_to(&scope, "permission");
        let target = aws::CloudwatchEventTarget::builder()
            .rule(rule.name())
            .arn(self.arn())
            .depends_on(&permission)
            .add_to(&scope, "target");
        (rule, target, permission)
    }

    /// Gives the function an HTTPS URL that takes only signed requests, from what is linked to it.
    #[track_caller]
    pub fn serve_http(&self) -> FunctionUrl {
        self.add_url(false)
    }

    /// Gives the function an HTTPS URL that anyone on the internet can call.
    #[track_caller]
    pub fn serve_public_http(&self) -> FunctionUrl {
        self.add_url(true)
    }

    #[track_caller]
    fn add_url(&self, is_public: bool) -> FunctionUrl {
        // For a public URL, the provider adds the function's permissions itself.
        let resource = aws::LambdaFunctionUrl::builder()
            .function_name(self.name())
            .authorization_type(if is_public { "NONE" } else { "AWS_IAM" })
            .add_to(&self.scope(), "url");
        FunctionUrl { resource, is_public }
    }
}

/// The URL of a function.
#[derive(Clone)]
pub struct FunctionUrl {
    resource: aws::LambdaFunctionUrl,
    is_public: bool,
}

impl FunctionUrl {
    getters! {
        /// The `aws_lambda_function_url`.
        resource: aws::LambdaFunctionUrl;
    }

    /// The URL.
    pub fn url(&self) -> Expr<String> {
        self.resource.function_url()
    }

    /// A link to send requests to the URL. It sets `<LINK>_URL`.
    pub fn call(&self) -> Link {
        let link = Link::default().variable(variable::URL, self.url());
        if self.is_public {
            return link;
        }
        let function = [self.resource.function_arn()];
        let through_url = Condition::is("lambda:InvokedViaFunctionUrl", true);
        link.statement(Statement::allow([lambda::InvokeFunctionUrl], &function))
            .statement(Statement::allow([lambda::InvokeFunction], &function).when(through_url))
    }
}
