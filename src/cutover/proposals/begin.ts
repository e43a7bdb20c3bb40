import { pick } from 'es-toolkit';
import type { Draft } from '../../changes/draft.ts';
import { sealInWords } from '../../changes/hazards.ts';
import { timeLeftFact } from '../../changes/proposals/proposal.ts';
import type { Migration } from '../../migration/migration.ts';
import type { Runbook } from '../../migration/runbook.ts';
import { need } from '../../snapshot/snapshot.ts';
import { Refusal } from '../../util/refusal.ts';
import { timeAndDay } from '../../util/times.ts';
import { duration, plural } from '../../util/units.ts';
import { present } from '../../view/view.ts';
import { asPlanned } from '../fresh-reverse.ts';
import type { Evidence } from '../gates/gate.ts';
import { judge, stages } from '../gates/judge.ts';
import { gatesInWords, toGateReport } from '../gates/report.ts';
import { pathOf } from '../pause/path.ts';
import { routeOf } from '../pause/route.ts';
import { ON_ABORT, switchSteps } from '../pause/steps.ts';
import { pathInWords, TRIAL_WRITES } from '../pause/words.ts';
import { cutoverSteps } from '../plan.ts';
import { rehearsalSteps, switchRehearsalSteps } from '../rehearsal.ts';
import type { GateInput } from '../steps/read-gates.ts';
import type { CutoverStore } from '../store.ts';
import { namesOf, partsOf, recordFor } from './tasks.ts';

function refuseIfBusy({ forward, reverse }: Evidence): void {
  for (const snapshot of [...forward, ...reverse]) {
    const { seal, runs } = need(snapshot, 'history');
    const [run] = runs;
    if (run) throw new Refusal(`${snapshot.task.name} is in the middle of ${run.title}. Let that end, or cancel it.`);
    if (seal) throw new Refusal(`${snapshot.task.name} is ${sealInWords(seal)}`);
  }
}

export interface Beginning {
  migration: Migration;
  runbook: Runbook;
  rehearsal: boolean;
  abortBy: number;
  /** People do every step, whatever the config allows. */
  byHand?: boolean;
}

export async function proposeCutover(
  cutovers: CutoverStore,
  { evidence: found, waivers }: GateInput,
  beginning: Beginning,
): Promise<Draft> {
  const evidence = asPlanned(found);
  const { fresh = [], obstacles = [] } = found.wayBack ?? {};
  const { migration, runbook, rehearsal, abortBy } = beginning;
  const { forward, reverse, now } = evidence;
  refuseIfBusy(found);
  for (const snapshot of forward) need(snapshot, 'tables');
  const stops = runbook.steps.some(({ step }) => step === 'stop-forward');
  const isReal = stops && !rehearsal;
  const last = (await cutovers.ledger(migration.name)).rehearsal;
  const [first] = forward;
  const kind = rehearsal ? 'Rehearsal' : stops ? 'Cutover' : `Runbook ${runbook.name}`;
  const path = stops && !beginning.byHand ? pathOf(migration, routeOf(migration, evidence, false), runbook) : undefined;
  const automated = path && path.kind !== 'manual' ? path : undefined;
  const steps = automated
    ? rehearsal
      ? switchRehearsalSteps(runbook, evidence)
      : switchSteps(runbook, evidence, automated)
    : (rehearsal ? rehearsalSteps : cutoverSteps)(runbook, evidence);
  return {
    title: `${kind} of ${migration.name}`,
    parts: [
      ...partsOf(found),
      ...fresh.map(({ standIn, text }) => ({
        snapshot: standIn,
        proposal: { title: '', steps: [], isNew: true, texts: [text] },
      })),
    ],
    together: true,
    exclusive: isReal,
    steps,
    onAbort: automated && isReal ? ON_ABORT : undefined,
    risks: present([
      isReal &&
        `It hands over to the target. ${automated ? 'When an operator taps Switch, writes pause and traffic moves. Then' : 'Once drained,'} the bot stops and seals ${namesOf(forward)} without asking again.`,
      isReal && reverse.length > 0 && `The old source then takes the target's writes, through ${namesOf(reverse)}.`,
      isReal && reverse.length === 0 && 'There is no reverse task, so writes made after the switch have no way back.',
      ...(isReal ? fresh.flatMap(({ risks }) => risks) : []),
    ]),
    facts: present([
      ['Runbook', runbook.name],
      path && ['Path', pathInWords(path)],
      ...fresh.map(({ task, inWords }): [string, string] => [
        `${isReal ? 'Creates' : 'A real one creates'} ${task.name}`,
        `${inWords}. It is CDC-only with DO_NOTHING, and is created once its start point is fixed`,
      ]),
      obstacles[0] && ['Cannot create a reverse task', obstacles[0].message],
      [
        'Covers',
        `${plural(forward.length, 'forward task')} and ${plural(forward.flatMap(({ tables }) => tables.value ?? []).length, 'table')}`,
      ],
      ['Gates now', gatesInWords(toGateReport(judge(stages.freeze, evidence, waivers), now))],
      isReal && ['Abort by', `${timeAndDay(abortBy)}, in ${duration(abortBy - now)}`],
      isReal && ['Rehearsed', last ? timeAndDay(last.at) : 'never'],
      isReal && first && timeLeftFact(first, migration),
      isReal
        ? ['Locks', 'every other change to these tasks, except `stop`']
        : ['Writes', automated ? TRIAL_WRITES : 'none'],
    ]),
    cutover: {
      ...(await recordFor(cutovers, evidence, rehearsal ? 'rehearsal' : 'cutover')),
      runbook: runbook.name,
      fresh: fresh.map((each) => pick(each, ['task', 'model', 'replaces'])),
      abortBy: isReal ? abortBy : undefined,
      rehearsed: last?.took ?? {},
    },
  };
}
