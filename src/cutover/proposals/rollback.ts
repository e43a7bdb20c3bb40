import type { Draft } from '../../changes/draft.ts';
import { driftRisks } from '../../changes/guards/drift.ts';
import { isRunning } from '../../dms/task.ts';
import type { Migration } from '../../migration/migration.ts';
import type { Store } from '../../ports.ts';
import type { Run } from '../../runs/run.ts';
import { stepOf } from '../../runs/run.ts';
import type { Seal } from '../../snapshot/history.ts';
import { sealStore } from '../../tracking/seals.ts';
import { Refusal } from '../../util/refusal.ts';
import { some } from '../../util/units.ts';
import { present } from '../../view/view.ts';
import type { Evidence } from '../gates/gate.ts';
import { judge } from '../gates/judge.ts';
import { lostOnTheWayBack } from '../gates/logs.ts';
import { sentence } from '../gates/report.ts';
import { wayBackHolds } from '../gates/way-back.ts';
import { pathOf } from '../pause/path.ts';
import { routeOf } from '../pause/route.ts';
import { ON_ABORT, switchBackSteps } from '../pause/steps.ts';
import { pathInWords } from '../pause/words.ts';
import { downtime, extentOf, hasReached, hasSwitched, isAutomated, isDone } from '../progress.ts';
import { goneSince, planRollback } from '../rollback.ts';
import { type Standing, writesNow } from '../states.ts';
import { WOULD_REPLAY } from '../steps/handover.ts';
import { cutoverStore } from '../store.ts';
import { namesOf, partsOf, recordFor } from './tasks.ts';

/** A marker shows that a reverse task has caught up, and not that it began in the right place. */
const isReverseProven = (cutover: Run) =>
  hasSwitched(cutover) && (!isAutomated(cutover) || isDone(stepOf(cutover, 'see-reverse')));

/** The steps of a rollback that the bot or hooks perform, or else why people must. */
function switchBack(migration: Migration, evidence: Evidence, cutover: Run, state: Standing['state']) {
  // A pause that fails reopens the target, and the source may be open already.
  if (state === 'rollback-stopped') return { path: 'By hand: an earlier rollback may have moved traffic already' };
  // Its tables' sequences would not be moved.
  if (goneSince(cutover, evidence).length > 0) return { path: 'By hand: a forward task has been deleted' };
  const { reverse } = evidence;
  const path = pathOf(migration, routeOf(migration, evidence, true));
  const isCarrying = isReverseProven(cutover) && reverse.every(({ task }) => isRunning(task));
  if (path.kind === 'manual' || !isCarrying)
    return {
      path:
        path.kind === 'manual'
          ? pathInWords(path)
          : 'By hand: no reverse task is known to carry every write since the switch',
    };
  return {
    path: pathInWords(path),
    plan: {
      steps: switchBackSteps(evidence, cutover),
      onAbort: ON_ABORT,
      risks: [
        `When an operator taps Switch back, writes pause on the target, ${namesOf(reverse)} brings the last of them back, and traffic moves to the source.`,
        `The seal is lifted, and the forward tasks stay stopped: ${WOULD_REPLAY}.`,
      ],
    },
  };
}

/** The ways in which reverse tasks that look well leave the source without some of the target's writes. */
function lossesSince(seal: Seal, evidence: Evidence, cutover: Run | undefined): string[] {
  const { reverse, scope } = evidence;
  const missed = [
    ...lostOnTheWayBack(evidence, seal.at).map(sentence),
    ...reverse.flatMap(({ task }) => {
      const reshaped = scope.reshaped?.[task.arn] ?? [];
      return reshaped.length > 0 ? `${task.name} has run with other mappings for ${some(reshaped)}` : [];
    }),
  ];
  // Without the forward tasks, nothing says which tables a reverse task that is gone was for.
  const gone = goneSince(cutover, evidence).length > 0 ? goneSince(cutover, evidence, 'reverse') : [];
  const uncarried = [
    ...judge([wayBackHolds], evidence).flatMap(({ blockers }) => blockers.map(sentence)),
    ...gone.map(({ name }) => `${name} has been deleted`),
  ];
  const isLive = reverse.length > 0 && extentOf(cutover, true) === 'live';
  return [
    ...missed.map((loss) => `${loss}. Writes that it missed are LOST by a rollback: compare the tables first.`),
    ...(isLive ? uncarried : []).map((gap) => `Writes that no task carries back are LOST: ${gap}.`),
  ];
}

export async function proposeRollback(
  store: Store,
  evidence: Evidence,
  { migration, state, cutover, open }: Standing,
  config: Migration,
  byHand: boolean,
): Promise<Draft> {
  const seals = await sealStore(store).all();
  const gone = goneSince(cutover, evidence);
  const forward = [...evidence.forward.map(({ task }) => task), ...gone];
  const [seal]: Seal[] = present(forward.map(({ arn }) => seals.get(arn)?.seal));
  if (!seal && !cutover)
    throw new Refusal(
      `${migration} has no cutover to roll back, and no task is sealed, so there is nothing to do. ${writesNow(state)}`,
    );
  const span = cutover && downtime(cutover);
  const back =
    !byHand && seal && cutover && hasReached(cutover, 'switch')
      ? switchBack(config, evidence, cutover, state)
      : undefined;
  const plan = back?.plan ?? planRollback(evidence, cutover, seal);
  const record = await recordFor(cutoverStore(store), evidence, 'rollback');
  const resumed = plan.steps?.find(({ action }) => action.kind === 'resume-forward')?.tasks ?? [];
  const drifts = await driftRisks(
    store,
    [config],
    evidence.forward
      .filter(({ task }) => resumed.includes(task.arn))
      .map((snapshot) => ({ snapshot, work: 'resume', loads: [] })),
  );
  return {
    title: `Rollback of ${migration}`,
    parts: partsOf(evidence),
    together: true,
    exclusive: true,
    replaces: open?.id,
    ...plan,
    risks: [
      ...(seal ? lossesSince(seal, evidence, cutover) : []),
      ...(plan.risks ?? []),
      ...drifts.map(([, { reason }]) => reason),
    ],
    facts: present([
      cutover && ['Now', writesNow(state)],
      back && ['Path', back.path],
      (state === 'switching' || state === 'handing-over') &&
        cutover &&
        isAutomated(cutover) && [
          'Safer',
          'let the cutover start its reverse task first. A rollback then loses nothing',
        ],
      open &&
        !seal &&
        !isAutomated(open) && ['Meanwhile', 'the cutover goes on, but stops no task while this preview is open'],
    ]),
    cutover: {
      ...record,
      // Their seals are lifted too.
      pinned: [...record.pinned, ...gone],
      downSince: span?.until ? undefined : span?.since,
      undoes: { cutover: cutover?.id, reach: extentOf(cutover, seal !== undefined) },
    },
  };
}
