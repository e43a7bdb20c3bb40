import { signatures } from '../../dms/log-signatures.ts';
import { phase, phaseInWords, plannedStop } from '../../dms/phase.ts';
import { duration } from '../../dms/units.ts';
import type { Rule } from '../rule.ts';

export const taskStopped: Rule = {
  id: 'task-stopped',
  about: 'The task is stopped. At a planned stop, or sealed by a cutover, that is only worth knowing.',
  explains: ['source-slot-wal-growth'],
  check({ task, logged, snapshot: { at, history } }) {
    const planned = plannedStop(task);
    if (!planned && phase(task) !== 'stopped') return undefined;
    const isSealed = Boolean(history.value?.seal);
    return {
      severity: planned || isSealed ? 'info' : 'warning',
      confidence: 'certain',
      title: planned
        ? 'It waits at a planned stop'
        : isSealed
          ? 'A cutover has stopped it for good'
          : 'It is not running',
      evidence: [`It has been ${phaseInWords(task)}${task.stoppedAt ? ` for ${duration(at - task.stoppedAt)}` : ''}.`],
      advice: isSealed ? undefined : 'Nothing reaches the target until it resumes.',
      fix:
        planned || isSealed || signatures.some(({ id, unresumable }) => unresumable && logged(id))
          ? undefined
          : { label: 'Resume', verb: 'resume' },
    };
  },
};
