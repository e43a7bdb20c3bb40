import { once } from 'node:events';
import { Server } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import { CreateTableCommand, DynamoDBClient, waitUntilTableExists } from '@aws-sdk/client-dynamodb';
import { onTestFinished } from 'vitest';
import { openDynamoDb } from '../src/store/dynamodb.ts';

const dynalite: (options: object) => Server = createRequire(import.meta.url)('dynalite');

/** An in-process DynamoDB with the bot's table. Call it after the sandbox has set the environment. */
export async function startDynalite(onEnd: (close: () => void) => void): Promise<Server> {
  const server = dynalite({ createTableMs: 0 });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onEnd(() => {
    // dynalite's own `close` shuts its database, and a query that is still under way then throws.
    Server.prototype.close.call(server);
    server.closeAllConnections();
  });
  process.env.AWS_ENDPOINT_URL_DYNAMODB = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  process.env.DMSBOT_TABLE = 'dmsbot';
  const client = new DynamoDBClient();
  await client.send(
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
  await waitUntilTableExists({ client, minDelay: 0.005, maxDelay: 0.1, maxWaitTime: 10 }, { TableName: 'dmsbot' });
  return server;
}

export async function startDynamoDb(onEnd: (close: () => void) => void = onTestFinished) {
  await startDynalite(onEnd);
  return openDynamoDb('dmsbot');
}
