// The stack of ../pets.rs, for CDK Terrain.
import { App, TerraformStack } from "cdktn";
import { Pet } from "./.gen/providers/random/pet";
import { RandomProvider } from "./.gen/providers/random/provider";

const app = new App();
const stack = new TerraformStack(app, "main");
new RandomProvider(stack, "random");
for (let n = 0; n < 10; n++) {
  new Pet(stack, `pet${n}`, { prefix: `pet-${n}` });
}
app.synth();
