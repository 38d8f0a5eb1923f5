import json
import os

import boto3

orders = boto3.resource("dynamodb").Table(os.environ["ORDERS_NAME"])
receipts = boto3.resource("s3").Bucket(os.environ["RECEIPTS_NAME"])


def write(event, _context):
    for message in event["Records"]:
        order = orders.get_item(Key={"id": message["body"]})["Item"]
        receipts.put_object(Key=f"{order['id']}.json", Body=json.dumps(order, default=str))
