import {
  ModifyReplicationConfigCommand,
  ModifyReplicationTaskCommand,
  StartReplicationCommand,
  StartReplicationTaskCommand,
  StopReplicationCommand,
  StopReplicationTaskCommand,
} from '@aws-sdk/client-database-migration-service';
import { nest } from '../dms/settings/values.ts';
import type { DmsWriter, Write } from '../ports.ts';
import type { Clients, ClientsFor } from './clients.ts';
import { call } from './errors.ts';

type Send = (dms: Clients['dmsOnce'], arn: string, write: Write) => Promise<unknown>;

const provisioned: Send = (dms, ReplicationTaskArn, write) => {
  switch (write.call) {
    case 'start':
      return call('dms:StartReplicationTask', () =>
        dms.send(new StartReplicationTaskCommand({ ReplicationTaskArn, StartReplicationTaskType: write.type })),
      );
    case 'stop':
      return call('dms:StopReplicationTask', () => dms.send(new StopReplicationTaskCommand({ ReplicationTaskArn })));
    case 'modify':
      return call('dms:ModifyReplicationTask', () =>
        dms.send(
          new ModifyReplicationTaskCommand({
            ReplicationTaskArn,
            ReplicationTaskSettings: JSON.stringify(nest(write.settings)),
          }),
        ),
      );
  }
};

const serverless: Send = (dms, ReplicationConfigArn, write) => {
  switch (write.call) {
    case 'start':
      return call('dms:StartReplication', () =>
        dms.send(new StartReplicationCommand({ ReplicationConfigArn, StartReplicationType: write.type })),
      );
    case 'stop':
      return call('dms:StopReplication', () => dms.send(new StopReplicationCommand({ ReplicationConfigArn })));
    case 'modify':
      return call('dms:ModifyReplicationConfig', () =>
        dms.send(
          new ModifyReplicationConfigCommand({
            ReplicationConfigArn,
            ReplicationSettings: JSON.stringify(nest(write.settings)),
          }),
        ),
      );
  }
};

export const dmsWriter =
  (clientsFor: ClientsFor): DmsWriter =>
  async (task, write) => {
    await (task.serverless ? serverless : provisioned)(clientsFor(task.account).dmsOnce, task.arn, write);
  };
