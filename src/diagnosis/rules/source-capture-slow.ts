import { lagging } from '../lagging.ts';
import type { Rule } from '../rule.ts';

export const sourceCaptureSlow: Rule = {
  id: 'source-capture-slow',
  check(snapshot, limits) {
    const symptom = lagging(snapshot, limits);
    if (symptom?.side !== 'source' || symptom.draining) return undefined;
    return {
      severity: symptom.severity,
      title: 'Source side: DMS reads changes late',
      evidence: [symptom.evidence, 'Target lag includes source lag, so most of the delay comes before the target.'],
      advice: 'Look on the source for a long open transaction, a burst of log, or slow disks.',
    };
  },
};
