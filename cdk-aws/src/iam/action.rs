//! The IAM actions that programs commonly need, under the names that AWS gives them.
//!
//! `s3:GetObject` is [`s3::GetObject`], so a misspelt action does not compile. For any other, there
//! is [`Action::unchecked`].

use std::borrow::Cow;

/// An IAM action, from the module [`action`](crate::action).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Action(Cow<'static, str>);

impl Action {
    /// An action that has no constant, such as `"athena:StartQueryExecution"`. Nothing checks that
    /// it exists, and IAM does not either.
    pub fn unchecked(name: impl Into<String>) -> Self {
        Self(Cow::Owned(name.into()))
    }

    /// The name in a policy, such as `s3:GetObject`.
    pub fn name(&self) -> &str {
        &self.0
    }
}

macro_rules! actions {
    ($($module:ident $service:literal: $($action:ident)*;)*) => {
        $(
            #[doc = concat!("The actions that start with `", $service, ":`.")]
            #[allow(non_upper_case_globals)]
            pub mod $module {
                use super::{Action, Cow};
                $(
                    #[doc = concat!("`", $service, ":", stringify!($action), "`")]
                    pub const $action: Action =
                        Action(Cow::Borrowed(concat!($service, ":", stringify!($action))));
                )*
            }
        )*

        /// Every action that has a constant.
        pub const ALL: &[Action] = &[$($($module::$action,)*)*];
    };
}

actions! {
    bedrock "bedrock": InvokeModel InvokeModelWithResponseStream;
    cloudfront "cloudfront": CreateInvalidation GetInvalidation;
    cloudwatch "cloudwatch": DescribeAlarms GetMetricData ListMetrics PutMetricData;
    dynamodb "dynamodb": BatchGetItem BatchWriteItem ConditionCheckItem DeleteItem DescribeStream
        DescribeTable DescribeTimeToLive GetItem GetRecords GetShardIterator ListStreams
        PartiQLDelete PartiQLInsert PartiQLSelect PartiQLUpdate PutItem Query Scan UpdateItem;
    ec2 "ec2": AssignPrivateIpAddresses CreateNetworkInterface DeleteNetworkInterface
        DescribeInstances DescribeNetworkInterfaces DescribeSubnets StartInstances StopInstances
        UnassignPrivateIpAddresses;
    ecr "ecr": BatchCheckLayerAvailability BatchGetImage CompleteLayerUpload DescribeImages
        GetAuthorizationToken GetDownloadUrlForLayer InitiateLayerUpload PutImage UploadLayerPart;
    ecs "ecs": DescribeServices DescribeTaskDefinition DescribeTasks ListTasks
        RegisterTaskDefinition RunTask StopTask UpdateService;
    events "events": PutEvents;
    execute_api "execute-api": Invoke ManageConnections;
    firehose "firehose": PutRecord PutRecordBatch;
    iam "iam": GetRole PassRole;
    kinesis "kinesis": DescribeStream DescribeStreamSummary GetRecords GetShardIterator ListShards
        PutRecord PutRecords;
    kms "kms": CancelKeyDeletion CreateAlias CreateGrant Decrypt DeleteAlias DescribeKey DisableKey
        DisableKeyRotation EnableKey EnableKeyRotation Encrypt GenerateDataKey
        GenerateDataKeyWithoutPlaintext GetKeyPolicy GetKeyRotationStatus GetPublicKey ListGrants
        ListKeyPolicies ListResourceTags PutKeyPolicy ReEncryptFrom ReEncryptTo ScheduleKeyDeletion
        Sign TagResource UntagResource UpdateAlias UpdateKeyDescription Verify;
    lambda "lambda": GetFunction GetFunctionConfiguration InvokeFunction InvokeFunctionUrl
        UpdateFunctionCode;
    logs "logs": CreateLogGroup CreateLogStream DescribeLogGroups DescribeLogStreams
        FilterLogEvents GetLogEvents GetQueryResults PutLogEvents StartQuery;
    rds_db "rds-db": connect;
    s3 "s3": AbortMultipartUpload DeleteBucket DeleteBucketPolicy DeleteObject DeleteObjectTagging
        DeleteObjectVersion GetBucketAcl GetBucketLocation GetObject GetObjectTagging
        GetObjectVersion ListBucket ListBucketMultipartUploads ListBucketVersions
        ListMultipartUploadParts PutObject PutObjectTagging RestoreObject;
    secretsmanager "secretsmanager": DeleteResourcePolicy DeleteSecret DescribeSecret
        GetRandomPassword GetSecretValue ListSecretVersionIds PutSecretValue UpdateSecretVersionStage;
    ses "ses": SendEmail SendRawEmail SendTemplatedEmail;
    sns "sns": GetTopicAttributes ListSubscriptionsByTopic Publish Subscribe Unsubscribe;
    sqs "sqs": ChangeMessageVisibility DeleteMessage DeleteQueue GetQueueAttributes GetQueueUrl
        PurgeQueue ReceiveMessage SendMessage StartMessageMoveTask;
    ssm "ssm": GetParameter GetParameters GetParametersByPath PutParameter;
    ssmmessages "ssmmessages": CreateControlChannel CreateDataChannel OpenControlChannel
        OpenDataChannel;
    states "states": DescribeExecution SendTaskFailure SendTaskHeartbeat SendTaskSuccess
        StartExecution StartSyncExecution StopExecution;
    sts "sts": AssumeRole AssumeRoleWithWebIdentity TagSession;
    xray "xray": GetSamplingRules GetSamplingTargets PutTelemetryRecords PutTraceSegments;
}
