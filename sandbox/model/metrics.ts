import { SECOND } from '../clocks.ts';
import { backlog, type Usage } from './flow.ts';
import { GB, type Instance, idOf } from './resources.ts';
import type { Task } from './task.ts';

export interface Sample {
  dimensions: Record<string, string>;
  values: Record<string, number>;
}

const CHANGES_IN_MEMORY = 100_000;

export function taskSample(task: Task, now: number, { memory }: Usage): Sample {
  const { arn, instance, serverless, type } = task.is;
  const cdc = type !== 'full-load' && {
    CDCLatencySource: Math.round((now - task.readUpTo) / SECOND),
    CDCLatencyTarget: Math.round((now - task.appliedUpTo) / SECOND),
    CDCIncomingChanges: Math.round(backlog(task)),
    CDCThroughputRowsSource: task.flow.read,
    CDCThroughputRowsTarget: task.flow.applied,
  };
  const values = { ...cdc, FullLoadThroughputRowsTarget: task.flow.loaded };
  return serverless
    ? {
        dimensions: { ReplicationConfigId: `${arn.split(':')[4]}:${idOf(arn)}` },
        values: { ...values, CapacityUtilization: memory * 100 },
      }
    : {
        dimensions: { ReplicationInstanceIdentifier: instance.name, ReplicationTaskIdentifier: idOf(arn) },
        values: { ...values, CDCChangesDiskTarget: Math.max(0, Math.round(backlog(task)) - CHANGES_IN_MEMORY) },
      };
}

export const instanceSample = (instance: Instance, { cpu, memory, disk }: Usage): Sample => ({
  dimensions: { ReplicationInstanceIdentifier: instance.name },
  values: {
    CPUUtilization: Math.min(100, 3 + cpu * 100),
    FreeableMemory: Math.max(0.01, 1 - memory) * instance.memoryGb * GB,
    SwapUsage: Math.max(0, memory - 1) * instance.memoryGb * GB,
    FreeStorageSpace: Math.max(0, 1 - disk) * instance.storageGb * GB,
  },
});
