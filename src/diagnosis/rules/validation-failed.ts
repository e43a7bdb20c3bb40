import { sum } from '../../dms/signals.ts';
import { fullName } from '../../dms/tables.ts';
import { plural, some } from '../../dms/units.ts';
import type { Rule } from '../rule.ts';

export const validationFailed: Rule = {
  id: 'validation-failed',
  about: 'Table statistics show rows that failed validation.',
  check({ snapshot: { tables } }) {
    const failing = tables.value?.filter(({ validation }) => validation?.failed) ?? [];
    return (
      failing.length > 0 && {
        severity: 'critical',
        confidence: 'certain',
        title: 'Source and target differ',
        evidence: [
          `${plural(sum(failing.map(({ validation }) => validation?.failed ?? 0)), 'row')} failed validation, in ${some(failing.map(fullName))}.`,
        ],
        query: 'validation',
        advice: 'Look for cut LOBs, skipped errors, another writer, or a stop before the last changes arrived.',
      }
    );
  },
};
