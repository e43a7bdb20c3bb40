// The usual way: one bundle with Bolt's Lambda receiver, the clients and zod. It fetches the same secret and enqueues.
import { CloudWatchClient, GetMetricDataCommand } from '@aws-sdk/client-cloudwatch';
import {
  DatabaseMigrationServiceClient,
  DescribeReplicationTasksCommand,
} from '@aws-sdk/client-database-migration-service';
import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { App, AwsLambdaReceiver } from '@slack/bolt';
import * as z from 'zod';

const secret = z.object({ SLACK_BOT_TOKEN: z.string(), SLACK_SIGNING_SECRET: z.string() });

export async function handler(...args: Parameters<ReturnType<AwsLambdaReceiver['toHandler']>>) {
  const { SecretString = '' } = await new SecretsManagerClient().send(
    new GetSecretValueCommand({ SecretId: process.env.DMSBOT_SECRET_ID }),
  );
  const { SLACK_BOT_TOKEN: token, SLACK_SIGNING_SECRET: signingSecret } = secret.parse(JSON.parse(SecretString));
  const receiver = new AwsLambdaReceiver({ signingSecret });
  // With its own ids given, Bolt does not call auth.test.
  const app = new App({ token, receiver, botId: 'B0', botUserId: 'U0' });
  app.command('/dms', async ({ command, ack }) => {
    await new SQSClient().send(
      new SendMessageCommand({ QueueUrl: process.env.DMSBOT_QUEUE_URL, MessageBody: JSON.stringify(command) }),
    );
    await ack();
  });
  app.action('status', async () => {
    await new DatabaseMigrationServiceClient().send(new DescribeReplicationTasksCommand());
    await new CloudWatchClient().send(
      new GetMetricDataCommand({ MetricDataQueries: [], StartTime: new Date(), EndTime: new Date() }),
    );
  });
  return receiver.toHandler()(...args);
}
