// To set a task to work is to put to use whatever was changed on it outside the bot.

import type { Migration } from '../../migration/migration.ts';
import type { Store } from '../../ports.ts';
import { digest } from '../../records.ts';
import { baselines, type SetUp } from '../../tracking/set-ups.ts';
import { some } from '../../util/units.ts';
import { present } from '../../view/view.ts';
import { compareSetUp, type OwnWriteReader, ownWriteReader } from '../drift/compare.ts';
import { describeDrift } from '../drift/describe.ts';
import { type OwnWrite, plannedMappings } from '../drift/own-changes.ts';
import { differingFields, RELOAD, type SetUpField, setUpOf, withFields } from '../drift/set-up.ts';
import type { Change } from '../record.ts';
import { type Effect, type Objection, risk } from './guard.ts';

/** The preview shows such a field in its own diff. New mappings are made from the present ones, and so carry an edit on. */
function isReplaced({ aspect, key }: SetUpField, { settings, mappings, endpoint }: Change, expected: SetUp): boolean {
  if (aspect === 'mappings') return mappings?.to === expected.mappings?.digest;
  const sent = aspect === 'settings' ? settings : aspect === endpoint?.side ? endpoint : undefined;
  return key in (sent?.to ?? {});
}

async function riskOf(store: Store, writesTo: OwnWriteReader, effect: Effect): Promise<Objection | undefined> {
  const { snapshot, work, change = {} } = effect;
  const { task, at } = snapshot;
  const baseline = work && (await baselines(store).get(task.arn));
  if (!baseline) return undefined;
  const seen = setUpOf(snapshot);

  const riskGiven = async (writes: OwnWrite[]) => {
    const compared = compareSetUp(seen, baseline, [...writes, ...plannedMappings(change, at)], at);
    const { expected, found = expected } = compared ?? baseline;
    // What a restart erased is gone already, and a resume does not repeat it.
    const standing = differingFields(expected, found).filter(
      (field) => field.key !== RELOAD && !isReplaced(field, change, expected),
    );
    const isRemapped = standing.some(({ aspect }) => aspect === 'mappings');
    const mappings = isRemapped ? await baselines(store).mappingsOf(task.arn, expected) : undefined;
    const { changes, risks, risky } = describeDrift(
      snapshot,
      expected,
      withFields(expected, standing, found),
      mappings,
    );
    const diff = changes.map(({ name, from, to }) => `${name} from ${from} to ${to}`);
    // The code names these edits, so that an approval covers no later one.
    return risks.length > 0
      ? risk(
          `changed-outside-${digest(risky)}`,
          `${task.name} would run with a change from outside the bot that nobody has accepted: ${some(diff, 5)}. ${risks.join(' ')}`,
        )
      : undefined;
  };
  // A task may be stopped while this runs, so the bot's changes are read only if there is something to explain.
  return (await riskGiven([])) && riskGiven(await writesTo(task, baseline, at));
}

/** The edits that can lose data, whether or not a tick has found them, less those that each effect's own change replaces. */
export async function driftRisks(
  store: Store | undefined,
  migrations: Migration[],
  effects: Effect[],
): Promise<[Effect, Objection][]> {
  if (!store) return [];
  const writesTo = ownWriteReader(store, migrations);
  const risks = await Promise.all(effects.map((effect) => riskOf(store, writesTo, effect)));
  return present(
    effects.map((effect, index): [Effect, Objection] | undefined => risks[index] && [effect, risks[index]]),
  );
}
