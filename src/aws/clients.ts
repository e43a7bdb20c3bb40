import { CloudWatchClient } from '@aws-sdk/client-cloudwatch';
import { CloudWatchLogsClient } from '@aws-sdk/client-cloudwatch-logs';
import { DatabaseMigrationServiceClient } from '@aws-sdk/client-database-migration-service';
import { fromTemporaryCredentials } from '@aws-sdk/credential-providers';
import pLimit, { type LimitFunction } from 'p-limit';
import { type Account, accountKey } from '../dms/task.ts';
import { timeouts } from './timeouts.ts';

export interface Clients {
  dms: DatabaseMigrationServiceClient;
  /** DMS has no idempotency tokens, so the SDK must never repeat a write. */
  dmsOnce: DatabaseMigrationServiceClient;
  cloudWatch: CloudWatchClient;
  logs: CloudWatchLogsClient;
  /** For calls made once for each task. The account's API allowance is shared with the console. */
  inTurn: LimitFunction;
}

export type ClientsFor = (account: Account) => Clients;

function connect({ region, role }: Account): Clients {
  const credentials = role
    ? fromTemporaryCredentials({
        params: { RoleArn: role, RoleSessionName: 'dmsbot' },
        clientConfig: { region, ...timeouts },
      })
    : undefined;
  const config = { region, credentials, ...timeouts };
  return {
    dms: new DatabaseMigrationServiceClient(config),
    dmsOnce: new DatabaseMigrationServiceClient({ ...config, maxAttempts: 1 }),
    cloudWatch: new CloudWatchClient(config),
    logs: new CloudWatchLogsClient(config),
    inTurn: pLimit(10),
  };
}

export function clientPool(): ClientsFor {
  const pool = new Map<string, Clients>();
  return (account) => {
    const clients = pool.get(accountKey(account)) ?? connect(account);
    pool.set(accountKey(account), clients);
    return clients;
  };
}
