import {
  DescribeEndpointsCommand,
  DescribeReplicationInstancesCommand,
} from '@aws-sdk/client-database-migration-service';
import { type Endpoint, engineFamily } from '../dms/endpoint.ts';
import type { Instance } from '../dms/instance.ts';
import { GB } from '../dms/units.ts';
import type { Clients } from './clients.ts';
import { describe } from './describe.ts';

/** Copies named fields only: the rest of an endpoint can hold user names and secrets. */
export async function describeEndpoints({ dms }: Clients, arns: string[]): Promise<Endpoint[]> {
  const endpoints = await describe('dms:DescribeEndpoints', 'endpoint-arn', arns, async (request) => {
    const page = await dms.send(new DescribeEndpointsCommand(request));
    return [page.Endpoints, page.Marker];
  });
  return endpoints.map((raw) => ({
    arn: raw.EndpointArn ?? '',
    name: raw.EndpointIdentifier ?? '',
    engine: engineFamily(raw.EngineName ?? 'unknown'),
    server: raw.ServerName,
    port: raw.Port,
    database: raw.DatabaseName,
  }));
}

export async function describeInstances({ dms }: Clients, arns: string[]): Promise<Instance[]> {
  const instances = await describe(
    'dms:DescribeReplicationInstances',
    'replication-instance-arn',
    arns,
    async (request) => {
      const page = await dms.send(new DescribeReplicationInstancesCommand(request));
      return [page.ReplicationInstances, page.Marker];
    },
  );
  return instances.map((raw) => ({
    arn: raw.ReplicationInstanceArn ?? '',
    name: raw.ReplicationInstanceIdentifier ?? '',
    class: raw.ReplicationInstanceClass ?? 'unknown',
    status: raw.ReplicationInstanceStatus ?? 'unknown',
    engineVersion: raw.EngineVersion,
    storageBytes: raw.AllocatedStorage && raw.AllocatedStorage * GB,
  }));
}
