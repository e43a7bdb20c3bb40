import { groupBy } from 'es-toolkit';
import * as z from 'zod';
import { startPointInWords } from '../dms/start-point.ts';
import type { Task } from '../dms/task.ts';
import type { Store } from '../ports.ts';
import { records } from '../records.ts';
import { stepState } from '../runs/registry.ts';
import {
  allSteps,
  approval,
  hasBegun,
  isUnderWay,
  outcomeOf,
  type Run,
  type RunTask,
  staysStopped,
  stepOf,
} from '../runs/run.ts';
import { runStore } from '../runs/store.ts';
import type { ChangeRecord, Gap } from '../snapshot/change-record.ts';
import { changeRecordSchema } from '../snapshot/change-record.ts';
import type { History } from '../snapshot/history.ts';
import { type LapseChange, lapseChanges } from '../snapshot/lapses.ts';
import { sealStore } from '../tracking/seals.ts';
import { taskRecords } from '../tracking/task-record.ts';
import { some } from '../util/units.ts';
import { moveStep } from './steps/move.ts';
import { stoppedByRunAt } from './steps/stop.ts';
import { endOfStop } from './timed-stop.ts';

function stopMade(run: Run, { arn, paused }: RunTask): ChangeRecord['stop'] {
  const at = stoppedByRunAt(run, arn);
  const { sent, endedAt } = outcomeOf(run, 'stop', arn) ?? {};
  const isResumeOwed = !run.cancelled && !paused && !staysStopped(run);
  const until = isResumeOwed ? endOfStop(run, arn) : undefined;
  const failure = allSteps(run)
    .map(({ outcomes }) => outcomes[arn])
    .findLast((outcome) => outcome?.result === 'failed');
  return typeof at === 'number'
    ? {
        at,
        run: run.id,
        title: run.title,
        by: approval(run)?.by ?? run.askedBy,
        until,
        confirmedAt: sent ? undefined : endedAt,
        failedAt: isResumeOwed ? failure?.endedAt : undefined,
      }
    : undefined;
}

/** What is known of the newest start. */
function ranWith(...known: ChangeRecord['ranWith'][]): ChangeRecord['ranWith'] {
  const startedAt = Math.max(...known.map((each) => each?.startedAt ?? 0));
  const selections = known.flatMap((each) => (each?.startedAt === startedAt ? each.selections : []));
  return selections.length > 0 ? { startedAt, selections: [...new Set(selections)] } : undefined;
}

const MOST_LAPSE_CHANGES = 100;

function inOrder(changes: LapseChange[]): ChangeRecord['lapseChanges'] {
  const distinct = new Map(changes.map((change) => [`${change.name} ${change.at}`, change]));
  return distinct.size > 0 ? [...distinct.values()].sort((a, b) => a.at - b.at).slice(-MOST_LAPSE_CHANGES) : undefined;
}

function restartSent(run: Run, arn: string) {
  const { action, outcomes } = stepOf(run, 'restart') ?? {};
  const at = outcomes?.[arn]?.sent?.at;
  return at && action?.kind === 'restart' ? { at, from: action.from } : undefined;
}

/** A write with no clear answer may have been made, so it leaves its mark too. */
function gapLeft(run: Run, { arn }: RunTask): Gap | undefined {
  const { at, from } = restartSent(run, arn) ?? {};
  if (at && from !== undefined) return { id: 'restarted-from', at, detail: startPointInWords(from), from };
  const retire = stepOf(run, 'retire')?.action;
  const [created] = Object.values(stepOf(run, 'create-tasks')?.outcomes ?? {});
  if (retire?.kind === 'retire' && retire.arn !== arn && created)
    return { id: 'restarted-from', at: created.since, detail: `a new point when it replaced ${retire.name}` };
  const move = outcomeOf(run, 'move', arn);
  const log = stepState(moveStep, move);
  if (!move?.sent || !log) return undefined;
  if (log.lost.length > 0) return { id: 'loss-before-move', at: move.sent.at, detail: some(log.lost) };
  return log.isRead ? undefined : { id: 'unread-before-move', at: move.sent.at, detail: '' };
}

/** The newest of each kind: what repairs it repairs the older ones too. */
function withGap(gaps: Gap[] | undefined, gap: Gap | undefined): Gap[] | undefined {
  if (!gap || gaps?.some(({ id, at }) => id === gap.id && at >= gap.at)) return gaps;
  return [...(gaps ?? []).filter(({ id }) => id !== gap.id), gap];
}

/** A task's record with one more Run in it. Adding a Run twice, or out of order, does no harm. */
export function withRun(record: ChangeRecord, run: Run, subject: RunTask): ChangeRecord {
  const { changedAt, at } = subject.seen;
  const made = stopMade(run, subject);
  // A timed stop that another has replaced is paused, and both have the same stop on record.
  const stop = subject.paused && made?.at === record.stop?.at ? undefined : made;
  // A modify with no clear answer may have been made.
  const { at: sentAt = 0, startedAt } = outcomeOf(run, 'modify', subject.arn)?.sent ?? {};
  const settings = subject.change?.settings;
  const lapsed = settings && startedAt ? lapseChanges(settings, sentAt, startedAt) : [];
  const mapped = subject.change?.mappings;
  const restart = restartSent(run, subject.arn);
  const reloadedAt = restart?.from === undefined ? restart?.at : undefined;
  const sent = mapped && startedAt ? { ...mapped, startedAt } : undefined;
  return {
    ...record,
    seen: record.seen && record.seen.changedAt >= changedAt ? record.seen : { changedAt, at },
    stop: stop && stop.at >= (record.stop?.at ?? 0) ? stop : record.stop,
    reloadedAt: reloadedAt ? Math.max(reloadedAt, record.reloadedAt ?? 0) : record.reloadedAt,
    addsTablesAfter: sent?.addsTables ? Math.max(sent.startedAt, record.addsTablesAfter ?? 0) : record.addsTablesAfter,
    ranWith: ranWith(record.ranWith, subject.ranWith, sent && { ...sent, selections: [sent.selection] }),
    gaps: withGap(record.gaps, gapLeft(run, subject)),
    lapseChanges: inOrder([...(record.lapseChanges ?? []), ...lapsed]),
  };
}

const changeRecords = (store: Store) => records(store, 'trail', changeRecordSchema.extend({ arn: z.string() }));

export async function recordChanges(store: Store, run: Run): Promise<void> {
  await Promise.all(
    (hasBegun(run) ? run.tasks : []).map((task) =>
      changeRecords(store).update(task.arn, (record) => ({ ...withRun(record ?? {}, run, task), arn: task.arn })),
    ),
  );
}

export async function recordComparison(store: Store, arns: string[], comparedAt: number): Promise<void> {
  await Promise.all(arns.map((arn) => changeRecords(store).update(arn, (record) => ({ ...record, comparedAt, arn }))));
}

async function ofRuns(store: Store): Promise<(arn: string) => History> {
  // In this order: a Run leaves the index only after its changes are recorded, so one read or the other has it.
  const open = await runStore(store).open();
  const stored = new Map((await changeRecords(store).list()).map(({ arn, ...record }) => [arn, record]));
  const begun = new Set(open.filter(hasBegun));
  const byTask = groupBy(
    open.flatMap((run) => run.tasks.map((task) => ({ run, task }))),
    ({ task }) => task.arn,
  );
  return (arn) => {
    const own = byTask[arn] ?? [];
    return {
      ...own
        .filter(({ run }) => begun.has(run))
        .reduce((record, { run, task }) => withRun(record, run, task), stored.get(arn) ?? {}),
      runs: own
        .filter(({ run }) => isUnderWay(run))
        .map(({ run }) => ({
          id: run.id,
          title: run.title,
          conductsStops: Boolean(stepOf(run, 'pass-stop')),
          exclusive: run.exclusive,
          onlyLocks: run.exclusive && !stepOf(run, 'stop')?.tasks.includes(arn),
        })),
    };
  };
}

/** All that the bot remembers of tasks of one account: from its Runs, its seals and its ticks. */
export const historyReader =
  (store: Store) =>
  async (tasks: Task[]): Promise<Map<string, History>> => {
    const arns = tasks.map(({ arn }) => arn);
    const [changes, seals, watched] = await Promise.all([
      ofRuns(store),
      sealStore(store).all(),
      taskRecords(store, tasks[0]?.account ?? {}).watched(arns),
    ]);
    return new Map(
      arns.map((arn) => {
        const [own, seen] = [changes(arn), watched.get(arn)];
        const gaps = [seen?.restartedOutside, seen?.movedOutside].reduce(withGap, own.gaps);
        return [arn, { ...own, ...seals.get(arn), watched: seen, gaps }];
      }),
    );
  };
