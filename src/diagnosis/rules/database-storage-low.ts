import { sides } from '../../dms/database.ts';
import { size } from '../../dms/units.ts';
import type { Rule, Verdict } from '../rule.ts';

const LEAST_FREE_SHARE = 0.05;

export const databaseStorageLow: Rule = {
  id: 'database-storage-low',
  about: 'RDS shows 5% or less of the storage of the source or the target free.',
  explains: ['target-blocked', 'task-failed', 'tables-errored'],
  check: (facts) =>
    sides.flatMap((side): Verdict[] => {
      const { database, level } = facts[side];
      const free = level('databaseFreeDisk');
      const isFull = database?.status === 'storage-full';
      if (!isFull && !(free !== undefined && free <= LEAST_FREE_SHARE * (database?.storageBytes ?? 0))) return [];
      return [
        {
          severity: isFull || free === 0 ? 'critical' : 'warning',
          confidence: 'certain',
          title: `The ${side} database is running out of storage`,
          evidence: [`${database?.id} has ${size(free ?? 0)} free of ${size(database?.storageBytes ?? 0)}.`],
          advice: 'Add storage now. RDS allows the next increase only hours later.',
        },
      ];
    }),
};
