import { type PlannedStop, plannedStop } from '../dms/phase.ts';
import { inForce } from '../dms/settings/values.ts';
import { timeLeftInWords } from '../dms/signals.ts';
import type { Snapshot } from '../dms/snapshot.ts';
import { fullName, inState } from '../dms/tables.ts';
import { plural, some } from '../dms/units.ts';
import { present } from '../view/view.ts';
import { plannedStopKey } from './hazards.ts';
import type { Question } from './run.ts';
import type { Look } from './step-kind.ts';

export function workAtStop(stop: PlannedStop, { settings }: Snapshot): string {
  if (stop === 1) return 'Build primary keys and secondary indexes on the target now. No foreign keys or triggers yet.';
  return settings.value && !inForce(settings.value, 'BatchApplyEnabled')
    ? 'Add foreign keys, procedures and views on the target now. Triggers wait for cutover.'
    : 'Add procedures and views on the target now. Triggers wait for cutover, and so do foreign keys under batch apply.';
}

/** Undefined unless the task is at a planned stop. */
export function stopQuestion({ snapshot, run }: Look): Question | undefined {
  const { task, tables } = snapshot;
  const stop = plannedStop(task);
  if (!stop) return undefined;
  const errored = inState(tables.value ?? [], 'errored').map(fullName);
  const failed = Math.max(errored.length, task.load?.errored ?? 0);
  return {
    key: plannedStopKey(task) ?? '',
    title: `${task.name} is at planned stop ${stop} of 2`,
    lines: present([
      workAtStop(stop, snapshot),
      failed > 0 && `${plural(failed, 'table')} did not load, and a resume will not retry them: ${some(errored)}`,
      `Time left to resume: ${timeLeftInWords(snapshot, run.logRetention)}.`,
    ]),
    button:
      failed > 0 ? 'resume without them' : (['indexes built, resume', 'objects added, resume'][stop - 1] ?? 'resume'),
    risky: false,
  };
}
