import type { PartName, Snapshot } from '../src/dms/snapshot.ts';
import { isRunning, type Task } from '../src/dms/task.ts';
import { DAY, HOUR, SECOND } from '../src/dms/units.ts';
import { type Context, snapshotOf } from './command.ts';

/** One slow call should not hold back the rest of an answer for longer than this. */
const PATIENCE = 10 * SECOND;

/** A snapshot that reaches back to the hour before the task stopped, or to the load in which a table failed. */
export function examine(context: Context, task: Task, parts: readonly PartName[]): Promise<Snapshot> {
  const now = context.clock.now();
  const trouble = task.load?.errored ? task.loadStartedAt : isRunning(task) ? now : task.stoppedAt;
  const window = Math.min(3 * DAY, now - (trouble ?? now) + HOUR);
  return snapshotOf(context, task, parts, { window, patience: PATIENCE });
}
