import type { Database, Endpoint } from '../model/resources.ts';
import type { World } from '../model/world.ts';
import type { Operation } from './operation.ts';

/** RDS speaks XML. A list is written as its element's name with an array. */
export function toXml(value: unknown): string {
  if (typeof value !== 'object' || value === null) return String(value);
  return Object.entries(value)
    .flatMap(([name, inner]) => [inner ?? []].flat().map((each: unknown) => `<${name}>${toXml(each)}</${name}>`))
    .join('');
}

const hosted = ({ endpoints }: World) =>
  endpoints.flatMap((endpoint) => (endpoint.database ? [{ ...endpoint, database: endpoint.database }] : []));

type Hosted = Endpoint & { database: Database };

const shared = ({ engine, database }: Hosted) => ({
  Engine: engine === 'aurora' ? 'aurora-mysql' : engine,
  MultiAZ: database.multiAz,
  BackupRetentionPeriod: database.backupDays,
  PreferredMaintenanceWindow: 'sun:05:00-sun:06:00',
  PendingModifiedValues: database.pending,
});

function instance(endpoint: Hosted) {
  const { name, server, database } = endpoint;
  const own = database.cluster
    ? { DBInstanceIdentifier: `${name}-1`, DBClusterIdentifier: name }
    : {
        DBInstanceIdentifier: name,
        Endpoint: { Address: server },
        AllocatedStorage: database.storageGb,
        ...shared(endpoint),
      };
  return {
    ...own,
    DBInstanceClass: 'db.r6g.2xlarge',
    DBInstanceStatus: 'available',
    ReadReplicaSourceDBInstanceIdentifier: database.replicaLag === undefined ? undefined : `${name}-primary`,
  };
}

const cluster = (endpoint: Hosted) => ({
  DBClusterIdentifier: endpoint.name,
  Endpoint: endpoint.server,
  ReaderEndpoint: endpoint.server.replace('.cluster-', '.cluster-ro-'),
  Status: 'available',
  DBClusterMembers: { DBClusterMember: [{ DBInstanceIdentifier: `${endpoint.name}-1`, IsClusterWriter: true }] },
  ...shared(endpoint),
});

export const rds: Record<string, Operation> = {
  DescribeDBInstances: (world) => ({ DBInstances: { DBInstance: hosted(world).map(instance) } }),
  DescribeDBClusters: (world) => ({
    DBClusters: {
      DBCluster: hosted(world)
        .filter(({ database }) => database.cluster)
        .map(cluster),
    },
  }),
};
