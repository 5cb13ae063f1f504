// Prints the template of the fixture stack. The argument is the output directory.
import process from "node:process";
import { App } from "aws-cdk-lib";
import { HarborStack } from "./project/stack.ts";

const app = new App({ outdir: process.argv[2], analyticsReporting: false });
new HarborStack(app, "Harbor");
process.stdout.write(JSON.stringify(app.synth().getStackByName("Harbor").template));
