import type { Draft } from '../../changes/draft.ts';
import { need, type Snapshot } from '../../snapshot/snapshot.ts';
import { Refusal } from '../../util/refusal.ts';
import { some } from '../../util/units.ts';
import type { Evidence } from '../gates/gate.ts';
import type { Cutover } from '../record.ts';
import type { CutoverStore } from '../store.ts';

/** Validation-only tasks are neither changed nor locked. */
export const partsOf = ({ forward, reverse }: Evidence): Draft['parts'] =>
  [...forward, ...reverse].map((snapshot) => ({ snapshot, proposal: { title: '', steps: [] } }));

export const namesOf = (snapshots: Snapshot[]) => some(snapshots.map(({ task }) => task.name));

/** Directions and instructions are fixed now, so what they come from must be readable. */
export function requireReadable({ forward, reverse, validators, scope }: Evidence, migration: string): void {
  if (forward.length === 0)
    throw new Refusal(`${migration} has no forward task. ${scope.unlisted.join(' ') || 'Check its `tasks` patterns.'}`);
  for (const snapshot of [...forward, ...reverse, ...validators])
    for (const part of ['settings', 'endpoints', 'mappings'] as const) need(snapshot, part);
}

export async function recordFor(cutovers: CutoverStore, evidence: Evidence, mode: Cutover['mode']): Promise<Cutover> {
  const { forward, reverse, validators, now } = evidence;
  const pinned = await Promise.all([
    ...forward.map((snapshot) => cutovers.pin(snapshot, 'forward')),
    ...reverse.map((snapshot) => cutovers.pin(snapshot, 'reverse')),
    ...validators.map((snapshot) => cutovers.pin(snapshot, 'validation-only')),
  ]);
  const startPoints = Object.fromEntries(reverse.map(({ task }) => [task.arn, task.cdcStartPosition ?? '']));
  return { mode, pinned, startPoints, rehearsed: {}, asOf: now, recorded: 0 };
}
