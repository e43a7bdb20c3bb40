import { phaseInWords } from '../dms/phase.ts';
import { sum } from '../dms/signals.ts';
import type { Snapshot } from '../dms/snapshot.ts';
import { isAtRest, isRunning } from '../dms/task.ts';
import { plural, some } from '../dms/units.ts';
import { contradiction, drainMetrics } from './drained.ts';
import { type Evidence, FIRM, type Freeze, fail, type Gate, replicators, withPart } from './gate.ts';
import { hasMoved } from './quiet.ts';

type Handover = NonNullable<Freeze['handover']>;

const LOST = 'The target may lack changes. Do not switch: roll back.';

function forwardIsDone(snapshot: Snapshot, freeze: Freeze, { sealedAt }: Handover, evidence: Evidence) {
  const { task } = snapshot;
  const drained = freeze.counters[task.arn];
  const stop = `\`stop ${task.name}\`, then roll back.`;
  if ((task.startedAt ?? 0) > sealedAt)
    return [fail(snapshot, 'forward-restarted', 'was started after its seal', stop, FIRM)];
  if (!isAtRest(task))
    return [fail(snapshot, 'forward-running', `is ${task.status}, not stopped`, 'Wait for it to stop.', FIRM)];
  const late = contradiction(snapshot, drained?.at ?? 0, evidence);
  return [
    task.status !== 'stopped' &&
      fail(
        snapshot,
        'forward-failed',
        `is ${phaseInWords(task)}`,
        'Check that DMS will not restart it, then waive G13.',
      ),
    hasMoved(snapshot, drained, evidence.limits.markerTable, {
      since: freeze.marker ? 'after the marker' : 'after it had drained',
      action: LOST,
    }),
    ...withPart(snapshot, 'metrics', () => [
      late && { ...late, problem: `${late.problem}, by its last datapoint`, action: LOST },
    ]),
  ];
}

function reverseIsOn(snapshot: Snapshot, { positioned, cleared }: Handover, forwardStop: number) {
  const { task } = snapshot;
  if (!isRunning(task)) {
    const action = 'Start it from a position after the forward stop, or sign for having no way back by waiving G13.';
    return fail(snapshot, 'reverse-not-running', `is ${phaseInWords(task)}`, action);
  }
  const began = positioned.includes(task.arn) ? task.startedAt : (task.freshStartedAt ?? task.startedAt);
  if ((began ?? 0) < forwardStop) {
    const problem = "runs from before the forward stop, and replays the forward tasks' writes onto the old source";
    return fail(snapshot, 'reverse-replays', problem, `\`stop ${task.name}\` now.`, FIRM);
  }
  // DMS does not show the position that a person gave, but an early one gives itself away.
  const changes = sum((snapshot.tables.value ?? []).map((table) => table.changes));
  const action =
    'Its position is too early, or something writes to the target. Waive G13 if they are from a trial run.';
  const problem = `has counted ${plural(changes, 'change')} before the switch`;
  return !cleared && changes > 0 && fail(snapshot, 'reverse-early', problem, action, { marks: { changes } });
}

export const lastStop = (snapshots: Snapshot[]): number =>
  Math.max(0, ...snapshots.map(({ task }) => task.stoppedAt ?? 0));

export const handover: Gate = {
  id: 'G13',
  name: 'Handover',
  parts: ['tables', 'metrics'],
  metrics: drainMetrics,
  check(evidence) {
    const { freeze, reverse } = evidence;
    if (!freeze?.handover)
      return [fail(undefined, 'not-sealed', 'The forward tasks are not sealed', 'Drain them.', FIRM)];
    const { handover } = freeze;
    const { unattested } = handover;
    const forward = replicators(evidence);
    return [
      ...forward.flatMap((snapshot) => forwardIsDone(snapshot, freeze, handover, evidence)),
      ...reverse.map((snapshot) => reverseIsOn(snapshot, handover, lastStop(forward))),
      unattested.length > 0 &&
        fail(undefined, 'unattested', `Nobody has attested: ${some(unattested)}`, 'Do it.', FIRM),
    ];
  },
  notes: ({ reverse }) => [
    reverse.length === 0 && 'There is no reverse task: what is written after the switch has no way back.',
  ],
};
