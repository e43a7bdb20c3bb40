import { randomUUID } from 'node:crypto';
import {
  type AttributeValue,
  ConditionalCheckFailedException,
  DeleteItemCommand,
  DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  paginateQuery,
} from '@aws-sdk/client-dynamodb';
import { timeouts } from '../aws/timeouts.ts';
import type { Store, Stored } from '../ports.ts';

type Item = Record<string, AttributeValue>;

/** The kind is the partition, so that a list by prefix is one query. */
const keyOf = (key: string) => ({ pk: { S: key.slice(0, key.indexOf('/')) }, sk: { S: key } });

const stored = (item: Item): Stored => ({
  key: item.sk?.S ?? '',
  body: item.body?.S ?? '',
  revision: item.rev?.S ?? '',
});

async function conditionHeld(write: Promise<unknown>): Promise<boolean> {
  try {
    await write;
    return true;
  } catch (error) {
    if (error instanceof ConditionalCheckFailedException) return false;
    throw error;
  }
}

export function openDynamoDb(TableName: string): Store {
  const client = new DynamoDBClient(timeouts);
  return {
    async get(key) {
      const { Item } = await client.send(new GetItemCommand({ TableName, Key: keyOf(key), ConsistentRead: true }));
      return Item && stored(Item);
    },
    put(key, body, revision) {
      const next = { S: randomUUID() };
      // After a lost reply the SDK sends the write again. `rev = :next` lets it recognise its own first attempt.
      const command = new PutItemCommand({
        TableName,
        Item: { ...keyOf(key), body: { S: body }, rev: next },
        ConditionExpression: `rev = :next OR ${revision ? 'rev = :read' : 'attribute_not_exists(pk)'}`,
        ExpressionAttributeValues: { ':next': next, ...(revision && { ':read': { S: revision } }) },
      });
      return conditionHeld(client.send(command));
    },
    delete(key, revision) {
      const command = new DeleteItemCommand({
        TableName,
        Key: keyOf(key),
        ConditionExpression: 'rev = :read OR attribute_not_exists(pk)',
        ExpressionAttributeValues: { ':read': { S: revision } },
      });
      return conditionHeld(client.send(command));
    },
    async list(prefix) {
      const { pk, sk } = keyOf(prefix);
      const query = {
        TableName,
        ConsistentRead: true,
        KeyConditionExpression: 'pk = :pk AND begins_with(sk, :sk)',
        ExpressionAttributeValues: { ':pk': pk, ':sk': sk },
      };
      const found: Stored[] = [];
      for await (const { Items = [] } of paginateQuery({ client }, query)) found.push(...Items.map(stored));
      return found;
    },
  };
}
