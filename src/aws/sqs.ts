import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import type { Queue } from '../ports.ts';
import { timeouts } from './timeouts.ts';

export function sqsQueue(QueueUrl: string): Queue {
  const client = new SQSClient(timeouts);
  return {
    async send(job) {
      await client.send(new SendMessageCommand({ QueueUrl, MessageBody: JSON.stringify(job) }));
    },
  };
}
