import { phase, phaseInWords, plannedStop } from '../../dms/phase.ts';
import { duration } from '../../dms/units.ts';
import type { Rule } from '../rule.ts';

export const taskStopped: Rule = {
  id: 'task-stopped',
  check({ task, at }) {
    const planned = plannedStop(task);
    if (!planned && phase(task) !== 'stopped') return undefined;
    return {
      severity: planned ? 'info' : 'warning',
      title: planned ? 'It waits at a planned stop' : 'It is not running',
      evidence: [`It has been ${phaseInWords(task)}${task.stoppedAt ? ` for ${duration(at - task.stoppedAt)}` : ''}.`],
      advice: 'Nothing reaches the target until it resumes.',
    };
  },
};
