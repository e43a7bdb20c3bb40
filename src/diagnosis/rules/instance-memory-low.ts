import { capacity } from '../../dms/instance.ts';
import { reading } from '../../dms/signals.ts';
import { isRunning } from '../../dms/task.ts';
import { count, MB } from '../../dms/units.ts';
import type { Rule } from '../rule.ts';

const LEAST_FREE_SHARE = 0.05;

export const instanceMemoryLow: Rule = {
  id: 'instance-memory-low',
  check(snapshot) {
    const free = reading(snapshot, 'freeMemory');
    const instance = snapshot.instance.value;
    const total = instance && capacity(instance.class)?.memoryBytes;
    if (!isRunning(snapshot.task) || !free || !total || free.value / total > LEAST_FREE_SHARE) return undefined;
    const swap = reading(snapshot, 'swap');
    return {
      severity: 'warning',
      title: 'Instance: it is short of memory',
      evidence: [
        `${count(free.value / MB)} MB free on ${instance.class}${swap ? `, with ${count(swap.value / MB)} MB of swap in use` : ''}.`,
      ],
      advice: 'Use a larger class, or move a task to another instance.',
    };
  },
};
