import { health, type Rated, worstFirst } from '../src/diagnosis/health.ts';
import { limitsFor } from '../src/dms/alert-policy.ts';
import { latencyMetrics } from '../src/dms/metrics.ts';
import type { OwnedTask } from '../src/dms/migration.ts';
import { MINUTE } from '../src/dms/units.ts';
import type { Context } from './command.ts';

/** A quick look at each task, worst first. */
export async function rate({ dms }: Context, tasks: OwnedTask[]): Promise<(Rated & OwnedTask)[]> {
  const snapshots = await dms.collect(
    tasks.map(({ task }) => task),
    ['metrics', 'history'],
    { metrics: latencyMetrics, window: 20 * MINUTE },
  );
  return snapshots
    .map((snapshot, index) => {
      const migration = tasks[index]?.migration;
      const limits = migration && limitsFor(migration.alerts, snapshot.task.name);
      return { task: snapshot.task, migration, snapshot, tone: health(snapshot, limits?.latency) };
    })
    .sort(worstFirst);
}
