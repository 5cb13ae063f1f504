import { AttributeType } from "aws-cdk-lib/aws-dynamodb";

export const PREFIX = "harbor";
export const createKey = (name: string, type = AttributeType.STRING) => ({ name, type });
