import { catchUpTime } from '../../dms/signals.ts';
import { duration } from '../../dms/units.ts';
import { lagging } from '../lagging.ts';
import type { Rule } from '../rule.ts';

export const catchingUp: Rule = {
  id: 'catching-up',
  check(snapshot, limits) {
    const symptom = lagging(snapshot, limits);
    const eta = symptom && catchUpTime(symptom.target);
    if (!symptom || eta === undefined) return undefined;
    return {
      severity: 'info',
      title: `Catching up, in about ${duration(eta)} at this rate`,
      evidence: [symptom.evidence],
    };
  },
};
