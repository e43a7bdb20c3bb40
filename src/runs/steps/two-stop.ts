import { isReplicating, phase, phaseInWords, plannedStop, whyStopped } from '../../dms/phase.ts';
import { lag, lagInWords, trend } from '../../dms/signals.ts';
import type { Snapshot } from '../../dms/snapshot.ts';
import { isAtRest } from '../../dms/task.ts';
import { NOTICEABLE_LAG_SECONDS } from '../../dms/thresholds.ts';
import { duration, MINUTE } from '../../dms/units.ts';
import { loadProgress } from '../load-progress.ts';
import { reminder, workAtStop } from '../planned-stops.ts';
import type { ActionOf, Look, Move, StepKind } from '../step-kind.ts';
import { start, startParts } from './start.ts';

const SETTLED_AFTER = 5 * MINUTE;
/** By now CloudWatch has had time to show a trend, if there is one. */
const TREND_DUE = 15 * MINUTE;

/** Applying cached changes looks like replicating. Only lag that is gone, minutes on, shows that no stop is coming. */
function hasCaughtUp(snapshot: Snapshot): boolean {
  const { task } = snapshot;
  const { target } = lag(snapshot);
  const since = Math.max(task.startedAt ?? 0, task.loadFinishedAt ?? 0);
  return (
    isReplicating(task) &&
    target !== undefined &&
    target.value < NOTICEABLE_LAG_SECONDS &&
    target.at - since >= SETTLED_AFTER
  );
}

function whileStopped({ snapshot, subject, run }: Look): Move {
  const words = `${snapshot.task.name} is ${phaseInWords(snapshot.task)}`;
  const expected = subject.paused || snapshot.history.value?.runs.some(({ id }) => id !== run.id);
  return {
    do: 'watch',
    note: `${words}; this Run goes on when it resumes`,
    alarm: expected ? undefined : `${words}, and not at a planned stop.`,
  };
}

/** Asks for Done, with a reminder as time runs out, and then resumes. */
function pass(look: Look): Move {
  const move = start(look, 'resume-processing');
  return move.do === 'ask' ? { ...move, alarm: reminder(look) } : move;
}

export const reachStop: StepKind<ActionOf<'reach-stop'>> = {
  label: ({ stop }) => (stop === 1 ? 'Load the tables' : 'Apply cached changes'),
  parts: () => ['tables', 'settings', 'metrics', 'history'],
  metrics: ['loadRate'],
  decide(look) {
    const { action, snapshot, outcome } = look;
    const { task } = snapshot;
    const reached = plannedStop(task);
    if (outcome.sent || (reached && reached < action.stop)) {
      // DMS has made the earlier stop again. It needs its own Done, and then this step carries on.
      const move = pass(look);
      return move.do === 'finish' ? { do: 'watch', note: 'resumed', afresh: true } : move;
    }
    if (reached) return { do: 'finish' };
    if (phase(task) === 'failed') return { do: 'fail', note: `The task failed: ${whyStopped(task)}` };
    if (isAtRest(task)) return whileStopped(look);
    if (hasCaughtUp(snapshot)) return { do: 'finish' };
    if (phase(task) === 'loading' && task.load)
      return { do: 'watch', ...loadProgress(snapshot, task.load, outcome.memo), progress: task.load.percent / 100 };
    return {
      do: 'watch',
      note: isReplicating(task) ? `lag ${lagInWords(lag(snapshot).target)}` : `DMS says ${task.status}`,
    };
  },
};

export const passStop: StepKind<ActionOf<'pass-stop'>> = {
  label: ({ stop }) => (stop === 1 ? 'Stop 1: you build keys and indexes' : 'Stop 2: you add the other objects'),
  parts: (outcome) => (outcome?.sent ? startParts(outcome) : [...startParts(outcome), 'endpoints', 'databases']),
  metrics: ['slotLag', 'databaseFreeDisk'],
  decide(look) {
    const { action, snapshot, outcome } = look;
    const { task } = snapshot;
    if (outcome.sent || plannedStop(task) === action.stop) return { ...pass(look), memo: 'stopped there' };
    if (task.status === 'modifying') {
      return outcome.question ? { do: 'ask', question: outcome.question } : { do: 'poll', note: 'it is being changed' };
    }
    const how = outcome.memo ? 'someone resumed it outside this Run' : 'DMS was not seen to stop there';
    const work = workAtStop(action.stop, snapshot);
    return {
      do: 'skip',
      note: how,
      alarm: `${task.name} is past stop ${action.stop}: ${how}. If it is not done yet: ${work}`,
    };
  },
};

export const catchUp: StepKind<ActionOf<'catch-up'>> = {
  label: () => 'See that lag is falling',
  parts: () => ['metrics'],
  decide({ snapshot, outcome, now }) {
    const { task } = snapshot;
    if (phase(task) === 'failed') return { do: 'fail', note: `The task failed: ${whyStopped(task)}` };
    if (isAtRest(task)) return { do: 'skip', note: `it is ${phaseInWords(task)}` };
    const { target } = lag(snapshot);
    const note = `lag ${lagInWords(target)}`;
    if (target && (target.value < NOTICEABLE_LAG_SECONDS || trend(target) === 'falling')) return { do: 'finish', note };
    if (now - outcome.since < TREND_DUE) return { do: 'watch', note };
    const alarm = `${task.name} is replicating, but after ${duration(TREND_DUE)} its lag is not seen to fall: ${lagInWords(target)}. See \`why ${task.name}\`.`;
    return { do: 'skip', note: `not confirmed: ${note}`, alarm };
  },
};
