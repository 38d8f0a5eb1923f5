import os
import uuid

import boto3

dynamodb = boto3.resource("dynamodb")
customers = dynamodb.Table(os.environ["CUSTOMERS"])
orders = dynamodb.Table(os.environ["ORDERS"])


def create(event, _context):
    customer = customers.get_item(Key={"id": event["customer"]})["Item"]
    order = {"id": str(uuid.uuid4()), "customer": customer["id"], "address": customer["address"]}
    orders.put_item(Item=order)
    return order
