import { reading } from '../../dms/signals.ts';
import { GB, percent } from '../../dms/units.ts';
import { present } from '../../view/view.ts';
import { logged } from '../lagging.ts';
import type { Rule } from '../rule.ts';

/** DMS stops reading the source once the disk is 90% full. */
const LEAST_FREE_SHARE = 0.1;

export const instanceDiskFull: Rule = {
  id: 'instance-disk-full',
  check(snapshot) {
    const free = reading(snapshot, 'freeDisk')?.value;
    const { storageBytes, status } = snapshot.instance.value ?? {};
    const share = free !== undefined && storageBytes ? free / storageBytes : undefined;
    const paused = logged(snapshot, 'disk-full');
    if (!(share === undefined ? paused : share <= LEAST_FREE_SHARE) && status !== 'storage-full') return undefined;
    return {
      severity: 'critical',
      title: 'Instance: its disk is full, so DMS has paused reading',
      evidence: present([
        share !== undefined && `${percent(share)} of ${(storageBytes ?? 0) / GB} GB is free; reading pauses at 10%.`,
        status === 'storage-full' && 'The instance is in state storage-full.',
        paused && 'The task log says that reading is paused for lack of disk.',
      ]),
      advice: 'Add storage to the instance, and turn off any debug logging.',
    };
  },
};
