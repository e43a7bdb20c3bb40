import * as z from 'zod';
import { gateIds } from '../src/dms/cutover.ts';
import type { Migration } from '../src/dms/migration.ts';
import { didYouMean, Refusal } from '../src/dms/refusal.ts';
import type { Runbook } from '../src/dms/runbook.ts';
import { readDuration } from '../src/dms/times.ts';
import { count, DAY, HOUR, MINUTE } from '../src/dms/units.ts';
import type { Gate } from '../src/gates/gate.ts';
import { gateOf, judge, stages } from '../src/gates/judge.ts';
import { scope } from '../src/gates/scope.ts';
import { cutoverBook } from '../src/runs/cutover/book.ts';
import { closingView } from '../src/runs/cutover/close.ts';
import { gather, groupOf } from '../src/runs/cutover/evidence.ts';
import { sightOf } from '../src/runs/cutover/inspect.ts';
import { TASKS_AT_ONCE } from '../src/runs/cutover/paced.ts';
import { isDone, stepAt } from '../src/runs/cutover/progress.ts';
import { proposeCutover, proposeRollback, proposeWaiver, requireSight } from '../src/runs/cutover/proposals.ts';
import { runbookFor } from '../src/runs/cutover/runbooks.ts';
import { statusView } from '../src/runs/cutover/views.ts';
import { hasBegun, isUnderWay, type Run } from '../src/runs/run.ts';
import { buttons, text, view } from '../src/view/view.ts';
import { requireOperator, requireSoleOwner } from './access.ts';
import { post } from './change.ts';
import { type ChannelContext, channelCommand, type Reply } from './command.ts';
import { chooseMigration, findMigration, migrationsHere } from './migration.ts';

const LONGEST_REASON = 300;

/** The verb is open to all for `status`, so each change checks for itself. */
export async function requireChanger(context: ChannelContext, migration: Migration): Promise<void> {
  if (context.readOnly) throw new Refusal('dmsbot has been switched to read-only. Nothing can be changed through it.');
  await requireOperator(context, [migration]);
}

/** Newest first. */
async function runsOf({ runs }: ChannelContext, { name, channel }: Migration, which: 'all' | 'open'): Promise<Run[]> {
  const listed = which === 'all' && (await runs.listed(channel));
  const found = await (listed ? runs.read(listed.filter(({ isCutover }) => isCutover)) : runs.open());
  const own = found.filter((run) => run.migration === name && run.cutover && (hasBegun(run) || isUnderWay(run)));
  return own.sort((a, b) => (b.events[0]?.at ?? 0) - (a.events[0]?.at ?? 0));
}

const isHandover = (run: Run) => run.cutover?.mode === 'cutover' && stepAt(run, 'switch') !== undefined;

/** The newest cutover, unless a rollback has seen it off. */
function standingCutover(runs: Run[]): Run | undefined {
  const last = runs.find((run) => isHandover(run) || (run.cutover?.mode === 'rollback' && run.state === 'done'));
  return last && isHandover(last) ? last : undefined;
}

async function look(context: ChannelContext, migration: Migration, gates: Gate[], run?: Run) {
  const group = await groupOf(context.dms, migration);
  const sight = await gather(context, { ...group, pinned: run?.cutover?.pinned }, gates);
  return { ...sight, tasks: group.tasks };
}

/** A length of time, or the next time that a UTC clock shows it. */
function abortTime(words: string[], now: number, usual: number): number {
  const typed = words.filter((word) => !/^-*(abort|abort-?by|by|in|at|utc)$/i.test(word)).join(' ');
  const [, hour, minute] = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(typed) ?? [];
  const span = hour
    ? (Number(hour) * HOUR + Number(minute) * MINUTE - (now % DAY) + DAY) % DAY
    : typed
      ? readDuration(typed)
      : usual;
  if (!span)
    throw new Refusal(
      `\`${words.join(' ')}\` is neither a migration here nor an abort-by time. Write \`abort-by 45m\`, or \`abort-by 04:30\` in UTC.`,
    );
  return now + span;
}

export async function begin(
  context: ChannelContext,
  migration: Migration,
  { rehearsal, words, runbook }: { rehearsal: boolean; words: string[]; runbook?: Runbook },
): Promise<Reply> {
  await requireChanger(context, migration);
  const abortBy = abortTime(words, context.clock.now(), migration.cutover.abortAfter);
  const group = await groupOf(context.dms, migration);
  if (group.tasks.length > TASKS_AT_ONCE)
    throw new Refusal(
      `A cutover takes ${TASKS_AT_ONCE} tasks at most, reverse ones included, and ${migration.name} has ${count(group.tasks.length)}. DMS is too slow to show more during a freeze, so split the migration.`,
    );
  const sight = await gather(context, group, stages.freeze);
  requireSight(sight.evidence, migration.name);
  await requireSoleOwner(context, migration, group.tasks);
  const chosen = runbook ?? runbookFor(context.runbooks, migration.cutover.runbook, sight.evidence.forward);
  const plan = await proposeCutover(cutoverBook(context.store), sight, {
    migration,
    runbook: chosen,
    rehearsal,
    abortBy,
  });
  return post(context, migration, plan);
}

async function status(context: ChannelContext, migration: Migration): Promise<Reply> {
  const [open] = (await runsOf(context, migration, 'open')).filter(isUnderWay);
  const [run] = open ? [open] : await runsOf(context, migration, 'all');
  if (run) return { data: run, view: statusView(run) };
  return {
    data: {},
    view: view(
      'info',
      `${migration.name} has had no cutover or rehearsal`,
      text('`ready` gives the go or no-go, and `cutover rehearse` walks the steps without writing.'),
      buttons({ label: 'Ready?', command: `ready "${migration.name}"`, style: 'primary' }),
    ),
  };
}

async function rollback(context: ChannelContext, migration: Migration): Promise<Reply> {
  await requireChanger(context, migration);
  const runs = await runsOf(context, migration, 'all');
  const open = runs.find(isUnderWay);
  if (open?.cutover?.mode === 'rollback')
    throw new Refusal(`${open.title} is under way already. Follow it on its message.`);
  const cutover = standingCutover(runs);
  const { evidence, tasks } = await look(context, migration, [scope], cutover);
  // Without the cutover's record, which task is which has to be read from the endpoints.
  if (!cutover || evidence.forward.length === 0) requireSight(evidence, migration.name);
  await requireSoleOwner(context, migration, tasks);
  const plan = await proposeRollback(cutoverBook(context.store), evidence, {
    migration: migration.name,
    cutover,
    open,
  });
  return post(context, migration, plan);
}

async function close(context: ChannelContext, migration: Migration): Promise<Reply> {
  await requireChanger(context, migration);
  const runs = await runsOf(context, migration, 'all');
  const run = standingCutover(runs);
  const open = runs.find(isUnderWay);
  if (!run) throw new Refusal(`${migration.name} has no cutover to close.`);
  if (open && !(open === run && isDone(stepAt(run, 'switch'))))
    throw new Refusal(`${open.title} is still under way. See it through, or roll back.`);
  const { evidence } = await look(context, migration, [scope], run);
  if (open) await context.runs.cancel(run.id, context.request.user);
  // They were signed for this cutover, and must not carry over to another.
  await cutoverBook(context.store).amend(migration.name, (ledger) => Object.assign(ledger, { waivers: [] }));
  return { data: run, view: closingView(run, evidence) };
}

async function waive(context: ChannelContext, migration: Migration, words: string[]): Promise<Reply> {
  await requireChanger(context, migration);
  const [typed = '', ...rest] = words;
  const id = gateIds.find((each) => each === typed.toUpperCase().replace(/[:,]$/, ''));
  const gate = id && gateOf(id);
  if (!gate) throw new Refusal('Which gate? Type `cutover waive G6` and the reason.');
  const reason = (context.request.fields?.reason ?? rest.join(' ')).trim();
  if (!reason && context.request.fields) throw new Refusal('A waiver needs a reason.');
  if (reason.length > LONGEST_REASON) throw new Refusal(`Keep the reason to ${LONGEST_REASON} characters.`);
  if (!reason) {
    const command = `cutover waive ${gate.id} "${migration.name}"`;
    const fields = [{ name: 'reason', label: 'Why is it safe to go on?', hint: 'This stays on show beside the gate.' }];
    const form = { kind: 'form' as const, title: `Waive ${gate.id}`, submit: 'Preview', command, fields };
    return { data: {}, to: 'asker', view: view('warning', `A waiver of ${gate.id} ${gate.name} needs a reason`, form) };
  }

  const open = (await runsOf(context, migration, 'open')).find(
    (run) => isUnderWay(run) && run.cutover?.mode !== 'rehearsal',
  );
  const edges = { ...context, config: context };
  const { evidence, waivers } = await (open ? sightOf(edges, open, [gate]) : look(context, migration, [gate]));
  const [judged] = judge([gate], evidence, waivers);
  if (!judged) throw new Error(`${gate.id} was not judged`);
  const until = evidence.now + migration.cutover.waiverLasts;
  return post(
    context,
    migration,
    await proposeWaiver(cutoverBook(context.store), judged, { migration: migration.name, reason, until }),
  );
}

const actions = new Map<string, (context: ChannelContext, migration: Migration, words: string[]) => Promise<Reply>>([
  ['begin', (context, migration, words) => begin(context, migration, { rehearsal: false, words })],
  ['rehearse', (context, migration, words) => begin(context, migration, { rehearsal: true, words })],
  ['status', status],
  ['rollback', rollback],
  ['close', close],
  ['waive', waive],
]);

/** The migration is named among the first few words, or is the channel's only one. */
export function takeMigration(context: ChannelContext, words: string[]): [Migration, string[]] {
  const here = migrationsHere(context);
  const index = words.slice(0, 2).findIndex((word) => findMigration(here, word));
  return [chooseMigration(here, words[index]), words.filter((_, each) => each !== index)];
}

export const cutover = channelCommand({
  name: 'cutover',
  usage: '[begin | rehearse | status | rollback | close | waive] [migration]',
  summary: 'Run a cutover from one live message, rehearse it, or roll it back',
  details:
    'All but `status` are for operators. `begin` takes an abort-by time. `waive` takes a gate and a reason, and covers only what its preview shows.',
  examples: ['cutover rehearse', 'cutover waive G6 compared by hand', 'cutover begin orders abort-by 45m'],
  who: 'anyone',
  args: z.array(z.string()),
  run([verb = 'status', ...words], context) {
    const typed = verb.toLowerCase();
    if (findMigration(migrationsHere(context), verb) && words.length === 0 && !actions.has(typed))
      return status(context, chooseMigration(migrationsHere(context), verb));
    const action = actions.get(typed);
    const names = [...actions.keys()];
    if (!action)
      throw new Refusal(`A cutover has no \`${verb}\`. ${didYouMean(verb, names, `It has ${names.join(', ')}.`)}`);
    if (typed === 'begin' || typed === 'waive') return action(context, ...takeMigration(context, words));
    return action(context, chooseMigration(migrationsHere(context), words.join(' ') || undefined), []);
  },
});
