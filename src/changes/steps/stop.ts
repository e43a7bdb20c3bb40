import * as z from 'zod';
import { phase } from '../../dms/phase.ts';
import { isAtRest, isRunning } from '../../dms/task.ts';
import type { ActionsOf } from '../../runs/registry.ts';
import { actionSchemas, registerStep, stepState } from '../../runs/registry.ts';
import type { Run } from '../../runs/run.ts';
import { outcomeOf, staysStopped, stepOf } from '../../runs/run.ts';
import { ask, isAwaited, type Move, mayBeStale, type TaskStepInput } from '../../runs/step-kind.ts';
import { ownStop } from '../../signals/own-stop.ts';
import { NOT_ASKED, unseen } from '../../snapshot/snapshot.ts';
import { timeAndDay } from '../../util/times.ts';
import { duration, MINUTE } from '../../util/units.ts';
import { loadsSomething, prepMode, reloadRisk, tablesToLoad, wasApproved } from '../hazards.ts';
import { endOfStop, resumesAt } from '../timed-stop.ts';

const actions = actionSchemas({
  stop: {},
  /** It has a length, or else a fixed end, which is what format 1 stored. */
  'stay-stopped': { span: z.number().optional(), until: z.number().optional() },
});

declare module '../../runs/run.ts' {
  interface Actions extends ActionsOf<typeof actions> {}
}

/** Giving up leaves the task stopped, and a throttled account can take minutes to answer. */
const LONGEST_BLIND = 10 * MINUTE;

/**
 * A load that began after the preview, by a reload from the console for one, was not part of the approval. Nor is
 * one under another prep mode, as after a change of mode that failed.
 */
export function unapprovedLoad(input: TaskStepInput, call: 'stop' | 'start'): Move | undefined {
  const { snapshot, subject, run } = input;
  const loads = tablesToLoad(snapshot);
  const mode = prepMode(snapshot);
  const isOtherMode = call === 'start' && loadsSomething(loads) && mode !== subject.prepMode;
  if (wasApproved(loads, run, subject) && !isOtherMode) return undefined;

  if (staysStopped(run)) {
    return ask(input, {
      // Not the tables: they change as the load goes on, and the answer would never be to the present question.
      key: 'loading',
      title: `${subject.name} has unfinished tables that the preview did not show`,
      lines: [reloadRisk(snapshot, loads)],
      button: 'stop anyway',
      risky: true,
    });
  }
  if (snapshot.tables.missing === NOT_ASKED) return { do: 'poll', note: 'reading its tables' };
  // A late reply can show the mode from before the change that has just been read back.
  if (isOtherMode && outcomeOf(run, 'modify', subject.arn)?.result === 'done' && mayBeStale(input))
    return { do: 'poll', note: 'DMS shows the earlier prep mode' };
  const [blind] = unseen(snapshot, ['tables', 'settings']);
  const note = `cannot see: ${blind}`;
  if (blind && mayBeStale(input)) return { do: 'poll', note };
  if (blind && call === 'start' && input.now - input.outcome.since < LONGEST_BLIND)
    return { do: 'poll', note, alarm: `${subject.name} stays stopped until the bot can see what a start would load.` };
  // A Done would not do here: only a preview checks that no other task writes those tables.
  return {
    do: 'fail',
    note: `That is more than was approved, so it needs a new preview. ${reloadRisk(snapshot, loads)}`,
  };
}

const stopStep = registerStep(actions.stop, {
  /** DMS's time of the stop that it made. */
  state: z.number(),
  label: () => 'Stop',
  parts: (outcome) => (outcome?.sent ? [] : ['tables', 'settings', 'mappings', 'history']),
  decide(input) {
    const { snapshot, outcome, subject, run } = input;
    const { task } = snapshot;
    if (isAtRest(task)) {
      if (stepOf(run, 'stay-stopped') && !subject.wasRunning)
        return { do: 'finish', note: 'it replaces the earlier timed stop', state: subject.seen.changedAt };
      // On record as a stop, it keeps `autoResume` off the task.
      if (!outcome.sent && staysStopped(run) && phase(task) === 'failed')
        return { do: 'finish', note: 'it had failed already', state: subject.seen.changedAt };
      if (!outcome.sent && staysStopped(run) && ownStop(snapshot)?.failedAt)
        return { do: 'finish', note: 'it is now meant to stay stopped', state: subject.seen.changedAt };
      if (!outcome.sent) return { do: 'skip', note: `it was ${task.status} already` };
      const note = phase(task) === 'failed' ? 'it failed while stopping' : undefined;
      return { do: 'finish', note, state: subject.seen.changedAt };
    }
    if (outcome.sent?.startedAt && (task.startedAt ?? 0) > outcome.sent.startedAt)
      return { do: 'fail', note: 'Someone else started it again before it was seen to have stopped.' };
    if (!isRunning(task) || isAwaited(input)) return { do: 'poll', note: `DMS says ${task.status}` };
    return (!outcome.sent && unapprovedLoad(input, 'stop')) || { do: 'send', write: { call: 'stop' } };
  },
});

export const stoppedByRunAt = (run: Run, arn: string): number | undefined =>
  stepState(stopStep, outcomeOf(run, 'stop', arn));

/** The stop that the task is in now, if any, is someone else's. */
export function hasRunSinceOurStop({ run, subject, snapshot }: TaskStepInput): boolean {
  return (snapshot.task.startedAt ?? 0) > (stoppedByRunAt(run, subject.arn) ?? Infinity);
}

registerStep(actions['stay-stopped'], {
  label: ({ span = 0, until }) => `Stay stopped ${until ? `until ${timeAndDay(until)}` : `for ${duration(span)}`}`,
  parts: (_, task, run) => (run.tasks.some(({ arn, paused }) => paused && arn === task.arn) ? ['history'] : []),
  decide(input) {
    const { run, subject, snapshot, now } = input;
    if (outcomeOf(run, 'stop', subject.arn)?.result === 'skipped' || hasRunSinceOurStop(input)) return { do: 'skip' };
    // A later timed stop has paused this one. It ends without a word once that one has resumed the task.
    const later = subject.paused && resumesAt(snapshot);
    if (later) return { do: 'watch', note: `a later stop resumes ${subject.name} instead, at ${timeAndDay(later)}` };
    const end = endOfStop(run, subject.arn) ?? now;
    if (now >= end) return { do: 'finish' };
    return { do: 'watch', note: subject.paused ? 'paused by a later stop' : `resumes at ${timeAndDay(end)}` };
  },
});
