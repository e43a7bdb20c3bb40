import type { Metric } from '@aws-sdk/client-cloudwatch';
import {
  type DBCluster,
  type DBInstance,
  DescribeDBClustersCommand,
  DescribeDBInstancesCommand,
} from '@aws-sdk/client-rds';
import { awsHost, type Database, type Databases, sides } from '../dms/database.ts';
import type { Endpoint, Endpoints } from '../dms/endpoint.ts';
import { type MetricName, metrics } from '../dms/metrics.ts';
import { once } from '../dms/once.ts';
import { arnParts } from '../dms/task.ts';
import { GB } from '../dms/units.ts';
import { messageOf } from '../ports.ts';
import type { Clients } from './clients.ts';
import { allPages } from './describe.ts';
import { readSets } from './metrics.ts';

interface Fleet {
  instances: DBInstance[];
  clusters: DBCluster[];
}

/** Listed whole and matched by address: a name alone could be that of another account's database. */
async function describeFleet({ rds }: Clients): Promise<Fleet> {
  const [instances, clusters] = await Promise.all([
    allPages('rds:DescribeDBInstances', async ({ Marker }) => {
      const page = await rds.send(new DescribeDBInstancesCommand({ Marker }));
      return [page.DBInstances, page.Marker];
    }),
    allPages('rds:DescribeDBClusters', async ({ Marker }) => {
      const page = await rds.send(new DescribeDBClustersCommand({ Marker }));
      return [page.DBClusters, page.Marker];
    }),
  ]);
  return { instances, clusters };
}

// Names only: the values include a new master password.
const pendingOf = (owner: DBInstance | DBCluster | undefined) =>
  Object.entries(owner?.PendingModifiedValues ?? {}).flatMap(([name, value]) => (value === undefined ? [] : [name]));

/** The database at an address, and the instance that its metrics are filed under. */
function locate({ instances, clusters }: Fleet, host: string): { database: Database; member?: string } | undefined {
  const direct = instances.find(({ Endpoint }) => Endpoint?.Address === host);
  const cluster = clusters.find((each) =>
    direct
      ? each.DBClusterIdentifier === direct.DBClusterIdentifier
      : [each.Endpoint, each.ReaderEndpoint, ...(each.CustomEndpoints ?? [])].includes(host),
  );
  const owner = cluster ?? direct;
  if (!owner) return undefined;
  const members = cluster?.DBClusterMembers ?? [];
  const member = direct
    ? members.find((each) => each.DBInstanceIdentifier === direct.DBInstanceIdentifier)
    : (members.find((each) => each.IsClusterWriter !== (host === cluster?.ReaderEndpoint)) ?? members[0]);
  const instance = direct ?? instances.find((each) => each.DBInstanceIdentifier === member?.DBInstanceIdentifier);
  const database: Database = {
    id: cluster?.DBClusterIdentifier ?? direct?.DBInstanceIdentifier ?? host,
    engine: owner.Engine ?? 'unknown',
    engineVersion: owner.EngineVersion,
    class: instance?.DBInstanceClass,
    status: cluster?.Status ?? direct?.DBInstanceStatus ?? 'unknown',
    cluster: Boolean(cluster),
    multiAz: owner.MultiAZ ?? false,
    backupDays: owner.BackupRetentionPeriod ?? 0,
    pending: [...new Set([...pendingOf(cluster), ...pendingOf(instance)])],
    replica:
      member?.IsClusterWriter === false ||
      Boolean(instance?.ReadReplicaSourceDBInstanceIdentifier ?? cluster?.ReplicationSourceIdentifier),
    storageBytes: cluster ? undefined : direct?.AllocatedStorage && direct.AllocatedStorage * GB,
    maintenanceWindow: owner.PreferredMaintenanceWindow,
    metrics: {},
  };
  return { database, member: instance?.DBInstanceIdentifier };
}

/**
 * Gives a reader that many tasks can share: each database is looked up, and its metrics paid for, once.
 * An `eager` one lists RDS before the endpoints have said whether they are on it, which saves a round trip.
 */
export function databaseReader(
  clients: Clients,
  names: MetricName[],
  from: number,
  to: number,
  eager: boolean,
): (endpoints: Promise<Endpoints>) => Promise<Databases> {
  const fleet = once(() => describeFleet(clients));
  const byHost = new Map<string, Promise<{ database?: Database; unknown?: string }>>();

  async function read(host: string) {
    const { database, member } = locate(await fleet(), host) ?? {};
    if (!database) return { unknown: 'RDS does not list it in this account.' };
    const Namespace = database.engine === 'docdb' ? 'AWS/DocDB' : 'AWS/RDS';
    const wanted = names
      .filter((name) => member && metrics[name].of === 'database')
      .map((name): [MetricName, Metric] => [
        name,
        { Namespace, MetricName: metrics[name].name, Dimensions: [{ Name: 'DBInstanceIdentifier', Value: member }] },
      ]);
    try {
      const found = await readSets(clients, [[host, wanted]], from, to);
      return { database: { ...database, metrics: found.get(host) ?? {} } };
    } catch (error) {
      return { database, unknown: messageOf(error) };
    }
  }

  function behind({ arn, server = '' }: Endpoint) {
    const { kind, region } = awsHost(server) ?? {};
    if (kind !== 'instance' && kind !== 'cluster') return undefined;
    if (region !== arnParts(arn).region) return { database: undefined, unknown: `it is in another region, ${region}.` };
    const host = server.toLowerCase().replace(/\.$/, '');
    if (!byHost.has(host)) byHost.set(host, read(host));
    return byHost.get(host);
  }

  return async (described) => {
    if (eager) fleet().catch(() => {});
    const endpoints = await described;
    const found = await Promise.all(sides.map((side) => behind(endpoints[side])));
    return {
      source: found[0]?.database,
      target: found[1]?.database,
      unknown: sides.flatMap((side, index) => {
        const reason = found[index]?.unknown;
        return reason ? [`The ${side} database: ${reason}`] : [];
      }),
    };
  };
}
