//! CloudWatch metrics, and alarms on them.

use std::time::Duration;

use cdk_core::prelude::*;

use crate::bindings::aws;
use crate::builder::setters;
use crate::{TopicRef, name};

/// A CloudWatch metric with a statistic and a period, from a construct's `metric` methods.
///
/// ```
/// # use cdk_aws::prelude::*;
/// fn watch(stack: &Stack, jobs: &Queue, alerts: &Topic) {
///     jobs.metric_dead_letters().above(0).notify(alerts).add_to(stack, "dead-jobs");
/// }
/// ```
#[derive(Clone)]
#[must_use = "call `above` or `below` to make an alarm"]
pub struct Metric {
    namespace: String,
    name: String,
    dimensions: Vec<(String, Expr<String>)>,
    statistic: Statistic,
    period: Duration,
}

/// How the values of one period become one number.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Statistic {
    /// Their mean.
    Average,
    /// The greatest.
    Maximum,
    /// The least.
    Minimum,
    /// How many there are.
    SampleCount,
    /// Their sum.
    Sum,
    /// The value below which this percentage of them lies, such as `99.0`.
    Percentile(f64),
}

impl Metric {
    /// The metric `name` in a `namespace` such as `"AWS/SQS"`, over five minutes.
    pub fn new(
        namespace: impl Into<String>,
        name: impl Into<String>,
        statistic: Statistic,
    ) -> Self {
        let (namespace, name, period) = (namespace.into(), name.into(), Duration::from_mins(5));
        Self { namespace, name, dimensions: Vec::new(), statistic, period }
    }

    /// Narrows the metric to one value of a dimension. Each call adds one.
    pub fn dimension(mut self, name: impl Into<String>, value: impl IntoExpr<String>) -> Self {
        self.dimensions.push((name.into(), value.into_expr()));
        self
    }

    /// Replaces the statistic.
    pub fn statistic(self, statistic: Statistic) -> Self {
        Self { statistic, ..self }
    }

    /// Replaces the period, which is a whole number of minutes for AWS's own metrics.
    pub fn period(self, period: Duration) -> Self {
        Self { period, ..self }
    }

    /// Starts an alarm for when the metric is greater than `threshold`. A period with no data is
    /// taken to be fine.
    pub fn above(self, threshold: impl IntoExpr<Number>) -> AlarmBuilder {
        self.alarm("GreaterThanThreshold", threshold.into_expr(), "notBreaching")
    }

    /// Starts an alarm for when the metric is less than `threshold`. A period with no data counts
    /// as one, because a thing that has stopped reports nothing.
    pub fn below(self, threshold: impl IntoExpr<Number>) -> AlarmBuilder {
        self.alarm("LessThanThreshold", threshold.into_expr(), "breaching")
    }

    fn alarm(
        self,
        comparison: &'static str,
        threshold: Expr<Number>,
        missing_data: &'static str,
    ) -> AlarmBuilder {
        let options = Options { periods: 1, description: None, topics: Vec::new() };
        AlarmBuilder { metric: self, comparison, threshold, missing_data, options }
    }
}

/// The builder of an alarm, from [`Metric::above`] or [`Metric::below`].
#[must_use = "call `add_to`"]
pub struct AlarmBuilder {
    metric: Metric,
    comparison: &'static str,
    threshold: Expr<Number>,
    missing_data: &'static str,
    options: Options,
}

struct Options {
    periods: u32,
    description: Option<Expr<String>>,
    topics: Vec<TopicRef>,
}

impl AlarmBuilder {
    setters! {
        /// How many periods in a row must be past the threshold. The default is 1.
        periods(count: u32) = count;
        /// What whoever gets the alarm should know.
        description(text: impl IntoExpr<String>) = Some(text.into_expr());
    }

    /// Publishes to `topic` when the alarm starts and when it ends. Each call adds one.
    pub fn notify(mut self, topic: &TopicRef) -> Self {
        self.options.topics.push(topic.clone());
        self
    }

    /// Adds the alarm to `scope`.
    #[track_caller]
    pub fn add_to(self, scope: &Scope, id: impl AsRef<str>) -> aws::CloudwatchMetricAlarm {
        let (scope, Self { metric, options, .. }) = (scope.scope(id), &self);
        if options.topics.iter().any(|topic| !topic.takes_alarms) {
            scope.error(
                "CloudWatch cannot publish to a topic that is encrypted with AWS's own key, so \
                 this alarm would reach nobody; call `.for_alarms(true)` on the topic's builder",
            );
        }
        let (plain, percentile) = match metric.statistic {
            Statistic::Average => (Some("Average"), None),
            Statistic::Maximum => (Some("Maximum"), None),
            Statistic::Minimum => (Some("Minimum"), None),
            Statistic::SampleCount => (Some("SampleCount"), None),
            Statistic::Sum => (Some("Sum"), None),
            Statistic::Percentile(percent) => (None, Some(format!("p{percent}"))),
        };
        let topics = Vec::from_iter(options.topics.iter().map(TopicRef::arn));
        aws::CloudwatchMetricAlarm::builder()
            .alarm_name(name::unique(&scope, name::LONGEST))
            .alarm_description(&options.description)
            .namespace(&metric.namespace)
            .metric_name(&metric.name)
            .dimensions(Expr::from_entries(metric.dimensions.clone()))
            .statistic(plain)
            .extended_statistic(percentile)
            .period(metric.period.as_secs())
            .comparison_operator(self.comparison)
            .threshold(&self.threshold)
            .evaluation_periods(options.periods)
            .treat_missing_data(self.missing_data)
            .alarm_actions(&topics)
            .ok_actions(&topics)
            .add_to(&scope, "alarm")
    }
}
