import { plural } from '../../dms/units.ts';
import { type Rule, SLOW_LOAD } from '../rule.ts';
import { suspect } from '../words.ts';

const USUAL_ROWS = 10_000;
const TINY_ROWS = 2000;

export const fullLoadCommitRateLow: Rule = {
  id: 'full-load-commit-rate-low',
  about: 'CommitRate is under its default of 10,000. Likely when the load is slow and it is 2,000 or less.',
  explains: SLOW_LOAD,
  check({ willLoad, load, setting, memoryLow }) {
    const rows = Number(setting('CommitRate'));
    // In full LOB mode the rate multiplies memory, and is often lowered on purpose.
    return (
      willLoad &&
      rows < USUAL_ROWS &&
      !setting('FullLobMode') &&
      suspect(load?.slow, rows <= TINY_ROWS ? 'likely' : 'possible', {
        title: 'Full load: it commits too often',
        evidence: [`CommitRate is ${plural(rows, 'row')}; the default is 10,000, and the most 50,000.`],
        confirm: 'The target should show many small commits.',
        advice: 'Raise it, if the instance has memory to spare.',
        fix: memoryLow
          ? undefined
          : { label: 'Commit every 10,000 rows', settings: { 'FullLoadSettings.CommitRate': USUAL_ROWS } },
      })
    );
  },
};
