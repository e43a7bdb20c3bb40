import { z } from 'zod';
import type { Endpoint } from '../model/resources.ts';
import { DmsFault } from '../model/task.ts';
import { type Operation, operation } from './operation.ts';

export interface ConnectionTest {
  status: 'testing' | 'successful' | 'failed';
  message?: string;
}

/** The latest test of each endpoint, at a given time. One that is not here has passed. */
export const connectionTests = new WeakMap<Endpoint, (now: number) => ConnectionTest | undefined>();

const request = z.object({
  Filters: z.array(z.object({ Name: z.literal('endpoint-arn'), Values: z.array(z.string()) })).default([]),
});

export const connections: Record<string, Operation> = {
  DescribeConnections: operation(request, (world, { Filters: [filter] }) => {
    const now = world.sync();
    const all = world.tasks.flatMap(({ is: { instance, source, target, serverless } }) =>
      (serverless ? [] : [source, target]).flatMap((endpoint) => {
        const test = (connectionTests.get(endpoint) ?? ((): ConnectionTest => ({ status: 'successful' })))(now);
        return test
          ? [
              {
                EndpointArn: endpoint.arn,
                ReplicationInstanceArn: instance.arn,
                Status: test.status,
                LastFailureMessage: test.message,
              },
            ]
          : [];
      }),
    );
    const distinct = new Map(all.map((each) => [each.EndpointArn + each.ReplicationInstanceArn, each]));
    const Connections = [...distinct.values()].filter(
      ({ EndpointArn }) => filter?.Values.includes(EndpointArn) ?? true,
    );
    if (filter && Connections.length === 0)
      throw new DmsFault('ResourceNotFoundFault', 'No Connections found matching provided filters');
    return { Connections };
  }),
};
