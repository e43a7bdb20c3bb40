import { once } from 'node:events';
import { CreateTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import dynalite from 'dynalite';
import { onTestFinished, vi } from 'vitest';
import { openDynamoDb } from '../../src/store/dynamodb.ts';

/** An in-process DynamoDB with the bot's table. Call it after the sandbox has set the environment. */
export async function startDynamoDb() {
  const server = dynalite({ createTableMs: 0 });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  process.env.AWS_ENDPOINT_URL_DYNAMODB = `http://127.0.0.1:${server.address().port}`;
  process.env.DMSBOT_TABLE = 'dmsbot';
  await new DynamoDBClient().send(
    new CreateTableCommand({
      TableName: 'dmsbot',
      BillingMode: 'PAY_PER_REQUEST',
      AttributeDefinitions: ['pk', 'sk'].map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
      KeySchema: [
        { AttributeName: 'pk', KeyType: 'HASH' },
        { AttributeName: 'sk', KeyType: 'RANGE' },
      ],
    }),
  );
  const store = openDynamoDb('dmsbot');
  await vi.waitFor(() => store.list('ready/'), { interval: 5, timeout: 10_000 });
  return store;
}
