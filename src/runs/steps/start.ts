import { phase, phaseInWords, plannedStop, whyStopped } from '../../dms/phase.ts';
import { isAtRest, isRunning, neverRan } from '../../dms/task.ts';
import { loadsSomething, plannedStopKey, tablesToLoad } from '../hazards.ts';
import { stopQuestion } from '../planned-stops.ts';
import { type ActionOf, ask, type Look, type Move, mayBeStale, type StepKind } from '../step-kind.ts';
import { unapprovedLoad } from './stop.ts';

type StartType = 'start-replication' | 'resume-processing';

/** A short load may never be seen running, so the proof of a start is a new start time. */
function afterSending(look: Look, type: StartType): Move {
  const { snapshot, outcome, subject } = look;
  const { task } = snapshot;
  const moved = task.startedAt !== outcome.sent?.startedAt;

  if (moved && phase(task) === 'failed') return { do: 'fail', note: `It failed on starting: ${whyStopped(task)}` };
  if (moved && isAtRest(task) && (task.stoppedAt ?? 0) >= (task.startedAt ?? 0)) return { do: 'finish' };
  if (isRunning(task) && (moved || task.startedAt === undefined || !mayBeStale(look))) return { do: 'finish' };
  if (!isAtRest(task) || mayBeStale(look)) return { do: 'poll', note: `DMS says ${task.status}` };
  if (outcome.sent?.accepted) return { do: 'fail', note: `DMS took the start, but the task is ${phaseInWords(task)}.` };

  const erases = loadsSomething(tablesToLoad(snapshot));
  const question = {
    key: `unsure@${outcome.sent?.at}`,
    title: `DMS did not say whether it started ${subject.name}`,
    lines: [`Two minutes on, it is still ${phaseInWords(task)}. Check in the AWS console that it has not started.`],
    button: 'send it again',
    risky: erases,
  };
  return ((erases || plannedStop(task)) && ask(look, question)) || { do: 'send', write: { call: 'start', type } };
}

/** Anything that a resume would do beyond what the preview said waits for a person. */
function unapproved(look: Look): Move | undefined {
  const key = plannedStopKey(look.snapshot.task);
  const atStop = key !== look.subject.mayPass && stopQuestion(look);
  return (atStop && ask(look, atStop)) || unapprovedLoad(look, 'load them');
}

export function start(look: Look, type: StartType): Move {
  const { task } = look.snapshot;
  if (look.outcome.sent) return afterSending(look, type);
  // Just after a stop, Describe can flip back to running.
  if (isRunning(task) && ((task.startedAt ?? 0) > (task.stoppedAt ?? 0) || !mayBeStale(look))) {
    return { do: 'skip', note: 'someone else has started it' };
  }
  if (task.status === 'deprovisioned') return { do: 'fail', note: `It is ${whyStopped(task)}.` };
  if (!isAtRest(task)) return { do: 'poll', note: `DMS says ${task.status}` };
  if (neverRan(task) !== (type === 'start-replication')) {
    return {
      do: 'fail',
      note: neverRan(task) ? 'It has never run, so it cannot resume.' : 'It has run since the preview.',
    };
  }
  return unapproved(look) ?? { do: 'send', write: { call: 'start', type } };
}

export const startParts: StepKind<never>['parts'] = (outcome) =>
  outcome?.sent?.accepted ? [] : ['tables', 'settings', 'metrics'];

export const firstStart: StepKind<ActionOf<'first-start'>> = {
  label: () => 'Start for the first time',
  parts: startParts,
  decide: (look) => start(look, 'start-replication'),
};

const stoppedByThisRun = ({ run, subject }: Look) =>
  run.steps.find(({ action }) => action.kind === 'stop')?.outcomes[subject.arn];

export const resume: StepKind<ActionOf<'resume'>> = {
  label: () => 'Resume',
  parts: startParts,
  decide(look) {
    if (stoppedByThisRun(look)?.result === 'skipped') return { do: 'skip', note: 'this Run did not stop it' };
    if (!look.outcome.sent && phase(look.snapshot.task) === 'load complete')
      return { do: 'skip', note: 'its load is complete' };
    return start(look, 'resume-processing');
  },
};

/** After a failure or a cancel. It never repeats a resume that failed or was declined, nor overrides a person's stop. */
export const bringBack: StepKind<ActionOf<'bring-back'>> = {
  label: () => 'Bring it back',
  parts: startParts,
  decide(look) {
    const { run, subject, outcome } = look;
    const planned = run.steps.find(({ action }) => action.kind === 'resume')?.outcomes[subject.arn];
    const wasTried = planned?.sent || planned?.question || planned?.result === 'failed';
    const isOwed = stoppedByThisRun(look)?.sent && !wasTried && !run.pausedBy;
    return outcome.sent || isOwed ? start(look, 'resume-processing') : { do: 'skip' };
  },
};
