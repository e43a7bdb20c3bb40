import { signatureOf } from '../../dms/log-signatures.ts';
import { phase } from '../../dms/phase.ts';
import type { Rule } from '../rule.ts';

export const taskCrashed: Rule = {
  id: 'task-crashed',
  about: 'The task "stopped abnormally" with no other reason.',
  explains: ['task-failed'],
  check: ({ task, instance, logged }) =>
    phase(task) === 'failed' &&
    signatureOf(task.failure ?? '')?.id === 'task-crashed' &&
    !logged('out-of-memory') && {
      severity: 'critical',
      confidence: 'likely',
      title: "The task's process died, as it does on an instance that is too small",
      evidence: [`DMS says: ${task.failure}`, instance && `It ran on ${instance.class}.`],
      confirm: 'FreeableMemory should have fallen before the stop, and the log should end without an error.',
      advice: 'Use a class with more memory, or fewer tables in one task.',
    },
};
