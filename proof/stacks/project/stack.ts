import * as cdk from "aws-cdk-lib";
import * as dynamodb from "aws-cdk-lib/aws-dynamodb";
import { Billing, Capacity, ProjectionType, TableV2 } from "aws-cdk-lib/aws-dynamodb";
import type { Construct } from "constructs";
import { createKey, PREFIX } from "./keys.ts";

const { NUMBER, BINARY } = dynamodb.AttributeType;

class ExpiringTable extends dynamodb.Table {
  constructor(scope: Construct, id: string, overrides: Partial<dynamodb.TableProps>) {
    super(scope, id, {
      tableName: `${PREFIX}-${id.toLowerCase()}`,
      partitionKey: createKey("vessel"),
      timeToLiveAttribute: "expires",
      ...overrides,
    });
    this.addGlobalSecondaryIndex({ indexName: "by-flag", partitionKey: createKey("flag") });
  }
}

export class HarborStack extends cdk.Stack {
  constructor(scope: Construct, id: string) {
    super(scope, id, { env: { region: "eu-west-1" } });

    new ExpiringTable(this, "Defaults", {});
    new ExpiringTable(this, "Limited", {
      billingMode: dynamodb.BillingMode.PAY_PER_REQUEST,
      maxReadRequestUnits: 900,
      maxWriteRequestUnits: 300,
      warmThroughput: { readUnitsPerSecond: 15_000, writeUnitsPerSecond: 6_000 },
      tableClass: dynamodb.TableClass.STANDARD_INFREQUENT_ACCESS,
      stream: dynamodb.StreamViewType.KEYS_ONLY,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true, recoveryPeriodInDays: 7 },
      encryption: dynamodb.TableEncryption.AWS_MANAGED,
      deletionProtection: true,
    });

    const scaled = new dynamodb.Table(this, "Scaled", {
      tableName: PREFIX + "-scaled",
      partitionKey: createKey("berth", BINARY),
      sortKey: createKey("arrival", NUMBER),
      readCapacity: 4 * 10,
    });
    for (const name of ["pilot", "tug"]) {
      scaled.addGlobalSecondaryIndex({
        indexName: `by-${name}`,
        partitionKey: createKey(name),
        projectionType: name === "tug" ? ProjectionType.KEYS_ONLY : undefined,
        writeCapacity: 12,
      });
    }
    scaled.addLocalSecondaryIndex({
      indexName: "by-draft",
      sortKey: createKey("draft", NUMBER),
      projectionType: ProjectionType.INCLUDE,
      nonKeyAttributes: ["cargo"],
    });
    scaled
      .autoScaleWriteCapacity({ minCapacity: 5, maxCapacity: 400 })
      .scaleOnUtilization({ targetUtilizationPercent: 60 });
    const reads = scaled.autoScaleGlobalSecondaryIndexReadCapacity("by-tug", { minCapacity: 5, maxCapacity: 90 });
    reads.scaleOnUtilization({ targetUtilizationPercent: 45 });

    new TableV2(this, "Composite", {
      tableName: `${PREFIX}-composite`,
      partitionKey: createKey("crate"),
      billing: Billing.onDemand({ maxReadRequestUnits: 70, maxWriteRequestUnits: 80 }),
      dynamoStream: dynamodb.StreamViewType.NEW_IMAGE,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
      globalSecondaryIndexes: [
        {
          indexName: "by-yard",
          partitionKeys: ["yard", "row"].map((name) => createKey(name)),
          sortKeys: [createKey("tier", NUMBER), createKey("label")],
          maxWriteRequestUnits: 20,
        },
      ],
    });

    const provisioned = new TableV2(this, "Provisioned", {
      tableName: `${PREFIX}-provisioned`,
      partitionKey: createKey("crane"),
      sortKey: createKey("lift", NUMBER),
      tableClass: dynamodb.TableClass.STANDARD_INFREQUENT_ACCESS,
      billing: Billing.provisioned({
        readCapacity: Capacity.fixed(25),
        writeCapacity: Capacity.autoscaled({ maxCapacity: 60 }),
      }),
      localSecondaryIndexes: [{ indexName: "by-load", sortKey: createKey("load", NUMBER) }],
    });
    provisioned.addGlobalSecondaryIndex({ indexName: "inherits", partitionKey: createKey("shift") });
    provisioned.addGlobalSecondaryIndex({
      indexName: "overrides",
      partitionKey: createKey("operator"),
      readCapacity: Capacity.autoscaled({ minCapacity: 3, maxCapacity: 30, targetUtilizationPercent: 50 }),
    });

    new TableV2(this, "Replicated", {
      tableName: `${PREFIX}-replicated`,
      partitionKey: createKey("buoy"),
      replicas: [{ region: "us-west-2" }],
    }).addReplica({ region: "ap-northeast-2" });

    new cdk.aws_dynamodb.CfnTable(this, "Raw", {
      tableName: `${PREFIX}-raw`,
      attributeDefinitions: [{ attributeName: "tide", attributeType: "N" }],
      keySchema: [{ attributeName: "tide", keyType: "HASH" }],
      provisionedThroughput: { readCapacityUnits: 2, writeCapacityUnits: 3 },
      sseSpecification: { sseEnabled: true },
    });
  }
}
