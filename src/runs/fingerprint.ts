import { phaseInWords } from '../dms/phase.ts';
import type { PartName, Snapshot } from '../dms/snapshot.ts';
import { isRunning, type Task } from '../dms/task.ts';
import { digest } from '../records.ts';
import { selectionOf } from './mappings-change.ts';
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

/** Mappings cannot change under a running task, so these are the ones that its table statistics are for. */
export const runsWith = ({ task, mappings }: Snapshot): RunTask['ranWith'] =>
  isRunning(task) && task.startedAt !== undefined && mappings.value
    ? { startedAt: task.startedAt, selections: [selectionOf(mappings.value)] }
    : undefined;
