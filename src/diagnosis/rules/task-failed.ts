import { phase, whyStopped } from '../../dms/phase.ts';
import { present } from '../../view/view.ts';
import type { Rule } from '../rule.ts';

export const taskFailed: Rule = {
  id: 'task-failed',
  check({ task, logs }) {
    if (phase(task) !== 'failed') return undefined;
    const error = logs.value?.findings.find(({ id }) => id === 'error');
    return {
      severity: 'critical',
      title: 'The task has failed',
      evidence: present([`DMS says: ${whyStopped(task)}`, error && `First error in its log: ${error.sample}`]),
      advice: 'Mend the cause, then resume.',
    };
  },
};
