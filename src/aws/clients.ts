import { CloudWatchClient } from '@aws-sdk/client-cloudwatch';
import { CloudWatchLogsClient } from '@aws-sdk/client-cloudwatch-logs';
import { DatabaseMigrationServiceClient } from '@aws-sdk/client-database-migration-service';
import { RDSClient } from '@aws-sdk/client-rds';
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
  rds: RDSClient;
  /** For calls made once for each task. The account's API allowance is shared with the console. */
  inTurn: LimitFunction;
}

/** With `user`, CloudTrail shows that Slack user: in the user agent, and in the session name of an assumed role. */
export type ClientsFor = (account: Account, user?: string) => Clients;

function connect({ region, role }: Account, user: string | undefined): Clients {
  const name = user ? `dmsbot-${user}` : 'dmsbot';
  const credentials = role
    ? fromTemporaryCredentials({
        params: { RoleArn: role, RoleSessionName: name },
        clientConfig: { region, ...timeouts },
      })
    : undefined;
  const own = { region, userAgentAppId: name, ...timeouts };
  const dms = new DatabaseMigrationServiceClient({ ...own, credentials });
  // Each client keeps its own credentials, and would assume the role again.
  const config = { ...own, credentials: dms.config.credentials };
  return {
    dms,
    dmsOnce: new DatabaseMigrationServiceClient({ ...config, maxAttempts: 1 }),
    cloudWatch: new CloudWatchClient(config),
    logs: new CloudWatchLogsClient(config),
    rds: new RDSClient(config),
    inTurn: pLimit(10),
  };
}

export function clientPool(): ClientsFor {
  const pool = new Map<string, Clients>();
  return (account, user) => {
    const key = `${accountKey(account)} ${user}`;
    const clients = pool.get(key) ?? connect(account, user);
    pool.set(key, clients);
    return clients;
  };
}
