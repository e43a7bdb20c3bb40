import type { Migration } from '../dms/migration.ts';
import { accountKey } from '../dms/task.ts';
import { messageOf } from '../ports.ts';
import { type Watching, watchLatency } from './watch.ts';

/** Lists each account once. One account's failure does not stop the others. */
export async function watchAll(watching: Watching, migrations: Migration[]): Promise<void> {
  const accounts = new Map(migrations.map(({ account }) => [accountKey(account), account]));
  await Promise.all(
    [...accounts].map(async ([key, account]) => {
      const there = migrations.filter((migration) => accountKey(migration.account) === key);
      try {
        const { tasks } = await watching.dms.listTasks(account);
        await Promise.all(there.map((migration) => watchLatency(watching, migration, tasks)));
      } catch (error) {
        watching.log('error', 'Migrations could not be watched', {
          migrations: there.map(({ name }) => name),
          error: messageOf(error),
        });
      }
    }),
  );
}
