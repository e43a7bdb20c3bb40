import { isRunning } from '../dms/task.ts';
import { outcomeOf, type Run, stepOf } from '../runs/run.ts';
import { ownStop } from '../signals/own-stop.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';

/** When a timed stop ends for one of its tasks. Its time counts from when the task was seen to have stopped. */
export function endOfStop(run: Run, arn: string): number | undefined {
  const action = stepOf(run, 'stay-stopped')?.action;
  if (action?.kind !== 'stay-stopped') return undefined;
  const stoppedAt = outcomeOf(run, 'stop', arn)?.endedAt;
  return action.span === undefined || stoppedAt === undefined ? action.until : stoppedAt + action.span;
}

/** When a timed stop that is under way will resume the task, if one will. */
export function resumesAt(snapshot: Snapshot): number | undefined {
  const stop = ownStop(snapshot);
  const isPending = stop && snapshot.history.value?.runs.some(({ id }) => id === stop.run);
  return isPending && !isRunning(snapshot.task) ? stop.until : undefined;
}
