import { inForce } from '../../dms/settings/values.ts';
import { reading } from '../../dms/signals.ts';
import { count } from '../../dms/units.ts';
import { present } from '../../view/view.ts';
import { lagging, logged } from '../lagging.ts';
import type { Rule } from '../rule.ts';

export const targetApplySlow: Rule = {
  id: 'target-apply-slow',
  check(snapshot, limits) {
    const symptom = lagging(snapshot, limits);
    if (symptom?.side !== 'target' || symptom.draining) return undefined;
    const [read, applied, waiting] = (['readRate', 'applyRate', 'backlog'] as const).map((name) =>
      reading(snapshot, name),
    );
    const oneByOne = snapshot.settings.value && !inForce(snapshot.settings.value, 'BatchApplyEnabled');
    return {
      severity: symptom.severity,
      title: 'Target side: changes are applied more slowly than they arrive',
      evidence: present([
        symptom.evidence,
        read && applied && `${count(read.value)} rows a second come in, and ${count(applied.value)} are applied.`,
        waiting?.value && `${count(waiting.value)} changes are waiting.`,
        logged(snapshot, 'swap-files-full') &&
          'DMS paused reading to wait for the target, which also raises source lag.',
        oneByOne && 'Batch apply is off, so one thread applies one change at a time.',
      ]),
      advice: 'Check that the busiest target tables have indexes on their keys, and that nothing locks them.',
      fix: oneByOne
        ? { label: 'Turn on batch apply', settings: { 'TargetMetadata.BatchApplyEnabled': true } }
        : undefined,
    };
  },
};
