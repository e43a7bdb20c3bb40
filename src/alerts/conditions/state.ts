import { mayOfferResume } from '../../diagnosis/fixes.ts';
import { isReloading, type Phase, phase, phaseInWords, plannedStop, whyStopped } from '../../dms/phase.ts';
import { hasCdc, isRunning } from '../../dms/task.ts';
import { RESTART_LOOP } from '../../signals/limits.ts';
import { owedSince, ownStop } from '../../signals/own-stop.ts';
import { recentRestarts, restartLoop } from '../../signals/restarts.ts';
import { stall, standstill } from '../../signals/stall.ts';
import { timeLeftInWords } from '../../signals/time-left.ts';
import type { Snapshot } from '../../snapshot/snapshot.ts';
import { LATE_AFTER } from '../../tracking/auto-resumes.ts';
import { INSTANCE_STOPS_WITHIN, isStale, stopDate } from '../../tracking/observe.ts';
import type { TaskRecord } from '../../tracking/task-record.ts';
import { DAY, duration, HOUR, MINUTE, plural } from '../../util/units.ts';
import { present } from '../../view/view.ts';
import { type Alert, isActive } from '../alert.ts';
import { type Condition, type ConditionInput, type ConditionResult, isSealed } from './condition.ts';

/** A task that dies again this soon after a start has not recovered. */
const STAYS_UP = 10 * MINUTE;
/** How long DMS may take to restart a task that it stopped for its own reasons. */
const DMS_RESTARTS_WITHIN = 10 * MINUTE;
/** Serverless takes 10 to 20 minutes over a first start. */
const STUCK_AFTER = { provisioned: 30 * MINUTE, serverless: HOUR };

const inPassing: Phase[] = ['starting', 'stopping', 'modifying', 'unavailable'];

const downSince = ({ snapshot, record }: ConditionInput) => stopDate(snapshot.task) ?? record.phaseSince;

export const resume = ({ snapshot, record }: ConditionInput) =>
  mayOfferResume(snapshot, record.role)
    ? ({ label: 'Resume', command: `resume ${snapshot.task.name}`, style: 'primary' } as const)
    : undefined;

/** The Snapshot with the stop as it is remembered, for `timeLeft`. `otherwise` stands in for a lag that was not seen. */
export function asStopped(
  { snapshot, record: { stop } }: { snapshot: Snapshot; record: Pick<TaskRecord, 'stop'> },
  otherwise?: number,
): Snapshot {
  if (!stop || isRunning(snapshot.task)) return snapshot;
  const value = stop.lag ?? otherwise;
  const sourceLag = value === undefined ? [] : [{ at: stop.at, value }];
  const task = { ...snapshot.task, stoppedAt: stop.at };
  return { ...snapshot, task, metrics: { value: { sourceLag }, at: snapshot.at } };
}

const timeToResume = (input: ConditionInput) =>
  input.migration.logRetention !== undefined || input.snapshot.task.serverless
    ? timeLeftInWords(asStopped(input), input.migration.logRetention)
    : undefined;

/** What holds for a failure and a stop alike, before either is looked for. */
function settled(input: ConditionInput, last: Alert | undefined): ConditionResult | undefined {
  const { task, at } = input.snapshot;
  if (isSealed(input)) return 'inapplicable';
  if (isStale(input.snapshot, input.record) || inPassing.includes(phase(task))) return 'unknown';
  if (phase(task) === 'load complete') return 'clear';
  if (!isRunning(task)) return undefined;
  const upSince = input.record.restarts.at(-1)?.at ?? task.startedAt ?? 0;
  if (!last || !isActive(last)) return 'clear';
  return last.kind === 'failed' && at - upSince < STAYS_UP
    ? { level: last.level, says: 'has started again', easing: true, extent: 0 }
    : { level: last.level, says: last.says, until: Math.max(upSince, last.from) };
}

export const failed: Condition = {
  kind: 'failed',
  check(input, last) {
    const { task, at } = input.snapshot;
    const verdict = settled(input, last);
    // Nobody has been woken, as an automatic resume was to bring it back.
    if (
      verdict === 'unknown' &&
      isActive(last) &&
      last?.level === 'warning' &&
      inPassing.includes(phase(task)) &&
      at - input.record.phaseSince >= LATE_AFTER
    )
      return { level: 'critical', says: `has failed, and is still ${phaseInWords(task)}`, evidence: last.evidence };
    if (verdict || phase(task) !== 'failed') return verdict ?? 'inapplicable';
    const { autoResume } = input.record;
    return {
      level: autoResume?.isHopeful ? 'warning' : 'critical',
      says: 'has failed',
      from: last && isActive(last) ? last.from : downSince(input),
      evidence: downSince(input),
      lines: present([
        (task.failure ?? task.stopCode ?? task.status === 'deprovisioned') && `DMS says: ${whyStopped(task)}`,
        autoResume?.says,
        timeToResume(input),
      ]),
    };
  },
};

/** When a stop that was meant to happen becomes a forgotten one. Undefined for a stop from outside. */
function dueBack({ snapshot, limits }: ConditionInput, stoppedAt: number): number | undefined {
  const { task, history } = snapshot;
  const { runs = [] } = history.value ?? {};
  const owed = owedSince(snapshot);
  if (owed) return owed + DMS_RESTARTS_WITHIN;
  const stop = ownStop(snapshot);
  if (stop) return (stop.confirmedAt ?? stoppedAt) + limits.forgottenStop;
  if (runs.some(({ onlyLocks }) => !onlyLocks) || plannedStop(task) || task.stopCode?.startsWith('STOPPED_A'))
    return stoppedAt + limits.forgottenStop;
  return /^(RECONFIGURATION_RESTART|RECYCLE_TASK)$/.test(task.stopCode ?? '')
    ? stoppedAt + DMS_RESTARTS_WITHIN
    : undefined;
}

const wayBack = ({ direction }: ConditionInput) =>
  direction === 'reverse' && 'It is the reverse task, so new writes no longer reach the old database.';

export const stopped: Condition = {
  kind: 'stopped',
  check(input, last) {
    const { task, history, instance, at } = input.snapshot;
    const verdict = history.value ? settled(input, last) : 'unknown';
    if (verdict) return verdict;
    if (task.status !== 'stopped' || phase(task) === 'failed' || input.record.role?.isOffDuty) return 'inapplicable';

    const from = downSince(input);
    const due = dueBack(input, from);
    const [run] = history.value?.runs ?? [];
    const fix = run ? undefined : resume(input);
    const busy = input.record.instanceBusy;
    if (due === undefined && busy && busy.at > from - INSTANCE_STOPS_WITHIN) {
      const isBack = instance.value?.status === 'available';
      const next = isBack
        ? 'The instance is available again, and the task has not resumed.'
        : 'It cannot resume until the instance is available. DMS may then resume it by itself.';
      const lines = present([next, timeToResume(input)]);
      const says = `stopped while its instance was in state ${busy.status}`;
      return { level: 'warning', says, from, evidence: from, lines, fix: isBack ? fix : undefined };
    }
    if (due === undefined) {
      const lines = present([
        'If a person or a script stopped it, CloudTrail says who.',
        wayBack(input),
        timeToResume(input),
      ]);
      return { level: 'warning', says: 'was stopped from outside the bot', from, evidence: from, lines, fix };
    }
    // A Run that takes up a task does not undo the stop that was told already. A `stop` does call off an owed resume.
    if (at < due)
      return isActive(last) && last?.from === from && last.level !== 'critical' ? 'unknown' : 'inapplicable';
    const why = run ? `"${run.title}" is waiting.` : `It is ${phaseInWords(task)}, and nothing will resume it.`;
    const stop = ownStop(input.snapshot);
    const failure =
      stop?.failedAt &&
      `"${stop.title}" could not resume it, and its message says why. If it should stay stopped: \`/dms stop ${task.name}\`.`;
    const says = `has been stopped for over ${duration(due - from)}`;
    return {
      // Whoever approved the stop went to sleep on the promise of a resume.
      level: owedSince(input.snapshot) ? 'critical' : 'warning',
      says,
      from,
      evidence: from,
      lines: present([failure || why, wayBack(input), timeToResume(input)]),
      fix,
    };
  },
};

export const stuck: Condition = {
  kind: 'stuck',
  check(input) {
    const { task, at } = input.snapshot;
    const from = input.record.phaseSince;
    const limit = STUCK_AFTER[task.serverless ? 'serverless' : 'provisioned'];
    // A premigration assessment can take hours.
    if (task.status === 'testing') return 'inapplicable';
    if (!inPassing.includes(phase(task)) || at - from < limit) return isRunning(task) ? 'clear' : 'inapplicable';
    return {
      level: 'warning',
      says: `has been ${phaseInWords(task)} for over ${duration(limit)}`,
      from,
      lines: present([
        'DMS takes no start or stop in this state. Check its instance and endpoints.',
        timeToResume(input),
      ]),
    };
  },
};

export const loadFinished: Condition = {
  kind: 'load-finished',
  check({ snapshot: { task, history, at }, record }, last) {
    const { loadStartedAt, loadFinishedAt: until = 0, load } = task;
    const isNews = until > record.since && until !== last?.until && at - until < DAY;
    // A Run that follows the load says so itself, and a load that left tables behind has an alert of its own.
    const isToldElsewhere = history.value?.runs.some(({ conductsStops }) => conductsStops) || load?.errored;
    const isOver = ['loading', 'failed', ...inPassing].every((other) => other !== phase(task));
    const isLongPast = (task.startedAt ?? 0) > until;
    if (!isNews || isToldElsewhere || !isOver || isLongPast) return 'clear';
    const took = loadStartedAt ? ` in ${duration(until - loadStartedAt)}` : '';
    const next = hasCdc(task) && `It is ${phaseInWords(task)} now.`;
    const lines = present([load && `${plural(load.loaded, 'table')}${took}.`, next]);
    return { level: 'info', says: 'has finished loading', from: until, until, lines };
  },
};

export const restarts: Condition = {
  kind: 'restart-loop',
  check({ snapshot }, last) {
    const trouble = restartLoop(snapshot, isActive(last));
    if (!trouble) return isRunning(snapshot.task) ? 'clear' : 'inapplicable';
    const upFor = snapshot.at - (recentRestarts(snapshot).at(-1) ?? 0);
    const { level, says, evidence: lines } = trouble;
    return { level, says, lines, easing: upFor > RESTART_LOOP.within / RESTART_LOOP.restarts };
  },
};

export const stalledLoad: Condition = {
  kind: 'stalled-load',
  check({ snapshot, limits, direction }, last) {
    const { task } = snapshot;
    if (direction === 'validation-only') return 'inapplicable';
    const hasLoaded = phase(task) !== 'loading' || (task.loadFinishedAt && !isReloading(task));
    if (hasLoaded) return isRunning(task) || phase(task) === 'load complete' ? 'clear' : 'inapplicable';
    const [still, trouble] = [standstill(snapshot), stall(snapshot, limits)];
    if (!still) return 'unknown';
    if (!trouble) return 'clear';
    // The metrics that a tick reads go back only an hour.
    const from = last && isActive(last) ? Math.min(last.from, still.from) : still.from;
    return { level: trouble.level, says: `has loaded no rows for ${duration(still.until - from)}`, from };
  },
};
