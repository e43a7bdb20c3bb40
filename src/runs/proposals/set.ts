import type { Migration } from '../../dms/migration.ts';
import { phaseInWords } from '../../dms/phase.ts';
import { Refusal } from '../../dms/refusal.ts';
import { findSetting } from '../../dms/settings/catalogue.ts';
import { newConflicts } from '../../dms/settings/conflicts.ts';
import { shortName } from '../../dms/settings/setting.ts';
import { type Difference, differences, type Settings, showValue } from '../../dms/settings/values.ts';
import { need, type Snapshot, withSettings } from '../../dms/snapshot.ts';
import { isAtRest, isRunning } from '../../dms/task.ts';
import { plural } from '../../dms/units.ts';
import { present } from '../../view/view.ts';
import { loadsSomething, reloadRisk, tablesToLoad } from '../hazards.ts';
import type { Action, Run } from '../run.ts';
import { notNow, type Proposal, timeLeftFact } from './proposal.ts';

export const shownChange = ({ path, from, to }: Difference): Run['preview']['changes'][number] => ({
  name: shortName(path),
  from: showValue(path, from),
  to: showValue(path, to),
});

/** Settings merge in DMS, so only what differs is sent. */
export const modifyStep = (changes: Difference[]): Action => ({
  kind: 'modify',
  settings: Object.fromEntries(changes.map(({ path, to }) => [path, to])),
});

export function proposeSet(snapshot: Snapshot, migration: Migration, wanted: Settings): Proposal {
  const { task } = snapshot;
  if (!isRunning(task) && !isAtRest(task)) throw notNow(snapshot);
  const before = need(snapshot, 'settings');
  const after = { ...before, ...wanted };
  const changes = differences(before, after);
  const [first] = changes;
  if (!first) throw new Refusal(`${task.name} is set that way already, so there is nothing to change.`);
  const conflicts = newConflicts(before, wanted, need(snapshot, 'endpoints').target.engine);
  if (conflicts.length > 0) throw new Refusal(`That would not work on ${task.name}. ${conflicts.join(' ')}`);

  const running = isRunning(task);
  const mayLoad = running ? tablesToLoad(snapshot) : [];
  return {
    title: `Set ${changes.length === 1 ? shortName(first.path) : plural(changes.length, 'setting')} on ${task.name}`,
    steps: running ? [{ kind: 'stop' }, modifyStep(changes), { kind: 'resume' }] : [modifyStep(changes)],
    onAbort: running ? [{ kind: 'bring-back' }] : [],
    mayLoad,
    settings: after,
    changes: changes.map((change) => ({ ...shownChange(change), note: findSetting(change.path)?.takesEffect })),
    risks: present([
      // The tables reload under the new prep mode, if this changes it.
      loadsSomething(mayLoad) && reloadRisk(withSettings(snapshot, after)),
      ...changes.map(({ path, from, to }) => findSetting(path)?.risk?.(to, from)),
    ]),
    facts: [running ? timeLeftFact(snapshot, migration) : ['Now', `${phaseInWords(task)}; it stays that way`]],
  };
}
