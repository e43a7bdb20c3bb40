import { fullName, inState } from '../../dms/tables.ts';
import { plural, some } from '../../dms/units.ts';
import type { Rule } from '../rule.ts';

export const tablesErrored: Rule = {
  id: 'tables-errored',
  check({ task, tables }) {
    const names = inState(tables.value ?? [], 'errored').map(fullName);
    const errored = Math.max(names.length, task.load?.errored ?? 0);
    if (errored === 0) return undefined;
    return {
      severity: 'critical',
      title: `${plural(errored, 'table')} errored and left behind`,
      evidence: [
        names.length > 0 ? `In state "Table error": ${some(names)}.` : 'DMS counts them, and did not name them.',
      ],
      advice: 'Lag does not count them, and a resume does not retry them. Mend the error in the log, then reload them.',
    };
  },
};
