import { isReplicating, phase, phaseInWords, plannedStop, whyStopped } from '../../dms/phase.ts';
import { lag } from '../../dms/signals.ts';
import type { Snapshot } from '../../dms/snapshot.ts';
import { isAtRest } from '../../dms/task.ts';
import { NOTICEABLE_LAG_SECONDS } from '../../dms/thresholds.ts';
import { count, MINUTE } from '../../dms/units.ts';
import { workAtStop } from '../planned-stops.ts';
import type { ActionOf, Look, Move, StepKind } from '../step-kind.ts';
import { start, startParts } from './start.ts';

const SETTLED_AFTER = 5 * MINUTE;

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

function whileStopped({ snapshot, run }: Look): Move {
  const words = `${snapshot.task.name} is ${phaseInWords(snapshot.task)}`;
  const expected = run.pausedBy || snapshot.history.value?.runs.some(({ id }) => id !== run.id);
  return {
    do: 'watch',
    note: `${words}; this Run goes on when it resumes`,
    alarm: expected ? undefined : `${words}, and not at a planned stop.`,
  };
}

export const reachStop: StepKind<ActionOf<'reach-stop'>> = {
  label: ({ stop }) => (stop === 1 ? 'Load the tables' : 'Apply cached changes'),
  parts: () => ['tables', 'settings', 'metrics', 'history'],
  decide(look) {
    const { action, snapshot, outcome } = look;
    const { task } = snapshot;
    const reached = plannedStop(task);
    if (outcome.sent || (reached && reached < action.stop)) {
      // DMS has made the earlier stop again. It needs its own Done, and then this step carries on.
      const move = start(look, 'resume-processing');
      return move.do === 'finish' ? { do: 'watch', note: 'resumed', afresh: true } : move;
    }
    if (reached) return { do: 'finish' };
    if (phase(task) === 'failed') return { do: 'fail', note: `The task failed: ${whyStopped(task)}` };
    if (isAtRest(task)) return whileStopped(look);
    if (hasCaughtUp(snapshot)) return { do: 'finish' };
    if (phase(task) !== 'loading' || !task.load) return { do: 'watch', note: `DMS says ${task.status}` };
    const { loaded, loading, queued, errored, percent } = task.load;
    return {
      do: 'watch',
      note: `${count(loaded)} of ${count(loaded + loading + queued + errored)} tables`,
      progress: percent / 100,
    };
  },
};

export const passStop: StepKind<ActionOf<'pass-stop'>> = {
  label: ({ stop }) => (stop === 1 ? 'Stop 1: you build keys and indexes' : 'Stop 2: you add the other objects'),
  parts: startParts,
  decide(look) {
    const { action, snapshot, outcome } = look;
    const { task } = snapshot;
    const reached = plannedStop(task);
    if (outcome.sent || reached === action.stop) return start(look, 'resume-processing');
    if (task.status === 'modifying') return { do: 'watch', note: 'its settings are being changed' };
    const how =
      outcome.question || outcome.answered.length > 0
        ? 'someone resumed it outside this Run'
        : 'DMS did not stop there';
    return {
      do: 'skip',
      note: how,
      alarm: `${task.name} is past stop ${action.stop}: ${how}. ${workAtStop(action.stop, snapshot)}`,
    };
  },
};
