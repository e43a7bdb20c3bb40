// What one pass of a follower reads, and for which of the Run's tasks.
import { latencyMetrics, type MetricName } from '../dms/metrics.ts';
import type { PartName } from '../dms/snapshot.ts';
import { accountKey, type Task } from '../dms/task.ts';
import { MINUTE } from '../dms/units.ts';
import { fingerprintParts } from './fingerprint.ts';
import { followUpNeeds } from './follow-ups.ts';
import type { Seen } from './moves.ts';
import { hasAborted, hasEnded, type Position, positions, type Run, WHOLE } from './run.ts';
import type { Surroundings } from './step-kind.ts';
import { kindOf } from './steps/index.ts';

/** Each costs a few calls, and DMS's allowance is a burst of 100. More would keep stopped tasks waiting on throttling. */
export const MOST_AT_ONCE = 40;

/** Tasks that are furthest on keep their turn. Those that rest are looked at each minute, not at each poll. */
function inTurn(run: Run, now: number): Position[] {
  const all = positions(run).map((position) => ({ position, ...position.step.outcomes[position.owner] }));
  const active = all
    .filter(({ restedAt }) => restedAt === undefined)
    .sort((a, b) => Number(Boolean(b.sent)) - Number(Boolean(a.sent)) || b.position.index - a.position.index);
  const due = all.filter(
    ({ restedAt }) => restedAt !== undefined && (active.length === 0 || run.cancelled || now - restedAt >= MINUTE),
  );
  return [...active.slice(0, MOST_AT_ONCE), ...due].map(({ position }) => position);
}

/** Table statistics cost a call for each task, so each is read only for what its own step needs. */
function needs(run: Run, position: Position | undefined, task: Task): { parts: PartName[]; metrics: MetricName[] } {
  if (hasEnded(run)) return followUpNeeds;
  if (run.state === 'approved') return { parts: [...fingerprintParts, 'history'], metrics: [] };
  if (!position) return { parts: [], metrics: [] };
  const kind = kindOf(position.step.action);
  return {
    parts: kind.parts(position.step.outcomes[position.owner], task, run),
    metrics: [...latencyMetrics, ...(kind.metrics ?? [])],
  };
}

export async function look(surroundings: Surroundings, run: Run): Promise<Seen> {
  const { dms, clock } = surroundings;
  const isStepping = run.state === 'acting' || run.state === 'waiting';
  const turns = new Map((isStepping ? inTurn(run, clock.now()) : []).map((position) => [position.owner, position]));
  const owners = new Set(turns.keys());
  const whole = turns.get(WHOLE);
  const kind = whole && kindOf(whole.step.action);
  if (whole && kind?.whole && kind.inspect) {
    // A step that has been called off must not store its record.
    if (hasAborted(run, WHOLE)) return { owners, snapshots: [] };
    const { action, outcomes } = whole.step;
    return {
      owners,
      snapshots: [],
      found: await kind.inspect(surroundings, { action, run, outcome: outcomes[WHOLE] }),
    };
  }

  const subjects = isStepping && !run.together && !whole ? run.tasks.filter(({ arn }) => turns.has(arn)) : run.tasks;
  const accounts = new Map(subjects.map(({ account }) => [accountKey(account), account]));
  const arnsIn = (key: string) => subjects.filter(({ account }) => accountKey(account) === key).map(({ arn }) => arn);
  const lists = await Promise.all([...accounts].map(([key, account]) => dms.listTasks(account, arnsIn(key))));
  const alike = new Map<string, { wanted: ReturnType<typeof needs>; tasks: Task[] }>();
  for (const task of lists.flatMap((list) => list.tasks)) {
    const wanted = needs(run, whole ?? turns.get(task.arn), task);
    const key = JSON.stringify(wanted);
    alike.set(key, { wanted, tasks: [...(alike.get(key)?.tasks ?? []), task] });
  }
  const collected = [...alike.values()].map(({ tasks, wanted: { parts, metrics } }) =>
    dms.collect(tasks, parts, { metrics }),
  );
  return { owners, snapshots: (await Promise.all(collected)).flat() };
}
