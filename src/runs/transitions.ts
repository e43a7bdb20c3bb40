// How one look at DMS changes a Run. There is no I/O here: the follower stores the result, then makes the calls.
import { type PartName, type Snapshot, unseen } from '../dms/snapshot.ts';
import { isRunning, type Task } from '../dms/task.ts';
import { duration, MINUTE, SECOND } from '../dms/units.ts';
import type { ServiceError, Write } from '../ports.ts';
import { fingerprint, fingerprintParts, sighting } from './fingerprint.ts';
import {
  allSteps,
  currentStep,
  isAborting,
  isUnderWay,
  type Outcome,
  pendingTasks,
  type Run,
  type RunTask,
  type Step,
} from './run.ts';
import { type Move, STALE_FOR } from './step-kind.ts';
import { kindOf, labelOf } from './steps/index.ts';

/** A first Serverless start takes up to twenty minutes. */
const LONGEST_STEP = 45 * MINUTE;
/** DMS has been seen to refuse a stop for a whole short load, and a start until a connection test ends. */
const LONGEST_REFUSAL = 5 * MINUTE;
const RETRY_AFTER = 4 * SECOND;

export interface Intent {
  task: Task;
  write: Write;
  step: number;
  at: number;
}

export function end(run: Run, state: Run['state'], now: number, note?: string, announce = false): void {
  Object.assign(run, { state, note });
  run.events.push({ at: now, what: 'ended', text: [state, note].filter(Boolean).join(': '), announce });
}

/** Tasks that were running before, are not now, and that nobody asked to stop. */
export const leftStopped = (run: Run): RunTask[] =>
  run.isStop ? [] : run.tasks.filter(({ wasRunning, seen }) => wasRunning && !isRunning(seen));

function conclude(run: Run, now: number): void {
  const failed = allSteps(run).some((step) => Object.values(step.outcomes).some(({ result }) => result === 'failed'));
  const state = failed ? 'failed' : run.cancelledAtStep === undefined ? 'done' : 'cancelled';
  const peopleWaited = state === 'done' && run.events.some(({ what }) => what === 'question');
  end(run, state, now, undefined, failed || peopleWaited || leftStopped(run).length > 0);
}

export function pause(run: Run, by: string | undefined, why: string, now: number): void {
  if (!isUnderWay(run) || run.pausedBy) return;
  run.pausedBy = by;
  run.events.push({ at: now, what: 'paused', by, text: why });
}

export function partsNeeded(run: Run): PartName[] {
  if (run.state === 'approved') return [...fingerprintParts];
  const step = currentStep(run);
  return step
    ? [...new Set(pendingTasks(run).flatMap(({ arn }) => kindOf(step.action).parts(step.outcomes[arn])))]
    : [];
}

/** Under the locks and before the first step: is this still what was approved? */
export function begin(run: Run, snapshots: Map<string, Snapshot>, now: number): void {
  for (const subject of run.tasks) {
    const snapshot = snapshots.get(subject.arn);
    const current = snapshot ? fingerprint(snapshot) : { status: 'gone' };
    const changed = Object.keys(subject.fingerprint).filter(
      (part) => part in current && current[part] !== subject.fingerprint[part],
    );
    if (snapshot) subject.seen = sighting(snapshot.task, now);
    if (changed.length > 0) {
      end(run, 'outdated', now, `The ${changed.join(' and ')} of ${subject.name} changed since the preview.`, true);
      return;
    }
    const [blind] =
      snapshot && !run.isStop
        ? unseen(
            snapshot,
            fingerprintParts.filter((part) => part in subject.fingerprint),
          )
        : [];
    if (blind) {
      cannotSee(run, blind, now);
      return;
    }
  }
  Object.assign(run, { state: 'acting', note: undefined, blindSince: undefined });
}

export function cannotSee(run: Run, reason: string, now: number): void {
  run.note = `Cannot see DMS, and will keep trying. ${reason}`;
  run.blindSince ??= now;
  const { blindSince } = run;
  const told = run.events.some(({ what, at }) => what === 'alarm' && at >= blindSince);
  if (!told && now - blindSince > STALE_FOR)
    run.events.push({ at: now, what: 'alarm', text: run.note, announce: true });
}

/** A reply that shows an earlier start or stop than one already seen is out of date. */
function observe(subject: RunTask, { task, at }: Snapshot): 'stale' | 'fresh' {
  const seen = sighting(task, at);
  if (seen.changedAt < subject.seen.changedAt && at - subject.seen.at < STALE_FOR) return 'stale';
  if (seen.changedAt !== subject.seen.changedAt || seen.words !== subject.seen.words) subject.seen = seen;
  return 'fresh';
}

/** A step's own move, unless a cancel, a pause or the time overrules it. */
function nextMove(
  run: Run,
  { action }: Step,
  subject: RunTask,
  outcome: Outcome,
  snapshot: Snapshot | undefined,
): Move {
  if (!snapshot) return { do: 'fail', note: 'The task no longer exists.' };
  if (observe(subject, snapshot) === 'stale') return { do: 'poll', note: 'DMS shows an older state' };
  const move = kindOf(action).decide({ action, snapshot, outcome, subject, run });

  const cancelled = run.cancelledAtStep !== undefined && (!isAborting(run) || run.cancelledAtStep >= run.steps.length);
  const settling = outcome.sent && ['poll', 'finish', 'fail'].includes(move.do);
  if (cancelled && !settling) return { do: 'skip', note: 'cancelled' };

  if (move.do === 'poll' && snapshot.at - (outcome.sent?.at ?? outcome.since) > LONGEST_STEP) {
    return { do: 'fail', note: `After ${duration(LONGEST_STEP)}, ${move.note}.` };
  }
  if (move.do !== 'send') return move;
  if (run.pausedBy && move.write.call !== 'stop') {
    const lines = ['It does nothing more to the task unless you say so.'];
    const title = `Paused, because ${subject.name} was stopped on request`;
    return {
      do: 'ask',
      question: {
        key: `paused-${run.events.findLastIndex(({ what }) => what === 'paused')}`,
        title,
        lines,
        button: 'carry on',
        risky: false,
      },
    };
  }
  return outcome.refused && snapshot.at - outcome.refused.last < RETRY_AFTER
    ? { do: 'poll', note: outcome.note ?? '' }
    : move;
}

const results = { finish: 'done', skip: 'skipped', fail: 'failed' } as const;

function record(run: Run, step: Step, { name }: RunTask, outcome: Outcome, move: Move, now: number): void {
  const alarm = 'alarm' in move ? move.alarm : undefined;
  if (alarm && alarm !== outcome.alarm) run.events.push({ at: now, what: 'alarm', text: alarm, announce: true });
  outcome.alarm = alarm;
  outcome.note = 'note' in move ? move.note : undefined;
  outcome.progress = move.do === 'watch' ? move.progress : undefined;

  if (move.do === 'ask') {
    const isNew = move.question.key !== outcome.question?.key;
    if (isNew) run.events.push({ at: now, what: 'question', text: move.question.title, announce: true });
    outcome.question = move.question;
  } else if (move.do === 'finish' || move.do === 'skip' || move.do === 'fail') {
    outcome.result = results[move.do];
    const text = `${labelOf(step.action)} (${name}): ${[outcome.result, outcome.note].filter(Boolean).join(', ')}`;
    if (move.do !== 'skip' || (move.note && move.note !== 'cancelled'))
      run.events.push({ at: now, what: 'step', text });
  } else {
    outcome.question = undefined;
    if (move.do === 'watch' && move.afresh) outcome.sent = undefined;
  }
}

/** Takes the current step as far as these snapshots allow, and gives the writes whose intents it has recorded. */
export function advance(run: Run, snapshots: Map<string, Snapshot>, now: number): Intent[] {
  const step = currentStep(run);
  const wasWaiting = run.state === 'waiting';
  const intents: Intent[] = [];
  let acting = false;
  Object.assign(run, { note: undefined, blindSince: undefined });

  for (const subject of pendingTasks(run)) {
    const snapshot = snapshots.get(subject.arn);
    if (!step) break;
    const outcome = step.outcomes[subject.arn] ?? { since: now, answered: [] };
    step.outcomes[subject.arn] = outcome;
    const move = nextMove(run, step, subject, outcome, snapshot);
    const needsLock = move.do === 'send' || move.do === 'poll';
    acting ||= needsLock;
    if (needsLock && wasWaiting) {
      // A waiting Run holds no locks. It takes them, and looks again.
      outcome.since = now;
      continue;
    }
    record(run, step, subject, outcome, move, now);
    if (move.do === 'send' && snapshot) {
      outcome.sent = { at: now, accepted: false, startedAt: snapshot.task.startedAt };
      intents.push({ task: snapshot.task, write: move.write, step: run.cursor, at: now });
    }
  }

  if (pendingTasks(run).length > 0) run.state = acting ? 'acting' : 'waiting';
  while (currentStep(run) && pendingTasks(run).length === 0) run.cursor++;
  if (!currentStep(run)) conclude(run, now);
  return intents;
}

const callNames = (write: Write) => (write.call === 'start' ? write.type : write.call);

/** Notes what DMS said to a write. With no clear answer the intent stays open, and the step watches for its effect. */
export function settle(
  run: Run,
  { task, write, step, at }: Intent,
  error: ServiceError | undefined,
  now: number,
): void {
  const outcome = allSteps(run)[step]?.outcomes[task.arn];
  if (outcome?.sent?.at !== at) return;
  if (!outcome.refused || error?.outcome !== 'busy') {
    run.events.push({
      at: now,
      what: 'sent',
      text: `${callNames(write)} (${task.name}): ${error?.message ?? 'accepted'}`,
    });
  }
  if (!error) outcome.sent.accepted = true;
  if (!error || error.outcome === 'unknown' || outcome.result) return;

  outcome.sent = undefined;
  outcome.note = error.message;
  outcome.refused = { since: outcome.refused?.since ?? now, last: now };
  if (error.outcome === 'refused' || now - outcome.refused.since > LONGEST_REFUSAL) outcome.result = 'failed';
}
