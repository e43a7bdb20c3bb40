import { sameDatabase } from './endpoint.ts';
import { type Migration, matcher } from './migration.ts';
import { inForce } from './settings/values.ts';
import type { PartName, Snapshot } from './snapshot.ts';
import { hasLoad, neverRan } from './task.ts';

export type Direction = 'forward' | 'reverse' | 'validation-only';

export const directionParts: PartName[] = ['settings', 'endpoints'];

export function areSwapped({ endpoints: { value: a } }: Snapshot, { endpoints: { value: b } }: Snapshot): boolean {
  return Boolean(
    a && b && sameDatabase(a.source, b.target) && sameDatabase(a.target, b.source) && !sameDatabase(a.source, a.target),
  );
}

const only = ({ settings }: Snapshot) => Boolean(settings.value && inForce(settings.value, 'ValidationOnly'));

/**
 * Tells the direction of each of one migration's tasks. Where the config is silent and two tasks have swapped
 * endpoints, the way that loads is forward; if both or neither do, the way that has run, and then the one created first.
 */
export function directions(
  snapshots: Snapshot[],
  migration?: Pick<Migration, 'reverse'>,
): (snapshot: Snapshot) => Direction {
  const isNamed = matcher(migration?.reverse ?? []);
  const bySeniority = snapshots
    .filter((snapshot) => !isNamed(snapshot.task.name) && !only(snapshot))
    .sort(
      ({ task: a }, { task: b }) =>
        Number(hasLoad(b)) - Number(hasLoad(a)) ||
        Number(neverRan(a)) - Number(neverRan(b)) ||
        (a.createdAt ?? 0) - (b.createdAt ?? 0),
    );
  const forward: Snapshot[] = [];
  for (const snapshot of bySeniority) if (!forward.some((other) => areSwapped(other, snapshot))) forward.push(snapshot);
  const arns = new Set(forward.map(({ task }) => task.arn));
  return (snapshot) => (only(snapshot) ? 'validation-only' : arns.has(snapshot.task.arn) ? 'forward' : 'reverse');
}
