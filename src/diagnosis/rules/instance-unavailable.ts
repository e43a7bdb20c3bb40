import { phase } from '../../dms/phase.ts';
import { ANY_SLOWNESS, type Rule } from '../rule.ts';

export const instanceUnavailable: Rule = {
  id: 'instance-unavailable',
  about: 'The replication instance is in a state other than available.',
  explains: ['task-failed', 'task-stopped', ...ANY_SLOWNESS],
  check({ instance, task, slow }) {
    if (!instance || ['available', 'storage-full', 'unknown'].includes(instance.status)) return undefined;
    const isBroken = /failed|incompatible|inaccessible/.test(instance.status);
    return {
      severity: isBroken || phase(task) === 'failed' ? 'critical' : (slow?.severity ?? 'info'),
      confidence: 'certain',
      title: `Instance: it is ${instance.status}`,
      evidence: [`${instance.name} is in state ${instance.status}.`],
      advice: isBroken
        ? 'Check its subnets, its KMS key and the role dms-vpc-role.'
        : 'Wait for it. A reboot errors the tables that were loading.',
    };
  },
};
