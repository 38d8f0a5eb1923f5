"""Fills in what moto lacks of the services that cdk-aws uses."""

import json

import moto.settings
from moto.applicationautoscaling.responses import ApplicationAutoScalingResponse
from moto.awslambda.models import LambdaFunction
from moto.s3.models import s3_backends
from moto.sqs.models import SQSBackend

# A certificate would be pending for a minute.
moto.settings.ACM_VALIDATION_WAIT = 0

# The AWS provider reads the tags of every scaling target.
scaling_tags = {}
register_target = ApplicationAutoScalingResponse.register_scalable_target


def register_target_with_tags(self):
    answer = register_target(self)
    scaling_tags.setdefault(json.loads(answer)["ScalableTargetARN"], self._get_param("Tags") or {})
    return answer


def list_scaling_tags(self):
    return json.dumps({"Tags": scaling_tags[self._get_param("ResourceARN")]})


ApplicationAutoScalingResponse.register_scalable_target = register_target_with_tags
ApplicationAutoScalingResponse.list_tags_for_resource = list_scaling_tags

# AWS returns a redrive policy with no spaces, and the provider takes any other text for a change.
get_queue_attributes = SQSBackend.get_queue_attributes


def get_compact_queue_attributes(self, *arguments):
    attributes = get_queue_attributes(self, *arguments)
    if attributes.get("RedrivePolicy"):
        attributes["RedrivePolicy"] = attributes["RedrivePolicy"].replace(" ", "")
    return attributes


SQSBackend.get_queue_attributes = get_compact_queue_attributes

# Moto says where a function's archive can be fetched, but does not put it there.
set_function_code = LambdaFunction._set_function_code


def set_and_store_function_code(self, code):
    set_function_code(self, code)
    if "ZipFile" in code:
        s3, bucket = s3_backends[self.account_id][self.partition], f"awslambda-{self.region}-tasks"
        if bucket not in s3.buckets:
            s3.create_bucket(bucket, self.region)
        s3.put_object(bucket, self.code["S3Key"], self.code_bytes)


LambdaFunction._set_function_code = set_and_store_function_code
