import { type Board, blockedGates, isClear, toBoard } from '../../gates/board.ts';
import type { Gate } from '../../gates/gate.ts';
import { handover } from '../../gates/handover.ts';
import { judge, stages } from '../../gates/judge.ts';
import type { Question, Run } from '../run.ts';
import type { ActionOf, WholeLook, WholeMove, WholeStepKind } from '../step-kind.ts';
import { asBefore, freshClick, inspectGates, keepWatch, paceOf, type Sight } from './inspect.ts';
import { isRehearsal } from './progress.ts';

type Stage = keyof typeof stages;

export const notMeasured = (...gates: Gate[]): Board['gates'] =>
  gates.map(({ id, name }) => ({ id, name, result: 'not measured' }));

/** A rehearsal stops nothing, so there is no handover to judge. */
function judged(look: WholeLook, stage: Stage, sight: Sight) {
  const { evidence, waivers } = sight;
  const skipped = isRehearsal(look.run) && stage === 'handover';
  const gates = skipped
    ? judge(stages.handover.slice(0, -1), { ...evidence, freeze: undefined }, waivers)
    : judge(stages[stage], evidence, waivers);
  const board = toBoard(gates, evidence.now);
  if (skipped) board.gates.push(...notMeasured(handover));
  return { board, ...paceOf(look, sight, gates) };
}

export const blockedBy = (board: Board): string => `blocked by ${blockedGates(board).join(', ')}`;

/** Only a rehearsal may walk past a gate. */
export function walkPast(look: WholeLook, board: Board): WholeMove {
  if (freshClick(look)) return { do: 'skip', note: `a real cutover would have been ${blockedBy(board)}` };
  const title = `A real cutover would be ${blockedBy(board)}`;
  return { do: 'ask', question: { key: 'walk-past', title, lines: [], button: 'note it, go on', risky: false } };
}

export const gates: WholeStepKind<ActionOf<'gates'>, Sight | undefined> = {
  whole: true,
  label: ({ title }) => title,
  parts: () => [],
  inspect: (edges, { action, run, outcome }) => inspectGates(edges, run, outcome, stages[action.stage]),
  decide(look, sight) {
    if (!sight) return asBefore(look);
    const memo = judged(look, look.action.stage, sight);
    if (isClear(memo.board)) return { do: 'finish', memo };
    if (isRehearsal(look.run)) return { ...walkPast(look, memo.board), memo };
    const isLate =
      look.action.stage === 'handover' &&
      memo.board.blockers.some(({ result, waivable }) => result === 'fail' && !waivable);
    const alarm = isLate ? `NO-GO: do not switch ${look.run.migration}. It is ${blockedBy(memo.board)}.` : undefined;
    return { ...keepWatch(look, blockedBy(memo.board)), memo, alarm };
  },
};

function withdrawal({ action, outcome }: WholeLook<ActionOf<'attest'>>, run: Run, board: Board, clicked: boolean) {
  if (!clicked && !outcome.question) return undefined;
  const [verb, undo] =
    action.moment === 'freeze'
      ? ['freeze', 'If writes are frozen already, let them back in or mend this.']
      : ['switch', 'If traffic has moved already, roll back.'];
  const refused = clicked ? ' Done was not accepted, as the gates were checked again.' : '';
  // The time tells one withdrawal from the next, as an alarm is said once for each wording.
  const at = new Date(board.at).toISOString().slice(11, 19);
  return `NO-GO: do not ${verb} ${run.migration}. At ${at} UTC it was ${blockedBy(board)}.${refused} ${undo}`;
}

export const attest: WholeStepKind<ActionOf<'attest'>, Sight | undefined> = {
  whole: true,
  label: ({ title }) => title,
  parts: () => [],
  inspect: async (edges, { action, run, outcome }) =>
    action.stage && inspectGates(edges, run, outcome, stages[action.stage]),
  decide(look, sight) {
    const { action, outcome, run } = look;
    const { title, button, risky = false, stage } = action;
    const clicked = freshClick(look) !== undefined;
    const question: Question = { key: `attest-${outcome.answers.length}`, title, lines: [], button, risky };
    if (!stage) return clicked ? { do: 'finish' } : { do: 'ask', question };
    if (!sight) return asBefore(look);

    const memo = judged(look, stage, sight);
    if (!isClear(memo.board) && !isRehearsal(run))
      return { ...keepWatch(look, blockedBy(memo.board)), memo, alarm: withdrawal(look, run, memo.board, clicked) };
    if (clicked) return { do: 'finish', memo };
    // "Safe to switch" must be withdrawn within seconds. Before the freeze, the check at the click is enough.
    return { ...(stage === 'handover' ? keepWatch(look, '', question) : { do: 'ask', question }), memo };
  },
};
