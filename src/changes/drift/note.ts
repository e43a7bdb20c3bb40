// Each tick reads every task's set-up, which takes a call for each hundred tasks or endpoints and no metric. A digest in
// the task's record says whether anything has changed, and only then are its baseline and the bot's changes read.
import { isEqual, partition } from 'es-toolkit';
import pLimit from 'p-limit';
import { canonical } from '../../dms/mappings.ts';
import { neverRan } from '../../dms/task.ts';
import { limitsFor } from '../../migration/alert-policy.ts';
import type { Migration } from '../../migration/migration.ts';
import type { Dms, Store } from '../../ports.ts';
import { digest } from '../../records.ts';
import type { Snapshot } from '../../snapshot/snapshot.ts';
import { noteUnseen } from '../../tracking/observe.ts';
import { baselines } from '../../tracking/set-ups.ts';
import type { TaskRecord, TrackedTask } from '../../tracking/task-record.ts';
import { SECOND } from '../../util/units.ts';
import { compareSetUp, type OwnWriteReader, ownWriteReader } from './compare.ts';
import { describeDrift } from './describe.ts';
import { differingFields, setUpOf } from './set-up.ts';

const PATIENCE = 20 * SECOND;

/** A message shows a screenful, and a task's record should stay small. */
const MOST_CHANGES = 20;

async function compare(
  store: Store,
  writesTo: OwnWriteReader,
  record: TaskRecord,
  snapshot: Snapshot,
  mayTuneEndpoints: boolean,
): Promise<void> {
  const { task, mappings, at } = snapshot;
  const stored = baselines(store);
  const seen = setUpOf(snapshot, record);
  const isSame = record.setUp === digest(canonical(seen));
  if (isSame && !record.drift) return;
  const before = record.setUp === undefined ? undefined : await stored.get(task.arn);
  if (isSame && before?.found) return;

  // Read after DMS, so that whatever the bot has done to the task is on record.
  const compared = compareSetUp(seen, before, before ? await writesTo(task, before, at) : [], at);
  if (!compared) return;

  const { last, found } = compared;
  let { expected } = compared;
  if (mappings.value && (!before?.expected.mappings || !isEqual(last.mappings, found.mappings)))
    await stored.keepMappings(task.arn, mappings.value);
  const isRemapped = differingFields(expected, found).some(({ aspect }) => aspect === 'mappings');
  if (isRemapped && !mappings.value) return;
  const { changes, risks, undoneBy } = describeDrift(
    snapshot,
    expected,
    found,
    isRemapped ? await stored.mappingsOf(task.arn, expected) : undefined,
  );
  if (changes.length === 0) expected = found;

  const isWhole = Object.keys(found).length === Object.keys(seen).length;
  const next = {
    expected,
    found: changes.length > 0 ? found : undefined,
    at,
    wholeAt: isWhole ? at : (before?.wholeAt ?? at),
  };
  // If someone has accepted the drift meanwhile, the next tick compares with that.
  const kept = await stored.update(task.arn, (current) =>
    before && canonical(current) !== canonical(before) ? current : next,
  );
  if (kept !== next) return;

  const known = record.drift?.changes ?? [];
  const shown = changes.slice(0, MOST_CHANGES);
  const isMore = shown.some((change) => !known.some((other) => isEqual(change, other)));
  const canUndo = undoneBy === 'task' || (undoneBy !== undefined && mayTuneEndpoints);
  // The log is filed under the instance, and only a move by the bot reads it to its end first.
  if (!neverRan(task) && [expected, last].every(({ instance }) => instance?.arn !== found.instance?.arn))
    record.movedOutside = { id: 'unread-before-move', at, detail: '' };
  record.setUp = digest(canonical(seen));
  record.drift = next.found && {
    at,
    edits: (record.drift?.edits ?? 0) + Number(isMore),
    changes: shown,
    risks,
    canUndo,
  };
}

/** Notes in each task's record how it has been changed outside the bot. The tasks are of one account. */
export const driftNoter =
  ({ dms, store }: { dms: Dms; store: Store }, migrations: Migration[]) =>
  async (tasks: TrackedTask[]): Promise<void> => {
    const ownersOf = ({ record }: TrackedTask) => migrations.filter(({ name }) => record.migrations.includes(name));
    const [watched, unwatched] = partition(tasks, (task) =>
      ownersOf(task).some(({ alerts }) => !limitsFor(alerts, task.record.name).off.includes('drift')),
    );
    for (const { record } of unwatched.filter(({ record }) => record.setUp !== undefined)) {
      await baselines(store).forget(record.arn);
      Object.assign(record, { setUp: undefined, drift: undefined });
    }

    const read = await dms.collect(
      watched.map(({ snapshot }) => snapshot.task),
      ['settings', 'mappings', 'endpoints'],
      { patience: PATIENCE },
    );
    const writesTo = ownWriteReader(store, migrations);
    await pLimit(20).map(watched, async (tracked, index) => {
      const snapshot = read[index];
      if (!snapshot) return;
      noteUnseen(tracked.record, snapshot, 'settings');
      // Half of a change is not worth a message.
      if (['creating', 'modifying', 'moving'].includes(snapshot.task.status)) return;
      const mayTune = ownersOf(tracked).every(({ endpointChanges }) => endpointChanges);
      await compare(store, writesTo, tracked.record, { ...snapshot, instance: tracked.snapshot.instance }, mayTune);
    });
  };
