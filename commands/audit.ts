import { stringify } from 'csv-stringify/sync';
import { z } from 'zod';
import { readDuration } from '../src/dms/times.ts';
import { plural } from '../src/dms/units.ts';
import { type AuditEntry, auditEntry, auditLine } from '../src/runs/summaries.ts';
import { buttons, list, note, view } from '../src/view/view.ts';
import { concerns, runsHere } from './access.ts';
import { channelCommand, typed } from './command.ts';

const MOST_SHOWN = 8;

const row = ({ tasks, changes, risks, events, ...entry }: AuditEntry) => ({
  ...entry,
  tasks: tasks.map(({ name }) => name).join('\n'),
  changes: changes.map(({ name, from, to }) => `${name}: ${from} → ${to}`).join('\n'),
  risks: risks.join('\n'),
  events: events.map(({ at, what, by, text }) => `${at} ${what}${by ? ` by ${by}` : ''}: ${text}`).join('\n'),
});

const formats = new Map<string, (entries: AuditEntry[]) => string>([
  // The mark tells Excel that it is UTF-8, and a cell that would be a formula gets an apostrophe.
  [
    'csv',
    (entries) =>
      stringify(entries.map(row), { header: true, bom: true, escape_formulas: true, record_delimiter: 'windows' }),
  ],
  ['json', (entries) => `${JSON.stringify(entries, undefined, 2)}\n`],
]);

const formatOf = (word: string) => word.replace(/^-+/, '').toLowerCase();
const isSubject = (word: string) => !formats.has(formatOf(word)) && readDuration(word) === undefined;

export const audit = channelCommand({
  name: 'audit',
  usage: '[task] [7d] [csv | json]',
  summary: 'Who asked, who approved, what changed, and how it ended',
  details: 'Every Run of this channel is kept. An export has them all, with each call to DMS and each Done.',
  examples: ['audit orders-1 7d', 'audit csv', 'audit'],
  who: 'anyone',
  args: z.array(z.string()).refine((words) => words.filter(isSubject).length <= 1),
  async run(words, context) {
    const since = context.clock.now() - (words.map(readDuration).find(Boolean) ?? Infinity);
    const runs = runsHere(context, await context.runs.all())
      .filter(concerns(words.find(isSubject)))
      .filter(({ events }) => events.some(({ at }) => at >= since));
    const entries = runs.map(auditEntry);
    const data = { runs: entries };
    if (runs.length === 0)
      return { data, view: view('info', `No Run is on record${words.length > 0 ? ` for ${typed(words)}` : ''}`) };

    const verdict = `${plural(runs.length, 'Run')} on record`;
    const [format, write] = [...formats].find(([name]) => words.map(formatOf).includes(name)) ?? [];
    if (write)
      return {
        data,
        view: view('info', `${verdict}; the file is in the thread`, {
          kind: 'file',
          name: `dmsbot-audit.${format}`,
          content: write(entries),
        }),
      };
    return {
      data,
      view: view(
        'info',
        verdict,
        list(...runs.slice(0, MOST_SHOWN).map(auditLine)),
        note(runs.length > MOST_SHOWN && `The newest ${MOST_SHOWN}; an export has them all`),
        buttons(
          ...[...formats.keys()].map((name) => ({
            label: `Export ${name.toUpperCase()}`,
            command: typed(['audit', ...words, name]),
          })),
        ),
      ),
    };
  },
});
