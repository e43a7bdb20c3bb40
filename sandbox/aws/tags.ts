import * as z from 'zod';
import type { Endpoint, Instance } from '../model/resources.ts';
import type { Task } from '../model/task.ts';
import { type Operation, operation } from './operation.ts';

export const resourceTags = new WeakMap<Task | Endpoint | Instance, Record<string, string>>();

export const tags: Record<string, Operation> = {
  ListTagsForResource: operation(
    z.object({ ResourceArnList: z.array(z.string()).min(1) }),
    ({ tasks, endpoints, instances }, { ResourceArnList }) => ({
      TagList: [...tasks, ...endpoints, ...instances].flatMap((resource) => {
        const ResourceArn = 'is' in resource ? resource.is.arn : resource.arn;
        const own = ResourceArnList.includes(ResourceArn) ? resourceTags.get(resource) : undefined;
        return Object.entries(own ?? {}).map(([Key, Value]) => ({ Key, Value, ResourceArn }));
      }),
    }),
  ),
};
