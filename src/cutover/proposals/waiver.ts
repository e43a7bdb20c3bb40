import { uniq } from 'es-toolkit';
import type { Draft } from '../../changes/draft.ts';
import { gapWords } from '../../signals/gaps.ts';
import { Refusal } from '../../util/refusal.ts';
import { timeAndDay } from '../../util/times.ts';
import { count, some } from '../../util/units.ts';
import { present } from '../../view/view.ts';
import { gateWord } from '../gates/gate.ts';
import { coverFor, type Judged } from '../gates/judge.ts';
import { sentence } from '../gates/report.ts';
import { whole } from '../plan.ts';
import type { CutoverStore } from '../store.ts';

const MOST_SHOWN = 12;

/** To waive one of these is to say that the task's tables were compared, which `status` then believes too. */
const ANSWERED_BY_COMPARING = [...Object.keys(gapWords), 'tables-misplaced', 'tables-remapped'];

export async function proposeWaiver(
  cutovers: CutoverStore,
  { id: gate, name, blockers }: Judged,
  { migration, reason, until }: { migration: string; reason: string; until: number },
): Promise<Draft> {
  const firm = blockers.find((blocker) => blocker.firm);
  if (firm) throw new Refusal(`That cannot be waived: ${sentence(firm)}. ${firm.action}`);
  if (blockers.length === 0)
    throw new Refusal(`The ${gateWord({ name })} gate passes now, so there is nothing to waive.`);
  const covers = await cutovers.packCover(coverFor(blockers));
  const compared = uniq(present(blockers.map(({ id, task }) => ANSWERED_BY_COMPARING.includes(id) && task?.arn)));
  const [shown, rest] = [blockers.slice(0, MOST_SHOWN), blockers.slice(MOST_SHOWN)];
  const others = [...new Set(rest.map((blocker) => `${blocker.task?.name ?? migration} (${blocker.id})`))];
  return {
    title: `Waive ${gate} ${name} for ${migration}`,
    parts: [],
    steps: [whole({ kind: 'waive', gate, reason, until, covers, compared })],
    risks: present([...shown.map(sentence), rest.length > 0 && `And ${count(rest.length)} more: ${some(others, 40)}`]),
    facts: [
      ['Reason', reason],
      ['Covers', 'only the above. Anything new, or worse, fails the gate again'],
      ['Expires', timeAndDay(until)],
    ],
  };
}
