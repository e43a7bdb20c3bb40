import { phase } from '../../dms/phase.ts';
import { inForce } from '../../dms/settings/values.ts';
import { reading } from '../../dms/signals.ts';
import { plural } from '../../dms/units.ts';
import type { Rule } from '../rule.ts';

const MOST_SLOTS = 49;
const IDLE_CPU_PERCENT = 60;

export const fullLoadTooFewSlots: Rule = {
  id: 'full-load-too-few-slots',
  check(snapshot) {
    const { task, settings } = snapshot;
    const cpu = reading(snapshot, 'instanceCpu');
    if (phase(task) !== 'loading' || !task.load || !settings.value || !cpu || cpu.value > IDLE_CPU_PERCENT)
      return undefined;
    const slots = Number(inForce(settings.value, 'MaxFullLoadSubTasks'));
    if (slots >= MOST_SLOTS || task.load.loading < slots || task.load.queued < slots) return undefined;
    const more = Math.min(MOST_SLOTS, slots * 2);
    return {
      severity: 'warning',
      title: 'Full load: tables queue for a slot while the instance idles',
      evidence: [
        `All of ${plural(slots, 'slot')} in use, ${plural(task.load.queued, 'table')} queued, and CPU at ${Math.round(cpu.value)}%.`,
      ],
      advice: 'Each slot is one more query on the source. Changing this restarts the tables that are loading now.',
      fix: { label: `Load ${more} tables at once`, settings: { 'FullLoadSettings.MaxFullLoadSubTasks': more } },
    };
  },
};
