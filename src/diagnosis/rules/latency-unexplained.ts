import { lagging } from '../lagging.ts';
import type { Rule } from '../rule.ts';

export const latencyUnexplained: Rule = {
  id: 'latency-unexplained',
  check(snapshot, limits) {
    const symptom = lagging(snapshot, limits);
    if (!symptom || symptom.side || symptom.draining) return undefined;
    return {
      severity: symptom.severity,
      title: 'It is behind, and without source lag the side cannot be told',
      evidence: [symptom.evidence],
    };
  },
};
