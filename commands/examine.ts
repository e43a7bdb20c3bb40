import type { PartName, Snapshot } from '../src/dms/snapshot.ts';
import { isRunning, type Task } from '../src/dms/task.ts';
import { DAY, HOUR, SECOND } from '../src/dms/units.ts';
import type { Context } from './command.ts';

/** One slow call should not hold back the rest of an answer for longer than this. */
const PATIENCE = 10 * SECOND;

/** A snapshot that reaches back to the hour before the task stopped, or to the load in which a table failed. */
export async function examine(
  context: Pick<Context, 'dms' | 'clock'>,
  task: Task,
  parts: readonly PartName[],
): Promise<Snapshot> {
  const now = context.clock.now();
  const trouble = task.load?.errored ? task.loadStartedAt : isRunning(task) ? now : task.stoppedAt;
  const window = Math.min(3 * DAY, now - (trouble ?? now) + HOUR);
  const [snapshot] = await context.dms.collect([task], parts, { window, patience: PATIENCE });
  if (!snapshot) throw new Error(`No snapshot was collected for ${task.name}`);
  return snapshot;
}
