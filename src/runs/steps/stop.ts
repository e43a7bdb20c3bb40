import { phase } from '../../dms/phase.ts';
import { isAtRest, isRunning } from '../../dms/task.ts';
import { digest } from '../../records.ts';
import { reloadRisk, tablesToLoad, wasApproved } from '../hazards.ts';
import { type ActionOf, ask, isAwaited, type Look, type Move, type StepKind } from '../step-kind.ts';

/** A load that began after the preview, by a reload from the console for one, was not part of the approval. */
export function unapprovedLoad(look: Look, button: string): Move | undefined {
  const loads = tablesToLoad(look.snapshot);
  if (wasApproved(loads, look.subject)) return undefined;
  return ask(look, {
    key: `load-${digest(loads)}`,
    title: `${look.subject.name} has unfinished tables that the preview did not show`,
    lines: [reloadRisk(look.snapshot, loads)],
    button,
    risky: true,
  });
}

export const stop: StepKind<ActionOf<'stop'>> = {
  label: () => 'Stop',
  parts: (outcome) => (outcome?.sent ? [] : ['tables', 'settings']),
  decide(look) {
    const { task } = look.snapshot;
    if (isAtRest(task)) {
      if (!look.outcome.sent) return { do: 'skip', note: `it was ${task.status} already` };
      return { do: 'finish', note: phase(task) === 'failed' ? 'it failed while stopping' : undefined };
    }
    if (!isRunning(task) || isAwaited(look)) return { do: 'poll', note: `DMS says ${task.status}` };
    return (!look.outcome.sent && unapprovedLoad(look, 'stop anyway')) || { do: 'send', write: { call: 'stop' } };
  },
};
