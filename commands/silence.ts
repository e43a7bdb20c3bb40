import * as z from 'zod';
import { silenceBook } from '../src/alerts/silences.ts';
import { matcher } from '../src/dms/migration.ts';
import { Refusal } from '../src/dms/refusal.ts';
import { DAY, duration, some } from '../src/dms/units.ts';
import { buttons, note, text, view } from '../src/view/view.ts';
import { requireOperator } from './access.ts';
import { type ChannelContext, channelCommand, type Reply } from './command.ts';
import { migrationsHere } from './migration.ts';
import { namesOf, noSuchTask } from './scope.ts';
import { spanOf } from './span.ts';

const LONGEST = 7 * DAY;
const LONGEST_REASON = 200;

async function end(context: ChannelContext, pattern: string): Promise<Reply> {
  const now = context.clock.now();
  const books = await Promise.all(
    migrationsHere(context).map(async (migration) => {
      const book = silenceBook(context.store, migration);
      const isThere = (await book.list(now)).some((silence) => silence.pattern === pattern);
      if (isThere) await requireOperator(context, [migration]);
      return isThere ? [book] : [];
    }),
  );
  if (books.flat().length === 0)
    throw new Refusal(`\`${pattern}\` is not silenced. \`${context.prefix} alerts\` lists what is.`);
  await Promise.all(books.flat().map((book) => book.set({ pattern, until: now, by: '', reason: '' }, now)));
  const by = text(['Ended by ', { mention: context.request.user }]);
  return { data: { pattern }, view: view('good', `${pattern} is no longer silenced`, by) };
}

export const silence = channelCommand({
  name: 'silence',
  usage: '<pattern> <2h | off> [reason]',
  summary: 'Keep quiet about some tasks for a while',
  details:
    "The pattern is a task's full name, a glob or a migration. Lost data, and deadlines for losing it, are still told.",
  examples: ['silence orders-2 off', 'silence orders-* 2h index rebuild'],
  who: 'operators',
  args: z.tuple([z.string().min(1).max(255), z.string()], z.string()),
  async run([typed, ...words], context) {
    const pattern = typed.toLowerCase();
    const [span, ...rest] = words[0]?.toLowerCase() === 'for' ? words.slice(1) : words;
    if (span?.toLowerCase() === 'off') return end(context, pattern);
    const length = spanOf(span ?? '', LONGEST);

    const scope = await context.scope();
    const fits = matcher([pattern]);
    const tasks = scope.tasks.filter(
      ({ task, migration }) => fits(task.name) || migration?.name.toLowerCase() === pattern,
    );
    if (tasks.length === 0) throw noSuchTask(scope, typed);
    const migrations = [...new Set(tasks.flatMap(({ migration }) => migration ?? []))];
    for (const migration of migrations) await requireOperator(context, [migration]);

    const now = context.clock.now();
    const made = {
      pattern,
      until: now + length,
      by: context.request.user,
      reason: rest.join(' ').slice(0, LONGEST_REASON),
    };
    await Promise.all(migrations.map((migration) => silenceBook(context.store, migration).set(made, now)));
    return {
      data: made,
      view: view(
        'info',
        `${pattern} is silenced for ${duration(length)}`,
        text(
          `Covers ${some(namesOf(tasks))}.`,
          ['By ', { mention: made.by }, made.reason && `: ${made.reason}`].filter(Boolean),
        ),
        note('Lost data, and deadlines for losing it, are still told.'),
        buttons({ label: 'End silence', command: `silence ${pattern} off` }),
      ),
    };
  },
});
