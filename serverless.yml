service: dmsbot
configValidationMode: error

provider:
  name: aws
  runtime: nodejs24.x
  architecture: arm64
  region: ${opt:region, env:AWS_REGION}
  stage: ${opt:stage, 'prod'}
  memorySize: 512
  logRetentionInDays: 90
  environment:
    DMSBOT_TABLE: !Ref Table
    DMSBOT_QUEUE_URL: !Ref Queue
    # A JSON secret that you create, with the keys SLACK_BOT_TOKEN and SLACK_SIGNING_SECRET.
    DMSBOT_SECRET_ID: ${self:custom.secret}
  iam:
    role:
      statements:
        - Effect: Allow
          Action: secretsmanager:GetSecretValue
          Resource: !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${self:custom.secret}-??????
        - Effect: Allow
          Action: sqs:SendMessage
          Resource: !GetAtt Queue.Arn
        - Effect: Allow
          Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:DeleteItem, dynamodb:Query]
          Resource: !GetAtt Table.Arn
        - Effect: Allow
          Action:
            - cloudwatch:GetMetricData
            - dms:DescribeEndpoints
            - dms:DescribeReplicationConfigs
            - dms:DescribeReplicationInstances
            - dms:DescribeReplications
            - dms:DescribeReplicationTableStatistics
            - dms:DescribeReplicationTasks
            - dms:DescribeTableStatistics
            - dms:ModifyReplicationConfig
            - dms:ModifyReplicationTask
            - dms:StartReplication
            - dms:StartReplicationTask
            - dms:StopReplication
            - dms:StopReplicationTask
          Resource: "*"
        - Effect: Allow
          Action: logs:FilterLogEvents
          Resource:
            - !Sub arn:${AWS::Partition}:logs:*:${AWS::AccountId}:log-group:dms-tasks-*
            - !Sub arn:${AWS::Partition}:logs:*:${AWS::AccountId}:log-group:dms-serverless-replication-*
        - Effect: Allow
          Action: cloudwatch:PutMetricData
          Resource: "*"
          Condition:
            StringEquals: { "cloudwatch:namespace": dmsbot }
        - Effect: Allow
          Action: sts:AssumeRole
          Resource: !Sub arn:${AWS::Partition}:iam::*:role/dmsbot*

custom:
  secret: dmsbot/${sls:stage}

package:
  individually: true
  excludeDevDependencies: false
  patterns: ["!**"]

functions:
  slack:
    handler: dist/lambda/slack.handler
    timeout: 10
    package:
      patterns: [dist/lambda/slack.cjs]
    events:
      - httpApi: POST /slack/events
  worker:
    handler: dist/lambda/worker.handler
    timeout: 300
    package:
      patterns: [dist/lambda/worker.cjs, dmsbot.yml]
    events:
      - sqs:
          arn: !GetAtt Queue.Arn
          batchSize: 1
          functionResponseType: ReportBatchItemFailures
  tick:
    handler: dist/lambda/tick.handler
    timeout: 55
    # The next tick makes up for a failed one.
    maximumRetryAttempts: 0
    package:
      patterns: [dist/lambda/tick.cjs, dmsbot.yml]
    events:
      - schedule: rate(1 minute)

resources:
  Resources:
    Queue:
      Type: AWS::SQS::Queue
      Properties:
        VisibilityTimeout: 330
        SqsManagedSseEnabled: true
        RedrivePolicy:
          deadLetterTargetArn: !GetAtt DeadLetters.Arn
          maxReceiveCount: 4
    DeadLetters:
      Type: AWS::SQS::Queue
      Properties:
        MessageRetentionPeriod: 1209600
        SqsManagedSseEnabled: true
    # When the bot cannot reach Slack, this is the way to people. Subscribe an address or a pager to it.
    AlarmTopic:
      Type: AWS::SNS::Topic
      Properties:
        TopicName: dmsbot-${sls:stage}-alarms
    HeartbeatAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        AlarmDescription: dmsbot has stopped ticking or cannot post to Slack, so nobody is watching the migrations.
        Namespace: dmsbot
        MetricName: Heartbeat
        Dimensions:
          - { Name: Deployment, Value: !Ref Table }
        Statistic: SampleCount
        Period: 60
        EvaluationPeriods: 5
        ComparisonOperator: LessThanThreshold
        Threshold: 1
        TreatMissingData: breaching
        AlarmActions: [!Ref AlarmTopic]
        OKActions: [!Ref AlarmTopic]
    DeadLettersAlarm:
      Type: AWS::CloudWatch::Alarm
      Properties:
        AlarmDescription: dmsbot gave up on a command or on a step of a Run. The worker's log says why.
        Namespace: AWS/SQS
        MetricName: ApproximateNumberOfMessagesVisible
        Dimensions:
          - { Name: QueueName, Value: !GetAtt DeadLetters.QueueName }
        Statistic: Maximum
        Period: 60
        EvaluationPeriods: 1
        ComparisonOperator: GreaterThanThreshold
        Threshold: 0
        TreatMissingData: notBreaching
        AlarmActions: [!Ref AlarmTopic]
    Table:
      Type: AWS::DynamoDB::Table
      DeletionPolicy: Retain
      UpdateReplacePolicy: Retain
      Properties:
        BillingMode: PAY_PER_REQUEST
        PointInTimeRecoverySpecification:
          PointInTimeRecoveryEnabled: true
        AttributeDefinitions:
          - { AttributeName: pk, AttributeType: S }
          - { AttributeName: sk, AttributeType: S }
        KeySchema:
          - { AttributeName: pk, KeyType: HASH }
          - { AttributeName: sk, KeyType: RANGE }
