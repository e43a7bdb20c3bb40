import { sameDatabase } from '../../dms/endpoint.ts';
import { Refusal } from '../../dms/refusal.ts';
import { inForce } from '../../dms/settings/values.ts';
import { sharedTables, type Writer } from '../../dms/shared-tables.ts';
import { need, type Snapshot } from '../../dms/snapshot.ts';
import { fullName } from '../../dms/tables.ts';
import { some } from '../../dms/units.ts';
import type { Dms } from '../../ports.ts';
import { type Loads, loadsSomething, prepMode } from '../hazards.ts';

function asWriter(snapshot: Snapshot, only: Loads = 'any'): Writer {
  const chosen = only === 'any' ? undefined : new Set(only);
  const tables = snapshot.tables.value?.filter((table) => chosen?.has(fullName(table)) ?? true);
  return {
    mappings: need(snapshot, 'mappings'),
    targetSchema: String(inForce(need(snapshot, 'settings'), 'TargetSchema')),
    tables: tables?.length ? tables : undefined,
  };
}

/** No Run may drop or truncate a table that another task also writes, in this migration or any other. */
export async function refuseToEraseOthersRows(dms: Dms, snapshot: Snapshot, loads: Loads): Promise<void> {
  const mode = prepMode(snapshot);
  if (!loadsSomething(loads) || mode === 'DO_NOTHING') return;
  const { task } = snapshot;
  const { target } = need(snapshot, 'endpoints');

  const { tasks } = await dms.listTasks(task.account);
  const others = await dms.collect(
    tasks.filter(({ arn }) => arn !== task.arn),
    ['endpoints'],
  );
  const neighbours = others
    .filter((other) => sameDatabase(need(other, 'endpoints').target, target))
    .map((other) => other.task);

  for (const other of await dms.collect(neighbours, ['settings', 'mappings', 'tables'])) {
    if (inForce(need(other, 'settings'), 'ValidationOnly')) continue;
    const shared = sharedTables(asWriter(snapshot, loads), asWriter(other));
    if (shared.length === 0) continue;
    throw new Refusal(
      `${other.task.name} also writes ${some(shared)} on ${target.name}, and loading under ${mode} would erase its rows. ` +
        `Set \`TargetTablePrepMode=DO_NOTHING\` on ${task.name} and empty what is needed yourself, or narrow the mappings.`,
    );
  }
}
