import { LOG_COMPONENTS } from '../../dms/settings/values.ts';
import type { Snapshot } from '../../dms/snapshot.ts';
import { isAtRest } from '../../dms/task.ts';
import { duration, some } from '../../dms/units.ts';
import type { Evidence } from '../../gates/gate.ts';
import { list, present, text, thread, type View, view } from '../../view/view.ts';
import type { Run } from '../run.ts';
import { duty } from './instructions.ts';
import { downtime, isDone, stepAt } from './progress.ts';
import type { Instruction } from './record.ts';
import { said, sqlParts, timeline } from './views.ts';

const logsDebug = ({ settings }: Snapshot) =>
  Object.entries(settings.value ?? {}).some(
    ([path, value]) => path.startsWith(LOG_COMPONENTS) && /DEBUG$/.test(String(value)),
  );

/** The bot deletes nothing, so all of it is owed by people. */
export function cleanUpOwed({ forward, reverse, validators }: Evidence): Instruction[] {
  const named = (snapshots: Snapshot[], say: (names: string) => string) =>
    snapshots.length > 0 && { say: say(some(snapshots.map(({ task }) => task.name))) };
  const running = (snapshots: Snapshot[]) => snapshots.filter(({ task }) => !isAtRest(task));
  const all = [...forward, ...reverse, ...validators];
  return present([
    named(running(forward), (names) => `STOP ${names} NOW: a sealed task is running.`),
    ...duty('source', forward, 'release'),
    named(all.filter(logsDebug), (names) => `Turn debug logging off on ${names}: it fills the instance's disk.`),
    named(running(validators), (names) => `Stop ${names}, which only validates.`),
    named(running(reverse), (names) => `Stop ${names} once the way back is no longer needed.`),
    ...(reverse.length > 0 ? duty('target', forward, 'release') : []).map((each) => ({
      ...each,
      say: `After that: ${each.say}`,
    })),
    named(
      all.filter(({ settings }) => !settings.value),
      (names) => `Look for debug logging on ${names}, whose settings could not be seen.`,
    ),
    named(forward, (names) => `Delete ${names}, then any instance left idle. Until then they stay sealed.`),
  ]);
}

export function closingView(run: Run, evidence: Evidence): View {
  const { since = 0, until = 0 } = downtime(run) ?? {};
  const isCutOver = isDone(stepAt(run, 'switch'));
  const owed = isCutOver ? cleanUpOwed(evidence) : [];
  return view(
    isCutOver ? 'good' : 'warning',
    `${run.title} is closed${isCutOver ? `, after ${duration(until - since)} of downtime` : '. Traffic was never attested as switched'}`,
    text({ strong: 'Timeline' }),
    timeline(run),
    text(isCutOver ? { strong: 'Still owed' } : 'A seal stays on until `cutover rollback` lifts it.'),
    list(...owed.map((each) => ({ title: said(each) }))),
    owed.some(({ sql }) => sql) &&
      thread(view('info', 'SQL for the clean-up', ...sqlParts(owed.filter(({ sql }) => sql)))),
  );
}
