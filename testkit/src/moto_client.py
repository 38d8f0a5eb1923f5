"""Makes the calls in its argument, and prints what each gave. See moto_client.rs."""

import json
import sys

import botocore.exceptions
import botocore.session

session = botocore.session.get_session()
clients = {}
answers = []
for service, operation, parameters in json.loads(sys.argv[1]):
    if service not in clients:
        clients[service] = session.create_client(service)
    try:
        answer = getattr(clients[service], operation)(**parameters)
        if "Body" in answer:
            answer["Body"] = answer["Body"].read().decode()
    except botocore.exceptions.ClientError as error:
        answer = {"refused": error.response["ResponseMetadata"]["HTTPStatusCode"]}
    answers.append(answer)
json.dump(answers, sys.stdout, default=str)
