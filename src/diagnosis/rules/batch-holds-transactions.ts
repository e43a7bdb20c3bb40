import { type Rule, TARGET_LAG } from '../rule.ts';
import { suspect } from '../words.ts';

export const batchHoldsTransactions: Rule = {
  id: 'batch-holds-transactions',
  about: 'Batch apply keeps whole transactions for an Oracle target, which is behind while memory is short.',
  explains: ['instance-memory-low', ...TARGET_LAG],
  check: ({ target, setting, memoryLow }) =>
    target.behind &&
    target.engine === 'oracle' &&
    memoryLow &&
    setting('BatchApplyEnabled') === true &&
    setting('BatchApplyPreserveTransaction') === true &&
    suspect(target.behind, 'possible', {
      title: 'Target side: batches hold long transactions in memory',
      evidence: ['BatchApplyPreserveTransaction is on, and the instance is short of memory.'],
      query: 'transactions',
      advice:
        'Shorten the transactions or add memory. Turning the setting off lets the target hold half of a transaction.',
    }),
};
