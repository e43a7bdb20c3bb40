import type { Migration } from '../../dms/migration.ts';
import { phaseInWords } from '../../dms/phase.ts';
import { Refusal } from '../../dms/refusal.ts';
import type { Snapshot } from '../../dms/snapshot.ts';
import { isAtRest } from '../../dms/task.ts';
import { some } from '../../dms/units.ts';
import { present } from '../../view/view.ts';
import { loadsSomething, reloadRisk, tablesToLoad } from '../hazards.ts';
import { type Proposal, timeLeftFact } from './proposal.ts';

export function proposeStop(snapshot: Snapshot, migration: Migration): Proposal {
  const { task, history, endpoints } = snapshot;
  const others = history.value?.runs.map(({ title }) => title) ?? [];
  // A stopped task may be in the middle of a Run that is about to resume it.
  if (isAtRest(task) && others.length === 0)
    throw new Refusal(`${task.name} is not running: it is ${phaseInWords(task)}.`);

  const mayLoad = tablesToLoad(snapshot);
  const interrupts = !isAtRest(task) && loadsSomething(mayLoad);
  return {
    title: `Stop ${task.name}`,
    isStop: true,
    steps: [{ kind: 'stop' }],
    mayLoad,
    risks: interrupts ? [reloadRisk(snapshot)] : [],
    confirmWith: interrupts ? task.name : undefined,
    facts: present([
      ['Now', phaseInWords(task)],
      timeLeftFact(snapshot, migration),
      endpoints.value?.source.engine === 'postgres' && [
        'While stopped',
        'its replication slot keeps WAL on the source, whose disk will fill',
      ],
      others.length > 0 && ['Pauses', some(others)],
    ]),
  };
}
