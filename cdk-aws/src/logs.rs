//! Log groups, which always expire.

use cdk_core::prelude::*;

use crate::bindings::aws;
use crate::{Statement, action};

/// How long logs are kept unless the program says otherwise.
pub(crate) const DEFAULT_DAYS: u32 = 30;

#[track_caller]
pub(crate) fn group(scope: &Scope, name: Expr<String>, days: u32) -> aws::CloudwatchLogGroup {
    aws::CloudwatchLogGroup::builder().name(name).retention_in_days(days).add_to(scope, "logs")
}

/// The permission to write to `group`. A stream's name is chosen when the code starts.
pub(crate) fn write_to(group: &aws::CloudwatchLogGroup) -> Statement {
    let actions = [action::logs::CreateLogStream, action::logs::PutLogEvents];
    Statement::allow(actions, [template!("{}:log-stream:*", group.arn())])
}
