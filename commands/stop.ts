import * as z from 'zod';
import { Refusal } from '../src/dms/refusal.ts';
import { readDuration } from '../src/dms/times.ts';
import { DAY, duration, MINUTE } from '../src/dms/units.ts';
import { proposeStop, proposeTimedStop } from '../src/runs/proposals/stop.ts';
import { preview } from './change.ts';
import { channelCommand } from './command.ts';

/** A Run wakes once a minute. */
const [SHORTEST, LONGEST] = [MINUTE, 30 * DAY];

function readSpan(words: string[]): number {
  const text = words.join(' ').replace(/^for /i, '');
  const span = readDuration(text);
  if (span !== undefined && span >= SHORTEST && span <= LONGEST) return span;
  throw new Refusal(
    `A stop lasts from ${duration(SHORTEST)} to ${duration(LONGEST)}, as in \`for 2h\`, not \`${text}\`.`,
  );
}

export const stop = channelCommand({
  name: 'stop',
  usage: '<task | glob | migration> [for 2h]',
  summary: 'Stop a task, for good or for a while',
  details:
    "One operator is always enough. During a load you type the task's name, as unfinished tables will start over. With `for`, it resumes by itself at the time in the preview.",
  examples: ['stop orders-* for 2h', 'stop orders-1'],
  who: 'operators',
  args: z.tuple([z.string()], z.string()).refine(([, next]) => next === undefined || /^(for$|\d)/i.test(next)),
  run([name, ...rest], context) {
    if (rest.length === 0) return preview(context, name, proposeStop);
    const span = readSpan(rest);
    const until = context.clock.now() + span;
    return preview(context, name, (snapshot, migration) => proposeTimedStop(snapshot, migration, span, until));
  },
});
