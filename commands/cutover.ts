import { partition } from 'es-toolkit';
import * as z from 'zod';
import { rememberTargets } from '../src/changes/guards/sealed-databases.ts';
import { closeCutover, closingView } from '../src/cutover/close.ts';
import { gather, groupOf } from '../src/cutover/evidence.ts';
import { asPlanned } from '../src/cutover/fresh-reverse.ts';
import type { Gate } from '../src/cutover/gates/gate.ts';
import { gateIds, gateWord } from '../src/cutover/gates/gate.ts';
import { gateOf, judge, stages } from '../src/cutover/gates/judge.ts';
import { logs } from '../src/cutover/gates/logs.ts';
import { scope } from '../src/cutover/gates/scope.ts';
import { isRehearsal } from '../src/cutover/progress.ts';
import { proposeCutover } from '../src/cutover/proposals/begin.ts';
import { proposeRollback } from '../src/cutover/proposals/rollback.ts';
import { requireReadable } from '../src/cutover/proposals/tasks.ts';
import { proposeWaiver } from '../src/cutover/proposals/waiver.ts';
import { runbookFor } from '../src/cutover/runbooks.ts';
import { requireAllowed, writesNow } from '../src/cutover/states.ts';
import { readGateInput } from '../src/cutover/steps/read-gates.ts';
import { cutoverStore } from '../src/cutover/store.ts';
import { statusView } from '../src/cutover/views/live.ts';
import { readOnlyRefusal, requireOperator, requireSoleOwner } from '../src/dispatch/access.ts';
import { type ChannelContext, channelCommand, type Reply } from '../src/dispatch/command.ts';
import { findStanding } from '../src/dispatch/find-runs.ts';
import { chooseMigration, findMigration, migrationsHere } from '../src/dispatch/migrations.ts';
import { post } from '../src/dispatch/preview.ts';
import { withWayBack } from '../src/dispatch/way-back.ts';
import { QUOTA } from '../src/dms/quota.ts';
import type { Migration } from '../src/migration/migration.ts';
import type { Runbook } from '../src/migration/runbook.ts';
import type { Run } from '../src/runs/run.ts';
import { readDuration } from '../src/util/durations.ts';
import { didYouMean, ForAPerson, Refusal } from '../src/util/refusal.ts';
import { count, DAY, HOUR, MINUTE } from '../src/util/units.ts';
import { buttons, present, text, view } from '../src/view/view.ts';

const LONGEST_REASON = 300;

const isByHand = (word: string) => /^-*by-hand$/i.test(word);

/** The verb is open to all for `status`, so each change checks for itself. */
export async function requireChanger(context: ChannelContext, migration: Migration): Promise<void> {
  if (context.readOnly) throw readOnlyRefusal();
  await requireOperator(context, [migration]);
}

async function readEvidence(context: ChannelContext, migration: Migration, gates: Gate[], run?: Run) {
  const group = await groupOf(context.dms, migration);
  const gathered = await gather(context, { ...group, pinned: run?.cutover?.pinned }, gates);
  return { ...gathered, tasks: group.tasks };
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
  const abortBy = abortTime(
    words.filter((word) => !isByHand(word)),
    context.clock.now(),
    migration.cutover.abortAfter,
  );
  requireAllowed(await findStanding(context, migration.name), rehearsal ? 'rehearse' : 'begin');
  const group = await groupOf(context.dms, migration);
  if (group.tasks.length > QUOTA.burst)
    throw new Refusal(
      `A cutover takes ${QUOTA.burst} tasks at most, reverse ones included, and ${migration.name} has ${count(group.tasks.length)}. DMS is too slow to show more during a freeze, so split the migration.`,
    );
  const gathered = await gather(context, { ...group, abortBy }, stages.freeze);
  requireReadable(gathered.evidence, migration.name);
  await requireSoleOwner(context, migration, group.tasks);
  const chosen = runbook ?? runbookFor(context.runbooks, migration.cutover.runbook, gathered.evidence.forward);
  const stops = chosen.steps.some(({ step }) => step === 'stop-forward');
  const evidence = stops ? await withWayBack(context, migration, gathered.evidence) : gathered.evidence;
  const plan = await proposeCutover(
    cutoverStore(context.store),
    { ...gathered, evidence },
    {
      migration,
      runbook: chosen,
      rehearsal,
      abortBy,
      byHand: words.some(isByHand),
    },
  );
  if (!rehearsal) await rememberTargets(context.store, gathered.evidence.forward);
  return post(context, migration, plan);
}

async function status(context: ChannelContext, migration: Migration): Promise<Reply> {
  const standing = await findStanding(context, migration.name);
  if (standing.latest) return { data: standing.latest, view: statusView(standing.latest, standing) };
  return {
    data: {},
    view: view(
      'info',
      `${migration.name} has had no cutover or rehearsal`,
      text(
        writesNow(standing.state),
        '`/dms ready` gives the go or no-go, and `/dms cutover rehearse` walks the steps without freezing writes.',
      ),
      buttons({ label: 'Ready?', command: `ready "${migration.name}"`, style: 'primary' }),
    ),
  };
}

async function rollback(context: ChannelContext, migration: Migration, words: string[]): Promise<Reply> {
  await requireChanger(context, migration);
  const standing = await findStanding(context, migration.name);
  // A seal can outlive the record of its cutover, so with no record it is the seals that decide.
  if (standing.state !== 'idle') requireAllowed(standing, 'rollback');
  const { cutover } = standing;
  const { evidence, tasks } = await readEvidence(context, migration, [scope, logs], cutover);
  // Without the cutover's record, which task is which has to be read from the endpoints.
  if (!cutover || (evidence.scope.unlisted.length > 0 && evidence.forward.length === 0))
    requireReadable(evidence, migration.name);
  if (evidence.forward.length + evidence.reverse.length === 0)
    throw new ForAPerson(
      `Every task of ${migration.name} is gone, so the bot can no longer roll it back. ${writesNow(standing.state)} To go back, freeze the target, copy its new writes and its sequences to the source, and unfreeze the source.`,
    );
  await requireSoleOwner(context, migration, tasks);
  return post(
    context,
    migration,
    await proposeRollback(context.store, evidence, standing, migration, words.some(isByHand)),
  );
}

async function close(context: ChannelContext, migration: Migration): Promise<Reply> {
  await requireChanger(context, migration);
  const standing = await findStanding(context, migration.name);
  requireAllowed(standing, 'close');
  if (!standing.cutover) throw new Refusal(`${migration.name} has had no cutover, so there is nothing to close.`);
  const { evidence } = await readEvidence(context, migration, [scope], standing.cutover);
  const run = await context.runs.revise(standing.cutover.id, (latest, now) =>
    closeCutover(latest, context.request.user, now),
  );
  // They were signed for this cutover, and must not carry over to another.
  await cutoverStore(context.store).amend(migration.name, (ledger) => Object.assign(ledger, { waivers: [] }));
  return { data: run, view: closingView(run, standing.state, evidence) };
}

async function waive(context: ChannelContext, migration: Migration, words: string[]): Promise<Reply> {
  await requireChanger(context, migration);
  const [typed = '', ...rest] = words;
  const gates = present(gateIds.map(gateOf));
  const wanted = typed.toLowerCase().replace(/[:,]$/, '');
  const gate = gates.find((each) => [each.id.toLowerCase(), gateWord(each)].includes(wanted));
  if (!gate)
    throw new Refusal(
      `Which gate? Type \`${context.prefix} cutover waive validation\` and the reason. The gates are ${gates.map(gateWord).join(', ')}.`,
    );
  const reason = (context.request.fields?.reason ?? rest.join(' ')).trim();
  if (!reason && context.request.fields) throw new Refusal('A waiver needs a reason. Give it after the gate.');
  if (reason.length > LONGEST_REASON) throw new Refusal(`Keep the reason to ${LONGEST_REASON} characters.`);
  if (!reason) {
    const command = `cutover waive "${migration.name}" ${gate.id}`;
    const fields = [{ name: 'reason', label: 'Why is it safe to go on?', hint: 'This stays on show beside the gate.' }];
    const form = { kind: 'form' as const, title: `Waive ${gateWord(gate)}`, submit: 'Preview', command, fields };
    return {
      data: {},
      to: 'asker',
      view: view('warning', `A waiver of the ${gateWord(gate)} gate needs a reason`, form),
    };
  }

  const { open } = await findStanding(context, migration.name);
  const edges = { ...context, config: context };
  const { evidence, waivers } = await (open && open.cutover?.mode !== 'rehearsal'
    ? readGateInput(edges, open, [gate])
    : readEvidence(context, migration, [gate]));
  // Nobody should have to sign for the lack of a task that the cutover will create.
  const isAhead = gate.id === 'G9' && (!open || isRehearsal(open));
  const [judged] = judge(
    [gate],
    isAhead ? asPlanned(await withWayBack(context, migration, evidence)) : evidence,
    waivers,
  );
  if (!judged) throw new Error(`${gate.id} was not judged`);
  const until = evidence.now + migration.cutover.waiverLasts;
  return post(
    context,
    migration,
    await proposeWaiver(cutoverStore(context.store), judged, { migration: migration.name, reason, until }),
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

/**
 * A reason is free text, and may begin with a migration's name. That word stays in the reason, unless the channel
 * has several migrations to choose between, or it is all that follows the gate.
 */
function takeMigrationToWaive(context: ChannelContext, words: string[]): [Migration, string[]] {
  const [migration, rest] = takeMigration(context, words);
  const isInReason = migrationsHere(context).length === 1 && words.length > 2 && rest[0] === words[0];
  return [migration, isInReason ? words : rest];
}

export const cutover = channelCommand({
  name: 'cutover',
  usage: '[begin | rehearse | status | rollback | close | waive] [migration]',
  summary: 'Run a cutover from one live message, rehearse it, or roll it back',
  details:
    'All but `status` are for operators. `begin` and `rehearse` take an abort-by time. With `by-hand`, people do every step of a cutover or a rollback. `waive` takes a gate and a reason, and covers only what its preview shows.',
  examples: ['cutover rehearse', 'cutover waive validation compared by hand', 'cutover begin orders abort-by 45m'],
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
    if (typed === 'waive') return action(context, ...takeMigrationToWaive(context, words));
    if (typed === 'begin' || typed === 'rehearse') return action(context, ...takeMigration(context, words));
    const [options, name] = partition(words, isByHand);
    return action(context, chooseMigration(migrationsHere(context), name.join(' ') || undefined), options);
  },
});
