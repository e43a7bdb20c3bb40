import * as z from 'zod';
import { needsSecondPerson } from '../src/runs/run.ts';
import { confirmation } from '../src/runs/views.ts';
import { view } from '../src/view/view.ts';
import { runToMove } from './access.ts';
import { channelCommand } from './command.ts';

export const approve = channelCommand({
  name: 'approve',
  usage: '<run>',
  summary: 'Approve a preview',
  examples: [],
  who: 'operators',
  buttonOnly: true,
  args: z.tuple([z.string()]),
  async run([id], context) {
    const { user, fields } = context.request;
    const run = await runToMove(context, id);
    // Whoever cannot approve is told so at once, and not after typing the name.
    const mayApprove =
      run.state === 'proposed' && !(user === run.askedBy && needsSecondPerson(run, run.preview.risks.length > 0));
    const name = mayApprove ? run.preview.confirmWith : undefined;
    if (name && fields?.name?.trim().toLowerCase() !== name.toLowerCase()) {
      return {
        data: run,
        view: confirmation(run, fields && `That is not the name, so nothing was approved.`),
        to: 'asker',
      };
    }
    return {
      data: await context.runs.approve(id, user),
      view: view('good', `Approved: ${run.title}. Follow it in the channel.`),
      to: 'nobody',
    };
  },
});
