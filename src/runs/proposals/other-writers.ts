import { sameDatabase } from '../../dms/endpoint.ts';
import { Refusal } from '../../dms/refusal.ts';
import { inForce } from '../../dms/settings/values.ts';
import { sharedTables, type Writer } from '../../dms/shared-tables.ts';
import { need, type Snapshot } from '../../dms/snapshot.ts';
import { fullName, type Table } from '../../dms/tables.ts';
import { some } from '../../dms/units.ts';
import type { Dms } from '../../ports.ts';
import { type Loads, loadsSomething, prepMode } from '../hazards.ts';

const asWriter = (snapshot: Snapshot, tables: Table[] | undefined): Writer => ({
  mappings: need(snapshot, 'mappings'),
  targetSchema: String(inForce(need(snapshot, 'settings'), 'TargetSchema')),
  tables: tables?.length ? tables : undefined,
});

/** Where the tables cannot be named, the statistics may not list them all, so the mappings speak. */
function tablesIn(snapshot: Snapshot, loads: Loads): Table[] | undefined {
  const chosen = new Set(loads === 'any' ? [] : loads);
  return snapshot.tables.value?.filter((table) => chosen.has(fullName(table)));
}

const shareTarget = (a: Snapshot, b: Snapshot) =>
  a.task.arn !== b.task.arn && sameDatabase(need(a, 'endpoints').target, need(b, 'endpoints').target);

/** No Run may drop or truncate a table that another task also writes, in this migration or any other. */
export async function refuseToEraseOthersRows(
  dms: Dms,
  loaders: { snapshot: Snapshot; loads: Loads }[],
): Promise<void> {
  const erasing = loaders.filter(({ snapshot, loads }) => loadsSomething(loads) && prepMode(snapshot) !== 'DO_NOTHING');
  const account = erasing[0]?.snapshot.task.account;
  if (!account) return;

  const { tasks, unknown } = await dms.listTasks(account);
  if (unknown.length > 0)
    throw new Refusal(`Cannot tell whether another task writes the tables that this would erase. ${unknown.join(' ')}`);
  const everyTask = await dms.collect(tasks, ['endpoints']);
  const neighbours = await dms.collect(
    everyTask.filter((other) => erasing.some(({ snapshot }) => shareTarget(snapshot, other))).map(({ task }) => task),
    ['endpoints', 'settings', 'mappings', 'tables'],
  );
  for (const { snapshot, loads } of erasing) {
    const ours = asWriter(snapshot, tablesIn(snapshot, loads));
    for (const other of neighbours) {
      if (!shareTarget(snapshot, other) || inForce(need(other, 'settings'), 'ValidationOnly')) continue;
      const shared = sharedTables(ours, asWriter(other, other.tables.value));
      if (shared.length === 0) continue;
      throw new Refusal(
        `${other.task.name} also writes ${some(shared)} on ${need(snapshot, 'endpoints').target.name}, and loading under ${prepMode(snapshot)} would erase its rows. ` +
          `Set \`TargetTablePrepMode=DO_NOTHING\` on ${snapshot.task.name} and empty what is needed yourself, or narrow the mappings.`,
      );
    }
  }
}
