import * as z from 'zod';
import { reading, sum } from '../dms/signals.ts';
import type { Snapshot } from '../dms/snapshot.ts';
import { fullName, inState } from '../dms/tables.ts';
import type { LoadProgress } from '../dms/task.ts';
import { count, duration, MINUTE, SECOND } from '../dms/units.ts';
import { present } from '../view/view.ts';

const samples = z.array(z.object({ at: z.number(), percent: z.number() })).catch([]);
type Sample = z.infer<typeof samples>[number];

/** The present pace is taken over this many rises of DMS's percentage. */
const RECENT_RISES = 5;

/** Each pace is the time that one percent takes. DMS gives whole percents, so each is taken at both ends of its rounding. */
function timeToGo(percent: number, paces: ((done: number) => number)[]): string | undefined {
  if (percent >= 100) return undefined;
  const estimates = paces.flatMap((pace) =>
    [percent, Math.min(99.9, percent + 1)].map((done) => pace(done) * (100 - done)),
  );
  if (estimates.length === 0 || percent === 0) return undefined;
  const low = Math.floor(Math.min(...estimates) / MINUTE);
  const high = Math.max(low + 1, Math.ceil(Math.max(...estimates) / MINUTE));
  return low > 0
    ? `${duration(low * MINUTE)} to ${duration(high * MINUTE)} to go`
    : `under ${duration(high * MINUTE)} to go`;
}

/** A running load in a line or two, and the samples to pass in next time. */
export function loadProgress(snapshot: Snapshot, load: LoadProgress, memo: unknown): { note: string; memo: Sample[] } {
  const { task, tables, at } = snapshot;
  const { loaded, loading, queued, errored, percent } = load;
  const now = { at, percent };
  const kept = samples.parse(memo).filter((sample) => sample.percent <= percent);
  const start = task.loadStartedAt ? [{ at: task.loadStartedAt, percent: 0 }] : [];
  const rate = reading(snapshot, 'loadRate');
  const [straggler] = inState(tables.value ?? [], 'loading').sort(
    (a, b) => (a.loadStartedAt ?? at) - (b.loadStartedAt ?? at),
  );
  const rows = sum(tables.value?.map((table) => table.rows) ?? []);
  // Since the start, of late, and at this minute's rate, which drops as slots run out of tables.
  const paces = [
    ...[...start, ...kept.slice(0, 1)]
      .filter((then) => then.percent < percent)
      .map((then) => (done: number) => (at - then.at) / (done - then.percent)),
    ...(rate?.value && rows > 0 ? [(done: number) => (rows / done / rate.value) * SECOND] : []),
  ];
  const figures = present([
    `${count(loaded)} of ${count(loaded + loading + queued + errored)} tables`,
    errored > 0 && `${count(errored)} errored`,
    rate && `${count(rate.value)} rows a second`,
    timeToGo(percent, paces),
  ]).join(', ');
  const longest =
    straggler &&
    `Longest: ${fullName(straggler)}, ${count(straggler.rows)} rows in ${duration(at - (straggler.loadStartedAt ?? at))}`;
  return {
    note: present([figures, longest]).join('. '),
    memo: kept.at(-1)?.percent === percent ? kept : [...kept, now].slice(-RECENT_RISES),
  };
}
