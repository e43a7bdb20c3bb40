import { ListTagsForResourceCommand } from '@aws-sdk/client-database-migration-service';
import type { Task } from '../dms/task.ts';
import type { Clients } from './clients.ts';
import { call } from './errors.ts';

/** DMS states no limit for this list, so it is kept to the size of a page. */
const AT_ONCE = 100;

export async function withTags({ dms }: Clients, tasks: Task[]): Promise<Task[]> {
  const batches = Array.from({ length: Math.ceil(tasks.length / AT_ONCE) }, async (_, index) => {
    const batch = tasks.slice(index * AT_ONCE, (index + 1) * AT_ONCE);
    const command = new ListTagsForResourceCommand({ ResourceArnList: batch.map(({ arn }) => arn) });
    const { TagList = [] } = await call('dms:ListTagsForResource', () => dms.send(command));
    return batch.map((task) => {
      const own = TagList.filter(({ ResourceArn }) => ResourceArn === task.arn);
      return { ...task, tags: Object.fromEntries(own.map(({ Key = '', Value = '' }) => [Key, Value])) };
    });
  });
  return (await Promise.all(batches)).flat();
}
