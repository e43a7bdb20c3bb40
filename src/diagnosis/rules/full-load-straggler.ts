import { phase } from '../../dms/phase.ts';
import { fullName, inState } from '../../dms/tables.ts';
import { count, duration, MINUTE, plural } from '../../dms/units.ts';
import type { Rule } from '../rule.ts';

const ALONE_FOR = 10 * MINUTE;

export const fullLoadStraggler: Rule = {
  id: 'full-load-straggler',
  check({ task, tables: { value: tables = [] }, at }) {
    const [straggler, ...others] = inState(tables, 'loading', 'queued');
    const loaded = inState(tables, 'loaded');
    if (phase(task) !== 'loading' || !straggler?.loadStartedAt || others.length > 0 || loaded.length === 0)
      return undefined;
    const alone =
      at - loaded.reduce((last, table) => Math.max(last, table.loadFinishedAt ?? 0), straggler.loadStartedAt);
    if (alone < ALONE_FOR) return undefined;
    return {
      severity: 'warning',
      title: `Full load: everything waits for ${fullName(straggler)}`,
      evidence: [
        `It has loaded alone for ${duration(alone)}, and is at ${count(straggler.rows)} rows.`,
        `${plural(loaded.length, 'other table')} finished.`,
      ],
      advice: 'More slots will not help one table. Split it with a parallel-load rule; it then loads again from row 0.',
    };
  },
};
