import * as z from 'zod';
import { SECOND } from '../clocks.ts';
import type { Endpoint } from '../model/resources.ts';
import { merged } from '../model/settings.ts';
import { DmsFault, type Task } from '../model/task.ts';
import type { World } from '../model/world.ts';
import { type Operation, operation } from './operation.ts';

export interface ConnectionTest {
  status: 'testing' | 'successful' | 'failed';
  message?: string;
}

/** The latest test of each endpoint, at a given time. One that is not here has passed. */
export const connectionTests = new WeakMap<Endpoint, (now: number) => ConnectionTest | undefined>();

/** Why an endpoint, as it is set now, cannot connect. */
export const connectionFaults = new WeakMap<Endpoint, () => string | undefined>();

const TEST_TAKES = 20 * SECOND;

function beginTest(endpoint: Endpoint, began: number): void {
  const message = connectionFaults.get(endpoint)?.();
  connectionTests.set(endpoint, (now) =>
    now - began < TEST_TAKES ? { status: 'testing' } : { status: message ? 'failed' : 'successful', message },
  );
}

export function requireConnections({ is: { source, target, instance } }: Task, now: number): void {
  const untested = [source, target].find(
    (endpoint) => connectionTests.has(endpoint) && connectionTests.get(endpoint)?.(now)?.status !== 'successful',
  );
  if (!untested) return;
  throw new DmsFault(
    'InvalidResourceStateFault',
    `Test connection for replication instance ${instance.name} and endpoint ${untested.name} should be successful for starting the replication task`,
  );
}

function endpointOf({ endpoints }: World, arn: string): Endpoint {
  const endpoint = endpoints.find((each) => each.arn === arn);
  if (!endpoint) throw new DmsFault('ResourceNotFoundFault', 'Endpoint not found');
  return endpoint;
}

const modifying = z.looseObject({ EndpointArn: z.string(), ExactSettings: z.boolean().default(false) });

const request = z.object({
  Filters: z.array(z.object({ Name: z.literal('endpoint-arn'), Values: z.array(z.string()) })).default([]),
});

export const connections: Record<string, Operation> = {
  ModifyEndpoint: operation(modifying, (world, { EndpointArn, ExactSettings, ...change }) => {
    const now = world.sync();
    const endpoint = endpointOf(world, EndpointArn);
    if (world.tasks.some((task) => [task.is.source, task.is.target].includes(endpoint) && !task.isAtRest))
      throw new DmsFault('InvalidResourceStateFault', 'The endpoint is used by a task that is running');
    endpoint.described = merged(ExactSettings ? {} : (endpoint.described ?? {}), change);
    beginTest(endpoint, now);
    return {};
  }),
  TestConnection: operation(
    z.object({ EndpointArn: z.string(), ReplicationInstanceArn: z.string() }),
    (world, input) => {
      const now = world.sync();
      const endpoint = endpointOf(world, input.EndpointArn);
      if (connectionTests.get(endpoint)?.(now)?.status === 'testing')
        throw new DmsFault('InvalidResourceStateFault', 'Connection is already being tested');
      beginTest(endpoint, now);
      return {};
    },
  ),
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
