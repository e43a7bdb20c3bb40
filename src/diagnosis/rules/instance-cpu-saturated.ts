import { phase } from '../../dms/phase.ts';
import { reading } from '../../dms/signals.ts';
import { isRunning } from '../../dms/task.ts';
import { plural } from '../../dms/units.ts';
import { present } from '../../view/view.ts';
import { lagging } from '../lagging.ts';
import type { Rule } from '../rule.ts';

const SATURATED_PERCENT = 90;

export const instanceCpuSaturated: Rule = {
  id: 'instance-cpu-saturated',
  check(snapshot, limits) {
    const cpu = reading(snapshot, 'instanceCpu');
    const symptom = lagging(snapshot, limits);
    if (!cpu || cpu.value < SATURATED_PERCENT || !(symptom || phase(snapshot.task) === 'loading')) return undefined;
    const others = snapshot.siblings.value?.filter(isRunning).length;
    return {
      severity: symptom?.severity ?? 'warning',
      title: 'Instance: its CPU is saturated',
      evidence: present([
        `CPU is at ${Math.round(cpu.value)}% on ${snapshot.instance.value?.class}.`,
        others && `${plural(others, 'other task')} running there.`,
      ]),
      advice: 'Use a larger class, or move a task to another instance.',
    };
  },
};
