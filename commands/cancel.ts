import { z } from 'zod';
import { runToMove } from './access.ts';
import { runReply } from './change.ts';
import { channelCommand } from './command.ts';

export const cancel = channelCommand({
  name: 'cancel',
  usage: '<run>',
  summary: 'Cancel a Run',
  examples: [],
  who: 'operators',
  buttonOnly: true,
  args: z.tuple([z.string()]),
  async run([id], context) {
    await runToMove(context, id);
    return runReply(await context.runs.cancel(id, context.request.user));
  },
});
