// The queues of ../queues.rs, for CDK Terrain.
import { App, TerraformStack } from "cdktn";
import { AwsProvider } from "./.gen/providers/aws/provider";
import { SqsQueue } from "./.gen/providers/aws/sqs-queue";
import { SsmParameter } from "./.gen/providers/aws/ssm-parameter";

const size = Number(process.env.SIZE);
const app = new App();
const stack = new TerraformStack(app, "main");
new AwsProvider(stack, "aws", { region: "us-east-1" });

for (let n = 0; n < size / 2; n++) {
  const queue = new SqsQueue(stack, `queue${n}`, {
    name: `queue-${n}`,
    visibilityTimeoutSeconds: 3600,
    tags: { env: "prod", index: `${n}`, team: "platform" },
  });
  new SsmParameter(stack, `parameter${n}`, { name: `/queues/${n}`, type: "String", value: `url=${queue.url}` });
}

app.synth();
