import { z } from 'zod';
import type { History } from '../dms/history.ts';
import type { Task } from '../dms/task.ts';
import { trailSchema } from '../dms/trail.ts';
import type { Store } from '../ports.ts';
import { blobs, records } from '../records.ts';
import { hasBegun, hasEnded, hasWriteInFlight, isUnderWay, type Run, runSchema, stepOf } from './run.ts';
import { withRun } from './trail.ts';

export type RunBook = ReturnType<typeof runBook>;

/** A paused Run records no new intent, so a stop may take its lock as soon as its last write has settled. */
const givesWay = (holder: Run, to: Run, arn: string) =>
  hasEnded(holder) ||
  (to.isStop && holder.tasks.some((task) => task.arn === arn && task.paused) && !hasWriteInFlight(holder));

/** Runs are kept for good, as the audit trail. A small index names those that still need a worker. */
export function runBook(store: Store) {
  const runs = records(store, 'run', runSchema);
  const index = records(store, 'open-run', z.string());
  const locks = records(store, 'lock', z.string());
  const trails = records(store, 'trail', trailSchema.extend({ arn: z.string() }));

  const open = async () => (await Promise.all((await index.list()).map(runs.get))).filter((run) => run !== undefined);

  async function unlock({ id, tasks }: Run): Promise<void> {
    await Promise.all(tasks.map(({ arn }) => locks.update(arn, (holder) => (holder === id ? undefined : holder))));
  }

  return {
    get: runs.get,
    /** Oldest first. */
    all: () => runs.list(),
    open,
    unlock,
    texts: blobs(store),

    /** A redelivered command has the same id, and finds its Run already here. */
    async add(run: Run): Promise<Run> {
      await index.update(run.id, () => run.id);
      return runs.update(run.id, (existing) => existing ?? run);
    },

    /** `edit` changes the Run in place. It runs again if another writer gets in first, and may throw to refuse. */
    change: (id: string, edit: (run: Run) => void): Promise<Run> =>
      runs.update(id, (run) => {
        if (!run) throw new Error(`There is no Run ${id}`);
        edit(run);
        return run;
      }),

    async close(run: Run): Promise<void> {
      const touched = hasBegun(run) ? run.tasks : [];
      await Promise.all(
        touched.map((task) =>
          trails.update(task.arn, (trail) => ({ ...withRun(trail ?? {}, run, task), arn: task.arn })),
        ),
      );
      await index.update(run.id, () => undefined);
    },

    /** All or none, in ARN order, so that two Runs cannot each hold what the other needs. Gives the Run in the way. */
    async lock(run: Run): Promise<Run | undefined> {
      for (const arn of run.tasks.map((task) => task.arn).sort()) {
        let rival: Run | undefined;
        await locks.update(arn, async (holder) => {
          const other = holder && holder !== run.id ? await runs.get(holder) : undefined;
          rival = other && !givesWay(other, run, arn) ? other : undefined;
          return rival ? holder : run.id;
        });
        if (rival) return unlock(run).then(() => rival);
      }
      return undefined;
    },

    async history(tasks: Task[]): Promise<Map<string, History>> {
      // In this order: a Run leaves the index only after its trail is stored, so one read or the other has it.
      const current = await open();
      const stored = new Map((await trails.list()).map(({ arn, ...trail }) => [arn, trail]));
      const historyOf = (arn: string): History => {
        const own = current.flatMap((run) =>
          run.tasks.filter((task) => task.arn === arn).map((task) => ({ run, task })),
        );
        return {
          ...own
            .filter(({ run }) => hasBegun(run))
            .reduce((trail, { run, task }) => withRun(trail, run, task), stored.get(arn) ?? {}),
          runs: own
            .filter(({ run }) => isUnderWay(run))
            .map(({ run }) => ({
              id: run.id,
              title: run.title,
              conductsStops: Boolean(stepOf(run, 'pass-stop')),
              exclusive: run.exclusive,
            })),
        };
      };
      return new Map(tasks.map(({ arn }) => [arn, historyOf(arn)]));
    },
  };
}
