import { z } from 'zod';
import { plural } from '../src/dms/units.ts';
import { hasEnded } from '../src/runs/run.ts';
import { openRunsView } from '../src/runs/summaries.ts';
import { buttons, view } from '../src/view/view.ts';
import { concerns, runsHere } from './access.ts';
import { channelCommand } from './command.ts';

export const runs = channelCommand({
  name: 'runs',
  usage: '[task]',
  summary: 'The changes that are under way or wait for someone',
  examples: ['runs'],
  who: 'anyone',
  args: z.tuple([z.string().optional()]),
  async run([word], context) {
    const open = runsHere(context, await context.runs.open()).filter((run) => !hasEnded(run) && concerns(word)(run));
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
