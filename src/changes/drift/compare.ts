// What a task's set-up should be by now, and what it is. The tick and the guard before a start both ask.
import { memoize, once, uniq } from 'es-toolkit';
import type { Task } from '../../dms/task.ts';
import type { Migration } from '../../migration/migration.ts';
import type { Store } from '../../ports.ts';
import { STALE_FOR } from '../../runs/step-kind.ts';
import { runStore } from '../../runs/store.ts';
import type { Baseline, SetUp } from '../../tracking/set-ups.ts';
import { present } from '../../view/view.ts';
import { type OwnWrite, ownFields, ownWrites } from './own-changes.ts';
import { withFields } from './set-up.ts';

/** Gives the bot's writes to a task that its baseline may not hold yet. Each change is read once. */
export function ownWriteReader(store: Store, migrations: Migration[]) {
  const runs = runStore(store);
  const listed = once(async () =>
    (await Promise.all(uniq(migrations.map(({ channel }) => channel)).map(runs.listed))).flat(),
  );
  const read = memoize(runs.get);
  return async ({ arn, instanceArn }: Task, { wholeAt }: Baseline, now: number): Promise<OwnWrite[]> => {
    const recent = (await listed()).filter(({ closedAt = Infinity }) => closedAt >= wholeAt - STALE_FOR);
    return ownWrites(present(await Promise.all(recent.map(({ id }) => read(id)))), arn, instanceArn, now);
  };
}

export type OwnWriteReader = ReturnType<typeof ownWriteReader>;

/** `last` is what the tick before found. Undefined while it is too early to tell whose a difference is. */
export function compareSetUp(seen: SetUp, before: Baseline | undefined, writes: OwnWrite[], now: number) {
  // What cannot be seen now is taken to be as it last was, and what is seen for the first time, as it should be.
  const meant = { ...seen, ...before?.expected };
  const last = { ...seen, ...(before?.found ?? before?.expected) };
  const found = { ...last, ...seen };
  const own = ownFields(meant, last, found, writes, now);
  return own && { expected: withFields(meant, own, found), last, found };
}
