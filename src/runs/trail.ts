import type { Trail } from '../dms/trail.ts';
import { approval, outcomeOf, type Run, type RunTask, stepOf } from './run.ts';

function stopMade(run: Run, { arn }: RunTask): Trail['stop'] {
  const at = outcomeOf(run, 'stop', arn)?.memo;
  const pause = stepOf(run, 'stay-stopped')?.action;
  const until = pause?.kind === 'stay-stopped' && !run.cancelled ? pause.until : undefined;
  return typeof at === 'number' ? { at, title: run.title, by: approval(run)?.by ?? run.askedBy, until } : undefined;
}

/** What is known of the newest start. */
function ranWith(...known: Trail['ranWith'][]): Trail['ranWith'] {
  const startedAt = Math.max(...known.map((each) => each?.startedAt ?? 0));
  const selections = known.flatMap((each) => (each?.startedAt === startedAt ? each.selections : []));
  return selections.length > 0 ? { startedAt, selections: [...new Set(selections)] } : undefined;
}

/** A task's trail with one more Run on it. Adding a Run twice, or out of order, does no harm. */
export function withRun(trail: Trail, run: Run, subject: RunTask): Trail {
  const { changedAt, at } = subject.seen;
  const stop = stopMade(run, subject);
  // A modify with no clear answer may have been made.
  const startedAt = outcomeOf(run, 'modify', subject.arn)?.sent?.startedAt;
  const mapped = subject.change?.mappings;
  const made = mapped && startedAt ? { ...mapped, startedAt } : undefined;
  return {
    ...trail,
    seen: trail.seen && trail.seen.changedAt >= changedAt ? trail.seen : { changedAt, at },
    stop: stop && stop.at >= (trail.stop?.at ?? 0) ? stop : trail.stop,
    addsTablesAfter: made?.addsTables ? Math.max(made.startedAt, trail.addsTablesAfter ?? 0) : trail.addsTablesAfter,
    ranWith: ranWith(trail.ranWith, subject.ranWith, made && { ...made, selections: [made.selection] }),
  };
}
