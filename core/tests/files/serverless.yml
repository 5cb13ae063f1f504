service: carts
custom:
  table: ${self:service}-${opt:stage, self:provider.stage}
  key: &key { AttributeName: cart, KeyType: HASH }
provider:
  name: aws
  stage: live
resources:
  Resources:
    Carts:
      Type: AWS::DynamoDB::Table
      Properties:
        TableName: ${self:custom.table}
        AttributeDefinitions: [{ AttributeName: cart, AttributeType: S }]
        KeySchema: [*key]
        BillingMode: PAY_PER_REQUEST
        OnDemandThroughput:
          MaxWriteRequestUnits: ${env:MOST_WRITES}
        WarmThroughput: { ReadUnitsPerSecond: 15000, WriteUnitsPerSecond: 9000 }
