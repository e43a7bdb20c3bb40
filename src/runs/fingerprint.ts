import { phaseInWords } from '../dms/phase.ts';
import type { PartName, Snapshot } from '../dms/snapshot.ts';
import type { Task } from '../dms/task.ts';
import { digest } from '../records.ts';
import type { RunTask } from './run.ts';

export const fingerprintParts = ['settings', 'mappings', 'endpoints'] as const satisfies PartName[];

/** What an approval is for. A part that could not be seen is left out. */
export function fingerprint(snapshot: Snapshot): Record<string, string> {
  const { status, stopCode, stoppedAt } = snapshot.task;
  const parts = fingerprintParts.flatMap((name) =>
    snapshot[name].value ? [[name, digest(snapshot[name].value)]] : [],
  );
  return {
    status: digest(status === 'running' ? [status] : [status, stopCode, stoppedAt]),
    ...Object.fromEntries(parts),
  };
}

export const sighting = (task: Task, at: number): RunTask['seen'] => ({
  status: task.status,
  words: phaseInWords(task),
  changedAt: Math.max(task.startedAt ?? 0, task.stoppedAt ?? 0),
  at,
});
