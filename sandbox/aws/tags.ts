import { z } from 'zod';
import type { Task } from '../model/task.ts';
import { type Operation, operation } from './operation.ts';

export const taskTags = new WeakMap<Task, Record<string, string>>();

export const tags: Record<string, Operation> = {
  ListTagsForResource: operation(
    z.object({ ResourceArnList: z.array(z.string()).min(1) }),
    ({ tasks }, { ResourceArnList }) => ({
      TagList: tasks
        .filter(({ is }) => ResourceArnList.includes(is.arn))
        .flatMap((task) =>
          Object.entries(taskTags.get(task) ?? {}).map(([Key, Value]) => ({ Key, Value, ResourceArn: task.is.arn })),
        ),
    }),
  ),
};
