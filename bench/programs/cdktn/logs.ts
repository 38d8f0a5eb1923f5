// The logs of ../logs.rs, for CDK Terrain.
import { App, TerraformStack } from "cdktn";
import { CloudwatchLogGroup } from "./.gen/providers/aws/cloudwatch-log-group";
import { AwsProvider } from "./.gen/providers/aws/provider";
import { SsmParameter } from "./.gen/providers/aws/ssm-parameter";

const app = new App();
let inherited = "timeout=3600";
for (let s = 0; s < Number(process.env.STACKS); s++) {
  const stack = new TerraformStack(app, `stack${s}`);
  new AwsProvider(stack, "aws", { region: "us-east-1" });
  const parameters = Array.from({ length: Number(process.env.SIZE) / 2 }, (_, n) => {
    const group = new CloudwatchLogGroup(stack, `group${n}`, {
      name: `group-${s}-${n}`,
      retentionInDays: 7,
    });
    return new SsmParameter(stack, `parameter${n}`, {
      name: `/groups/${s}/${n}`,
      type: "String",
      overwrite: true,
      insecureValue: `${inherited} ${group.arn}`,
    });
  });
  inherited = parameters[0].insecureValue;
}
app.synth();
