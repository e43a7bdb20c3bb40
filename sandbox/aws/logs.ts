import * as z from 'zod';
import { idOf } from '../model/resources.ts';
import { DmsFault, type Task } from '../model/task.ts';
import type { World } from '../model/world.ts';
import { type Operation, operation } from './operation.ts';

const request = z.object({
  logGroupName: z.string(),
  logStreamNames: z.array(z.string()).min(1).max(100).optional(),
  startTime: z.number(),
  endTime: z.number().default(Number.MAX_SAFE_INTEGER),
  // Only the form that the bot uses: any of several quoted terms.
  filterPattern: z
    .string()
    .max(1024)
    .regex(/^(\?"[^"]+" ?)*$/)
    .default(''),
  startFromHead: z.boolean().default(true),
  nextToken: z.string().optional(),
});

const DAY = 86_400_000;

const logging = (world: World) => world.tasks.filter((task) => task.isOn('Logging', 'EnableLogging'));

const groupOf = ({ is }: Task) =>
  is.serverless ? `dms-serverless-replication-${idOf(is.arn)}` : `dms-tasks-${is.instance.name}`;

const streamOf = ({ is }: Task) => `${is.serverless ? 'dms-serverless-serv-res-id' : 'dms-task'}-${idOf(is.arn)}`;

function tasksIn(world: World, group: string): Task[] {
  const tasks = logging(world).filter((task) => groupOf(task) === group);
  if (tasks.length === 0) throw new DmsFault('ResourceNotFoundException', 'The specified log group does not exist.');
  return tasks;
}

export const logs: Record<string, Operation> = {
  DescribeLogGroups: operation(z.object({ logGroupNamePrefix: z.string() }), (world, { logGroupNamePrefix }) => ({
    logGroups: [...new Map(logging(world).map((task) => [groupOf(task), task.is.instance.logRetentionDays]))]
      .filter(([name]) => name.startsWith(logGroupNamePrefix))
      .map(([logGroupName, retentionInDays]) => ({ logGroupName, retentionInDays })),
  })),

  DescribeLogStreams: operation(z.object({ logGroupName: z.string() }), (world, { logGroupName }) => ({
    logStreams: tasksIn(world, logGroupName).map((task) => ({
      logStreamName: streamOf(task),
      creationTime: task.unloggedUntil,
    })),
  })),

  FilterLogEvents: operation(
    request,
    (world, { logGroupName, logStreamNames, startTime, endTime, filterPattern, startFromHead, nextToken }) => {
      const now = world.sync();
      const tasks = tasksIn(world, logGroupName);
      const oldest = Math.max(startTime, now - (tasks[0]?.is.instance.logRetentionDays ?? Infinity) * DAY);
      const lines = tasks
        .filter((task) => logStreamNames?.includes(streamOf(task)) ?? true)
        .flatMap((task) => task.logs.filter(({ at }) => at >= oldest && at <= endTime).map((line) => ({ task, line })))
        .sort((a, b) => a.line.at - b.line.at);
      if (!startFromHead) lines.reverse();
      const terms = [...filterPattern.matchAll(/"([^"]+)"/g)].map(([, term = '']) => term);
      const from = Number(nextToken ?? 0);
      const to = from + world.quirks.logPage;
      return {
        events: lines
          .slice(from, to)
          .filter(({ line }) => terms.length === 0 || terms.some((term) => line.message.includes(term)))
          .map(({ task, line }) => ({ logStreamName: streamOf(task), timestamp: line.at, message: line.message })),
        nextToken: to < lines.length ? String(to) : undefined,
      };
    },
  ),
};
