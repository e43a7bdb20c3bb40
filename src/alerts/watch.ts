import pLimit from 'p-limit';
import { type Migration, ownedBy } from '../dms/migration.ts';
import type { Account } from '../dms/task.ts';
import { HOUR, MINUTE } from '../dms/units.ts';
import { messageOf, type TaskList } from '../ports.ts';
import { digest } from '../records.ts';
import type { Sight, Watched } from './assess.ts';
import { postDigest } from './digest.ts';
import { type Memory, memories } from './memory.ts';
import { firstSight, noteState } from './observe.ts';
import { quickLook, type Reach } from './quick-look.ts';
import { reporter, type Watching } from './report.ts';
import { takeTurns } from './rotation.ts';

export interface Outcome {
  unseen?: Sight['unseen'];
  /** Since when the oldest message has been failing to reach Slack. */
  undeliveredSince?: number;
}

function reachOf(migrations: Migration[]): Reach {
  const limits = migrations.flatMap(({ alerts }) => [alerts, ...alerts.tasks.map((each) => each.limits)]);
  const longest = Math.max(...limits.flatMap(({ latency, stalledLoad }) => [2 * latency.for, stalledLoad]));
  return {
    window: Math.max(HOUR, longest + 10 * MINUTE),
    warn: Math.min(...limits.map(({ latency }) => latency.warn)),
  };
}

/** Deleting one of these loses nothing. */
const isSpent = ({ phase, sealed }: Memory) => sealed || phase === 'not started' || phase === 'load complete';

/** One tick's watch over the migrations of one account. `last` is the outcome of the tick before. */
export async function watchAccount(
  watching: Watching,
  account: Account,
  migrations: Migration[],
  last: Outcome,
): Promise<Outcome> {
  const { dms, store, clock, log } = watching;
  const shelf = memories(store, account);
  const [list, known] = await Promise.all([
    dms.listTasks(account).catch((error): Partial<TaskList> => ({ unknown: [messageOf(error)] })),
    shelf.all(),
  ]);
  const before = new Map(known.map((memory) => [memory.arn, memory]));
  const owners = migrations.map((migration) => ({ name: migration.name, owns: ownedBy(migration) }));
  const ours = list.tasks?.filter((task) => owners.some(({ owns }) => owns(task))) ?? [];

  const snapshots = await quickLook(dms, ours, reachOf(migrations), clock.now());
  const at = clock.now();
  const tasks = snapshots.map((snapshot): Watched => {
    const { task } = snapshot;
    const memory = structuredClone(before.get(task.arn)) ?? firstSight(task, at);
    memory.migrations = owners.filter(({ owns }) => owns(task)).map(({ name }) => name);
    noteState(memory, snapshot);
    return { snapshot, memory };
  });

  const reason = list.unknown?.join(' ');
  const unseen = reason ? { reason, since: last.unseen?.since ?? at } : undefined;
  const listed = new Set(list.tasks?.map(({ arn }) => arn));
  const isMissing = (memory: Memory) => !listed.has(memory.arn) && (memory.goneAt !== undefined || !unseen);
  const gone = known
    .filter((memory) => isMissing(memory) && !isSpent(memory))
    .map((memory) => ({ goneAt: at, ...memory }));
  const kept = [...tasks.map(({ memory }) => memory), ...gone];
  // A role that may not list Serverless is no blindness where there is none to see.
  const matters = !list.tasks || !reason?.startsWith('Serverless') || known.some(({ serverless }) => serverless);
  const sight: Sight = { at, tasks: list.tasks && tasks, gone, unseen: matters ? unseen : undefined };

  const reporters = migrations.map((migration) => ({ migration, report: reporter(watching, migration) }));
  await Promise.allSettled(reporters.map(({ report }) => report(sight)));
  await takeTurns(dms, store, tasks, at).catch((error) =>
    log('error', 'The reads in rotation failed', { error: messageOf(error) }),
  );

  const keptArns = new Set(kept.map(({ arn }) => arn));
  const changed = kept.filter((memory) => digest(memory) !== digest(before.get(memory.arn) ?? ''));
  const dropped = known.filter((memory) => !keptArns.has(memory.arn) && !unseen);
  const inTurn = pLimit(20);
  const [waiting] = await Promise.all([
    Promise.all(
      reporters.map(async ({ migration, report }) => {
        const incidents = await report(sight);
        const digestWaiting = await postDigest(watching, migration, sight, incidents);
        return [digestWaiting, ...incidents.map(({ undeliveredSince }) => undeliveredSince)];
      }),
    ),
    inTurn.map(changed, (memory) => shelf.save(memory, before.get(memory.arn))),
    inTurn.map(dropped, ({ arn }) => shelf.forget(arn)),
  ]);
  const [undeliveredSince] = waiting
    .flat()
    .filter((since) => since !== undefined)
    .sort((a, b) => a - b);
  return { unseen, undeliveredSince };
}
