import * as z from 'zod';
import { Refusal } from '../src/dms/refusal.ts';
import { hasEnded, isUnderWay } from '../src/runs/run.ts';
import { openRunsView, whatCancelLeaves } from '../src/runs/summaries.ts';
import { text, view } from '../src/view/view.ts';
import { runToMove } from './access.ts';
import { channelCommand } from './command.ts';
import { openRuns } from './find-runs.ts';

export const cancel = channelCommand({
  name: 'cancel',
  usage: '[task]',
  summary: 'Cancel a Run or a preview',
  details:
    'A call that DMS has been sent is seen through, and a task that a `set` stopped is resumed. The reply says what state it leaves.',
  examples: ['cancel', 'cancel orders-1'],
  who: 'operators',
  args: z.tuple([z.string().optional()]),
  async run([word], context) {
    const byId = word ? await context.runs.get(word) : undefined;
    const open = await openRuns(context, word);
    const [found, other] = byId ? [byId] : open;
    if (!found)
      throw new Refusal(`No Run is open${word ? ` on \`${word}\`` : ' here'}, so there is nothing to cancel.`);
    if (other) return { data: open, view: openRunsView('Which Run?', open), to: 'asker' };

    const before = await runToMove(context, found.id);
    const run = await context.runs.cancel(found.id, context.request.user);
    return {
      data: run,
      view: view(
        'info',
        `Cancelling: ${run.title}`,
        text(...(hasEnded(run) && run.note ? [run.note] : whatCancelLeaves(before))),
      ),
      // A preview's own message says at once that nothing was changed.
      to: byId && !isUnderWay(before) ? 'nobody' : 'asker',
    };
  },
});
