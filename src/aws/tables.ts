import {
  DescribeReplicationTableStatisticsCommand,
  DescribeTableStatisticsCommand,
  type TableStatistics,
} from '@aws-sdk/client-database-migration-service';
import type { Table, TableState } from '../dms/tables.ts';
import type { Task } from '../dms/task.ts';
import type { Clients } from './clients.ts';
import { allPages } from './describe.ts';

const MaxRecords = 500;

const states: Record<string, TableState> = {
  'before load': 'queued',
  'full load': 'loading',
  'table is being reloaded': 'loading',
  'table completed': 'loaded',
  'table error': 'errored',
  'table cancelled': 'cancelled',
  'table does not exist': 'missing',
};

function toTable(raw: TableStatistics): Table {
  // Engine versions differ in letter case: "No primary Key".
  const validation = raw.ValidationState?.toLowerCase() ?? 'not enabled';
  return {
    schema: raw.SchemaName ?? '',
    name: raw.TableName ?? '',
    state: states[raw.TableState?.toLowerCase() ?? ''] ?? 'unknown',
    rows: raw.FullLoadRows ?? 0,
    changes: (raw.Inserts ?? 0) + (raw.Updates ?? 0) + (raw.Deletes ?? 0) + (raw.Ddls ?? 0),
    ddls: raw.Ddls ?? 0,
    rewrites: (raw.Updates ?? 0) + (raw.Deletes ?? 0),
    loadStartedAt: raw.FullLoadStartTime?.getTime() || undefined,
    loadFinishedAt: raw.FullLoadEndTime?.getTime() || undefined,
    validation:
      validation === 'not enabled'
        ? undefined
        : {
            state: validation,
            pending: raw.ValidationPendingRecords ?? 0,
            failed: raw.ValidationFailedRecords ?? 0,
            suspended: raw.ValidationSuspendedRecords ?? 0,
          },
  };
}

export async function describeTables({ dms, inTurn }: Clients, { arn, serverless }: Task): Promise<Table[]> {
  const tables = await inTurn(() =>
    serverless
      ? allPages('dms:DescribeReplicationTableStatistics', async ({ Marker }) => {
          const page = await dms.send(
            new DescribeReplicationTableStatisticsCommand({ ReplicationConfigArn: arn, Marker, MaxRecords }),
          );
          return [page.ReplicationTableStatistics, page.Marker];
        })
      : allPages('dms:DescribeTableStatistics', async ({ Marker }) => {
          const page = await dms.send(
            new DescribeTableStatisticsCommand({ ReplicationTaskArn: arn, Marker, MaxRecords }),
          );
          return [page.TableStatistics, page.Marker];
        }),
  );
  return tables.map(toTable);
}
