import * as z from 'zod';
import { type Edges, gather, groupOf } from '../src/cutover/evidence.ts';
import { toMarkdown } from '../src/cutover/export.ts';
import { headroom } from '../src/cutover/gates/headroom.ts';
import { scope } from '../src/cutover/gates/scope.ts';
import { titleOf } from '../src/cutover/plan.ts';
import { requireReadable } from '../src/cutover/proposals/tasks.ts';
import { allRunbooks, runbookFor, runbookNamed } from '../src/cutover/runbooks.ts';
import { channelCommand, type Reply, terminalCommand } from '../src/dispatch/command.ts';
import { chooseMigration, findMigration } from '../src/dispatch/migrations.ts';
import type { Migration } from '../src/migration/migration.ts';
import type { Runbook } from '../src/migration/runbook.ts';
import { list, note, present, view } from '../src/view/view.ts';
import { begin, takeMigration } from './cutover.ts';

const listing = (own: Runbook[], prefix: string): Reply => ({
  data: { runbooks: allRunbooks(own) },
  view: view(
    'info',
    'Runbooks',
    list(
      ...allRunbooks(own).map((runbook) => ({
        title: { strong: runbook.name },
        lines: present([runbook.about, own.includes(runbook) && runbook.steps.map(titleOf).join(' → ')]),
      })),
    ),
    note(`\`${prefix} runbook export\` gives a migration's as Markdown`),
  ),
});

async function exported(edges: Edges, migration: Migration, own: Runbook[], name: string | undefined) {
  const named = name === undefined ? undefined : runbookNamed(own, name);
  const { evidence } = await gather(edges, await groupOf(edges.dms, migration), [
    scope,
    { ...headroom, parts: ['instance'] },
  ]);
  requireReadable(evidence, migration.name);
  const runbook = named ?? runbookFor(own, migration.cutover.runbook, evidence.forward);
  return { runbook: runbook.name, markdown: toMarkdown(runbook, evidence, migration.name) };
}

const without = (words: string[], keyword: string) => words.filter((word) => word.toLowerCase() !== keyword);

export const runbook = channelCommand({
  name: 'runbook',
  usage: '[name] [migration] [rehearse | export]',
  summary: 'List the runbooks, run one, or export one as Markdown with AWS CLI commands',
  details: 'Running one is for operators, and shows a preview first. Your own go under `runbooks` in the config.',
  examples: ['runbook', 'runbook export', 'runbook orders-night rehearse', 'runbook orders-night'],
  who: 'anyone',
  args: z.array(z.string()),
  async run(typed, context) {
    const { runbooks, prefix } = context;
    if (typed.length === 0) return listing(runbooks, prefix);
    const exports = without(typed, 'export').length < typed.length;
    const rehearsal = without(typed, 'rehearse').length < typed.length;
    const [first, ...rest] = without(without(typed, 'export'), 'rehearse');
    // A runbook may share its name with a migration.
    const isNamed =
      first !== undefined &&
      (allRunbooks(runbooks).some(({ name }) => name === first.toLowerCase()) ||
        !findMigration(context.migrations, first));
    const [migration, words] = takeMigration(context, isNamed ? rest : present([first, ...rest]));
    const name = isNamed ? first : words.shift();
    if (!exports)
      return begin(context, migration, { rehearsal, words, runbook: name ? runbookNamed(runbooks, name) : undefined });

    const data = await exported(context, migration, runbooks, name);
    const file = { kind: 'file', name: `${data.runbook}.md`, content: data.markdown } as const;
    return { data, view: view('info', `Runbook ${data.runbook}, for ${migration.name}. Keep it outside Slack`, file) };
  },
});

export const terminalRunbook = terminalCommand({
  name: 'runbook',
  usage: '[export [migration] [name]]',
  summary: "List the runbooks, or print a migration's as Markdown with AWS CLI commands",
  examples: ['runbook', 'runbook export orders > cutover.md'],
  who: 'anyone',
  args: z.array(z.string()).max(3),
  async run(typed, context) {
    const migrations = await context.migrations();
    const { runbooks } = migrations.length > 0 || typed.length > 0 ? await context.config() : { runbooks: [] };
    if (typed.length === 0) return listing(runbooks, context.prefix);
    const words = without(typed, 'export');
    const index = words.findIndex((word) => findMigration(migrations, word));
    const name = words.find((_, each) => each !== index);
    const { markdown } = await exported(context, chooseMigration(migrations, words[index]), runbooks, name);
    return { data: markdown, isDocument: true, view: view('info', 'Runbook', { kind: 'code', code: markdown }) };
  },
});
