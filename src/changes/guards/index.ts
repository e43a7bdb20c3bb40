// The guards over data. The same list runs at a preview and again before each write, on facts read for the purpose.

import { uniqBy } from 'es-toolkit';
import { mayMeet, targetSchemas } from '../../dms/shared-tables.ts';
import type { Account } from '../../dms/task.ts';
import { accountKey, byAccount, isRunning, type Task } from '../../dms/task.ts';
import { directions, onlyValidates, runOpposite } from '../../migration/direction.ts';
import { isSameDatabase, mayBeSameDatabase } from '../../migration/identity.ts';
import { type Migration, ownedBy } from '../../migration/migration.ts';
import { writerOf } from '../../migration/task-tables.ts';
import type { TaskList } from '../../ports.ts';
import { type Dms, ServiceError, type Store } from '../../ports.ts';
import { need, type Snapshot } from '../../snapshot/snapshot.ts';
import { retiredTest } from '../../tracking/seals.ts';
import { Refusal } from '../../util/refusal.ts';
import { present } from '../../view/view.ts';
import {
  directionIsKnown,
  forwardReplaysNothing,
  oneDirectionAtATime,
  reverseSparesSource,
  sparesOthersSource,
  startPointReplaysNothing,
} from './direction.ts';
import { driftRisks } from './drift.ts';
import { type Effect, erases, type Guard, type Objection, refuse, sourceOf, targetOf } from './guard.ts';
import { withChangesUnderWay } from './other-changes.ts';
import { notOwnSource, notReplayed } from './readers.ts';
import { noErasingRivals, noMovingOntoRivals } from './rivals.ts';
import { notOverLiveTables, sealedDatabases } from './sealed-databases.ts';

/** A person is told the first refusal, so the gravest comes first. */
const guards: Guard[] = [
  notOwnSource,
  directionIsKnown,
  notReplayed,
  oneDirectionAtATime,
  reverseSparesSource,
  sparesOthersSource,
  notOverLiveTables,
  noErasingRivals,
  noMovingOntoRivals,
  forwardReplaysNothing,
  startPointReplaysNothing,
];

export interface GuardEdges {
  dms: Dms;
  /** Absent in a terminal. */
  store?: Store;
  migrations: Migration[];
}

const claimsTables = (effect: Effect) => erases(effect) || effect.before !== undefined;

/** Another task can use our databases from any region or account, so all that the config has are listed. */
async function everyTask({ dms, migrations }: GuardEdges, effects: Effect[]): Promise<Task[]> {
  const own = byAccount(effects.map(({ snapshot }) => snapshot.task)).map(({ account }) => account);
  const accounts = uniqBy([...own, ...migrations.map(({ account }) => account)], accountKey);
  // An account that is out of reach stops what claims tables, but must not keep a task of another from resuming.
  const mayBeMissed = (account: Account) => !own.includes(account) && !effects.some(claimsTables);
  const lists = await Promise.all(
    accounts.map((account) =>
      dms.listTasks(account).catch((error): TaskList => {
        if (!mayBeMissed(account)) throw error;
        return { tasks: [], unknown: [] };
      }),
    ),
  );
  const unknown = lists.flatMap((list) => list.unknown);
  // A role that may not list Serverless replications can still resume a task, as it always could.
  if (unknown.length > 0 && effects.some(erases))
    throw new Refusal(
      `Cannot tell whether another task writes the tables that this would erase. ${unknown.join(' ')} Fix that, then ask again.`,
    );
  return [...new Map(lists.flatMap(({ tasks }) => tasks).map((task) => [task.arn, task])).values()];
}

/** Whether `other` could be harmed by an effect, or do harm with it. It goes by their endpoints alone. */
function isNear(other: Snapshot, effect: Effect): boolean {
  const { snapshot } = effect;
  if (!claimsTables(effect)) return runOpposite(snapshot, other) !== 'different';
  const readsTarget =
    mayBeSameDatabase(targetOf(snapshot), sourceOf(other)) &&
    (isSameDatabase(targetOf(snapshot), sourceOf(other)) || !isSameDatabase(sourceOf(snapshot), sourceOf(other)));
  return readsTarget || mayBeSameDatabase(targetOf(snapshot), targetOf(other));
}

/** Statistics cost a call for each task, so they are read only where a guard could turn on them. */
async function withTables(dms: Dms, neighbours: Snapshot[], effects: Effect[]): Promise<Snapshot[]> {
  const known = new Map(effects.map(({ snapshot }) => [snapshot.task.arn, snapshot.tables]));
  const schemas = [
    ...new Set(effects.filter(claimsTables).flatMap(({ snapshot }) => targetSchemas(writerOf(snapshot)))),
  ];
  const mayShare = (other: Snapshot) =>
    isRunning(other.task) &&
    targetSchemas(writerOf(other)).some((schema) => schemas.some((ours) => mayMeet(ours, schema)));
  const mayHaveWrittenBack = (other: Snapshot) =>
    effects.some(
      ({ snapshot, work }) =>
        work === 'resume' &&
        (other.task.stoppedAt ?? 0) > (snapshot.task.stoppedAt ?? Infinity) &&
        runOpposite(snapshot, other) !== 'different',
    );
  const wanted = neighbours.filter(
    (other) => !known.has(other.task.arn) && (mayShare(other) || mayHaveWrittenBack(other)),
  );
  const read = await dms.collect(
    wanted.map(({ task }) => task),
    ['tables'],
  );
  for (const { task, tables } of read) known.set(task.arn, tables);
  return neighbours.map((other) => ({ ...other, tables: known.get(other.task.arn) ?? other.tables }));
}

async function judge(edges: GuardEdges, migration: Migration | undefined, given: Effect[]) {
  const { dms, store, migrations } = edges;
  // Read before DMS is, so that a change which ends meanwhile is seen in one or the other.
  const asUnderWay = await withChangesUnderWay(store);
  const [listed, sealed, isRetired] = await Promise.all([
    everyTask(edges, given),
    store ? sealedDatabases(store, migrations) : [],
    retiredTest(store),
  ]);
  const tasks = listed.filter((task) => !isRetired(task));
  const accounts = new Set(given.map(({ snapshot }) => accountKey(snapshot.task.account)));
  const located = (await dms.collect(tasks, ['endpoints', 'databases'], { metrics: [] })).filter(
    ({ task, endpoints }) => endpoints.value || given.some(claimsTables) || accounts.has(accountKey(task.account)),
  );
  for (const snapshot of located) need(snapshot, 'endpoints');
  // Only these know the RDS cluster behind each address.
  const endpointsOf = new Map(located.map(({ task, endpoints }) => [task.arn, endpoints]));
  const place = (snapshot: Snapshot) => ({
    ...snapshot,
    endpoints: endpointsOf.get(snapshot.task.arn) ?? snapshot.endpoints,
  });
  const effects = given.map((effect) => ({
    ...effect,
    snapshot: place(effect.snapshot),
    before: effect.before && place(effect.before),
  }));

  const kinds = new Map(
    effects.map((effect) => {
      const { sourceArn, targetArn } = effect.snapshot.task;
      return [`${sourceArn} ${targetArn} ${claimsTables(effect)}`, effect];
    }),
  );
  const near = located.filter((other) => [...kinds.values()].some((effect) => isNear(other, effect)));
  const acting = new Map(effects.map(({ snapshot }) => [snapshot.task.arn, snapshot]));
  const described = await dms.collect(
    near.map(({ task }) => task).filter(({ arn }) => !acting.has(arn)),
    ['settings', 'mappings'],
  );
  const others = await Promise.all(described.map(asUnderWay));
  const detailed = new Map([...others.map((each) => [each.task.arn, place(each)] as const), ...acting]);
  const writers = present(near.map(({ task }) => detailed.get(task.arn))).filter((other) => !onlyValidates(other));

  const isOurs = (task: Task) =>
    migration ? accountKey(task.account) === accountKey(migration.account) && ownedBy(migration)(task) : true;
  const ours = located.filter(({ task }) => isOurs(task)).map((each) => detailed.get(each.task.arn) ?? each);
  const around = {
    migration,
    neighbours: await withTables(dms, writers, effects),
    directions: directions(ours, migration),
    ours: new Set(ours.map(({ task }) => task.arn)),
    starting: new Set(effects.filter(({ work }) => work).map(({ snapshot }) => snapshot.task.arn)),
    sealed,
  };
  return [
    ...present(guards.flatMap((guard) => guard(effects, around))),
    ...(await driftRisks(store, migrations, effects)),
  ];
}

/** What stands against each effect, by its task's ARN. A guard that cannot see says no. */
export async function objectionsTo(
  edges: GuardEdges,
  migration: Migration | undefined,
  all: Effect[],
): Promise<Map<string, Objection[]>> {
  const effects = all.filter(({ snapshot, work, before }) => (work || before) && !onlyValidates(snapshot));
  const found = new Map<string, Objection[]>();
  try {
    for (const [{ snapshot }, objection] of effects.length > 0 ? await judge(edges, migration, effects) : [])
      found.set(snapshot.task.arn, [...(found.get(snapshot.task.arn) ?? []), objection]);
  } catch (error) {
    if (!(error instanceof Refusal || error instanceof ServiceError)) throw error;
    for (const { snapshot } of effects) found.set(snapshot.task.arn, [refuse('cannot-see', error.message)]);
  }
  return found;
}
