import * as z from 'zod';
import { plural } from '../src/dms/units.ts';
import { openRunsView } from '../src/runs/summaries.ts';
import { buttons, view } from '../src/view/view.ts';
import { channelCommand } from './command.ts';
import { openRuns } from './find-runs.ts';

export const runs = channelCommand({
  name: 'runs',
  usage: '[task]',
  summary: 'The changes that are under way or wait for someone',
  examples: ['runs'],
  who: 'anyone',
  args: z.tuple([z.string().optional()]),
  async run([word], context) {
    const open = await openRuns(context, word);
    return {
      data: { runs: open.map(({ id, title, state }) => ({ id, title, state })) },
      view:
        open.length > 0
          ? openRunsView(`${plural(open.length, 'Run')} open`, open)
          : view(
              'info',
              `No Run is open${word ? ` on ${word}` : ''}`,
              buttons({ label: 'Past Runs', command: 'audit' }),
            ),
    };
  },
});
