import { z } from 'zod';
import type { History } from '../dms/history.ts';
import type { Task } from '../dms/task.ts';
import type { Store } from '../ports.ts';
import { records } from '../records.ts';
import { hasEnded, isUnderWay, type Run, runSchema } from './run.ts';

export type RunBook = ReturnType<typeof runBook>;

/** Runs are kept for good, as the audit trail. A small index names those that still need a worker. */
export function runBook(store: Store) {
  const runs = records(store, 'run', runSchema);
  const index = records(store, 'open-run', z.string());
  const locks = records(store, 'lock', z.string());

  const open = async () => (await Promise.all((await index.list()).map(runs.get))).filter((run) => run !== undefined);

  async function unlock({ id, tasks }: Run): Promise<void> {
    await Promise.all(tasks.map(({ arn }) => locks.update(arn, (holder) => (holder === id ? undefined : holder))));
  }

  return {
    get: runs.get,
    open,
    unlock,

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

    async close({ id }: Run): Promise<void> {
      await index.update(id, () => undefined);
    },

    /** All or none, in ARN order, so that two Runs cannot each hold what the other needs. Gives the Run in the way. */
    async lock(run: Run): Promise<Run | undefined> {
      for (const arn of run.tasks.map((task) => task.arn).sort()) {
        let rival: Run | undefined;
        await locks.update(arn, async (holder) => {
          const other = holder && holder !== run.id ? await runs.get(holder) : undefined;
          rival = other && !hasEnded(other) ? other : undefined;
          return rival ? holder : run.id;
        });
        if (rival) return unlock(run).then(() => rival);
      }
      return undefined;
    },

    async history(tasks: Task[]): Promise<Map<string, History>> {
      const underWay = (await open()).filter(isUnderWay);
      const summary = ({ id, title, steps }: Run) => ({
        id,
        title,
        conductsStops: steps.some(({ action }) => action.kind === 'pass-stop'),
      });
      return new Map(
        tasks.map(({ arn }) => [
          arn,
          { runs: underWay.filter((run) => run.tasks.some((task) => task.arn === arn)).map(summary) },
        ]),
      );
    },
  };
}
