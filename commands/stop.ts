import { z } from 'zod';
import { proposeStop } from '../src/runs/proposals/stop.ts';
import { preview } from './change.ts';
import { channelCommand } from './command.ts';

export const stop = channelCommand({
  name: 'stop',
  usage: '<task>',
  summary: 'Stop a task',
  details:
    "One operator is always enough. During a load you type the task's name, as unfinished tables will start over.",
  examples: ['stop orders-1'],
  who: 'operators',
  args: z.tuple([z.string()]),
  run: ([name], context) => preview(context, name, proposeStop),
});
