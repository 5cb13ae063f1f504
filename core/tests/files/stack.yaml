AWSTemplateFormatVersion: 2010-09-09
Transform: AWS::Serverless-2016-10-31
Parameters:
  Stage: { Type: String, Default: prod }
  KeyName: { Type: String }
Mappings:
  Sizes:
    prod: { Writes: 400 }
    test: { Writes: 5 }
Conditions:
  IsProd: !Equals [!Ref Stage, prod]
Resources:
  Orders:
    Type: AWS::DynamoDB::Table
    Properties:
      TableName: !Sub orders-${Stage}
      AttributeDefinitions:
        - { AttributeName: !Ref KeyName, AttributeType: S }
        - { AttributeName: created, AttributeType: N }
        - { AttributeName: status, AttributeType: S }
      KeySchema:
        - { AttributeName: created, KeyType: RANGE }
        - { AttributeName: !Ref KeyName, KeyType: HASH }
      ProvisionedThroughput:
        ReadCapacityUnits: !If [IsProd, 1000, 5]
        WriteCapacityUnits: !FindInMap [Sizes, !Ref Stage, Writes]
      GlobalSecondaryIndexes:
        - IndexName: by-status
          KeySchema: [{ AttributeName: status, KeyType: HASH }]
          Projection: { ProjectionType: KEYS_ONLY }
          ProvisionedThroughput: { ReadCapacityUnits: "10", WriteCapacityUnits: "20" }
      LocalSecondaryIndexes:
        - IndexName: own-by-status
          KeySchema: [{ AttributeName: !Ref KeyName, KeyType: HASH }, { AttributeName: status, KeyType: RANGE }]
          Projection: { ProjectionType: ALL }
  OrderWrites:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Properties:
      ResourceId: !Sub table/${Orders}
      ScalableDimension: dynamodb:table:WriteCapacityUnits
      MinCapacity: 100
      MaxCapacity: 4000
  OrderWritesPolicy:
    Type: AWS::ApplicationAutoScaling::ScalingPolicy
    Properties:
      ScalingTargetId: !Ref OrderWrites
      TargetTrackingScalingPolicyConfiguration: { TargetValue: 60 }
  Sessions:
    Type: AWS::Serverless::SimpleTable
  Profiles:
    Type: AWS::DynamoDB::GlobalTable
    Properties:
      AttributeDefinitions: [{ AttributeName: user, AttributeType: S }]
      KeySchema: [{ AttributeName: user, KeyType: HASH }]
      WriteProvisionedThroughputSettings:
        WriteCapacityAutoScalingSettings:
          MinCapacity: 50
          MaxCapacity: 500
          TargetTrackingScalingPolicyConfiguration: { TargetValue: 70 }
      Replicas:
        - Region: us-east-1
          PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: True }
          ReadProvisionedThroughputSettings: { ReadCapacityUnits: 30 }
        - Region: ap-northeast-2
