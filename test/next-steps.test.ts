// Whatever tells of trouble also says what to do about it. The types make every finding and every gate's blocker carry
// advice. This holds alerts and refusals to the same, and checks the commands that any of them name. Refusals have no
// registry, so they are read from the source. test/runs/dead-ends.test.ts follows the buttons in the sandbox.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { countBy } from 'es-toolkit';
import { expect, test } from 'vitest';
import { parseAst } from 'vitest/node';
import { channelCommands } from '../commands/index.ts';
import { kinds } from '../src/alerts/alert.ts';
import { incidentView } from '../src/alerts/views.ts';
import { states, whyRefused } from '../src/cutover/states.ts';
import { Refusal } from '../src/util/refusal.ts';
import { buttonsOf, textOf } from './runs/mayhem.ts';

const FILLED_IN = '…';
const IMPERATIVES = `add ask cancel change check choose copy delete do edit export fix follow give keep leave let load make measure move
  name narrow paste point put read restart resume run save say see set split start stop tap try turn type upload use wait write`;
const NEXT_STEPS = {
  'an order': new RegExp(
    `(^|[.?:;] |, (so|then|or) |\\b(If|To) [^,.]+, )(${IMPERATIVES.replace(/\s+/g, '|')})\\b`,
    'i',
  ),
  'a command': /`(\/dms|dmsbot|…) \w/,
  'who can': /\b(only a person|only an operator|another operator)\b/i,
  'what would be accepted': /^Usage|\b(takes|needs|must be|as in|such as|could be|are an|from \S+ (minutes )?to)\b/,
  'that none is needed': /\b(nothing to|already|incident is over)\b/,
};
const hasNextStep = (words) => Object.values(NEXT_STEPS).some((step) => step.test(words));

function* nodesIn(node, parent) {
  if (node === null || typeof node !== 'object') return;
  if (node.type) yield { node, parent };
  for (const child of Object.values(node)) yield* nodesIn(child, node.type ? node : parent);
}

const nodes = ['commands', 'handlers', 'src']
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)))
  .filter((file) => file.endsWith('.ts'))
  .flatMap((file) =>
    [...nodesIn(parseAst(readFileSync(file, 'utf8'), { lang: 'ts' }))].map((each) => ({ ...each, file })),
  );

/** Each way that a text can read. */
function readings(node) {
  if (node.type === 'ConditionalExpression') return [node.consequent, node.alternate].flatMap(readings);
  if (node.type === 'TemplateLiteral') return [node.quasis.map(({ value }) => value.cooked).join(FILLED_IN)];
  return [typeof node.value === 'string' ? node.value : FILLED_IN];
}

const isOffer = (node) => node?.property?.name === 'offering';

function refusalAt({ node, parent, file }) {
  if (node.type === 'NewExpression' && node.callee.name === 'Refusal' && !isOffer(parent)) return node.arguments[0];
  return file.startsWith('src/changes/guards/') && node.callee?.name === 'refuse' ? node.arguments[1] : undefined;
}

const unhelpful = nodes.flatMap((place) => {
  const message = refusalAt(place);
  if (!message || [...nodesIn(message)].some(({ node }) => /^(didYouMean|howToSettle|AGAIN)$/.test(node.name)))
    return [];
  return readings(message).flatMap((words) => (hasNextStep(words) ? [] : { file: place.file, words }));
});
const isPassedOn = ({ words }) => words.endsWith(FILLED_IN);

/** These name the place of a fault in a file, or say why an alert's task is left for a person to resume. */
const EXCUSED = /^(src\/(planner\/results|terminal|diagnosis\/\w+-file|changes\/auto-resume)|handlers\/serve)/;

test('every refusal has a button, or says what to do', () => {
  expect(unhelpful.filter((each) => !isPassedOn(each) && !EXCUSED.test(each.file))).toEqual([]);
});

test('a refusal that ends with words from elsewhere is listed here, once those are seen to say what to do', () => {
  const passedOn = unhelpful.filter((each) => isPassedOn(each) && !EXCUSED.test(each.file));
  expect(countBy(passedOn, ({ file }) => file)).toEqual({
    'commands/approve.ts': 1,
    'commands/audit.ts': 1,
    'commands/create.ts': 1,
    'commands/plan/terminal.ts': 1,
    'commands/sql.ts': 1,
    'src/changes/guards/before-write.ts': 2,
    'src/changes/guards/direction.ts': 1,
    'src/changes/guards/index.ts': 1,
    'src/changes/guards/sealed-databases.ts': 2,
    'src/changes/proposals/endpoint.ts': 1,
    'src/changes/proposals/proposal.ts': 1,
    'src/changes/proposals/reload.ts': 2,
    'src/changes/proposals/replace.ts': 1,
    'src/changes/proposals/set.ts': 1,
    'src/changes/proposals/start.ts': 1,
    'src/config/config.ts': 2,
    'src/cutover/proposals/begin.ts': 1,
    'src/cutover/proposals/tasks.ts': 1,
    'src/cutover/proposals/waiver.ts': 1,
    'src/cutover/states.ts': 1,
    'src/dispatch/access.ts': 1,
    'src/dispatch/manage.ts': 1,
    'src/dispatch/preview.ts': 2,
    'src/dispatch/scope.ts': 1,
    'src/planner/tables.ts': 1,
  });
});

/** A command checks its words before it needs anything of its context. */
async function parses(command) {
  const [verb, ...words] = command.split(' ');
  const found = channelCommands.find(({ name }) => name === verb);
  const outcome = await found?.run(words, { prefix: '/dms' }).catch((error) => error);
  return found !== undefined && !(outcome instanceof Refusal);
}

function commandsAt({ node, parent }) {
  const isButton =
    parent?.key?.name === 'command' ? parent.value === node : isOffer(parent?.callee) && parent.arguments[1] === node;
  if (isButton) return readings(node);
  return readings(node).flatMap((words) => [...words.matchAll(/`\/dms ([^`]+)`/g)].map(([, command]) => command));
}

/** What these fill in is a word of the grammar, or a mark that the bot made. */
const NOT_A_NAME = /^(…|create …|dismiss|plan-)/;

test('every command that a button or a reply names is one that parses', async () => {
  const named = [...new Set(nodes.flatMap(commandsAt))].filter((command) => !NOT_A_NAME.test(command));
  const wrong = [];
  for (const command of named) if (!(await parses(command.replaceAll(FILLED_IN, 'orders-1')))) wrong.push(command);
  expect(wrong).toEqual([]);
  expect(named.length).toBeGreaterThan(50);
  expect([await parses('mend orders-1'), await parses('move')]).toEqual([false, false]);
});

test.for(Object.keys(kinds))('the alert %s leads to a diagnosis, or says what to do', (kind) => {
  const subject = { id: 'arn:orders-1', name: 'orders-1' };
  // `cannot-see` can be about a whole account, and then has no task to ask about.
  const tasks = kind === 'cannot-see' ? [] : [subject.name];
  const alert = { kind, subject, place: subject, tasks, level: 'warning', says: 'is unwell', from: 0, revision: 1 };
  const view = incidentView({ id: 'a', alerts: [alert], response: {}, from: 0 }, 0, []);
  const offersWhy = buttonsOf({ view }).some(({ command }) => command === 'why orders-1');
  expect(offersWhy || hasNextStep(textOf({ view }).replaceAll('\n', '. ')), textOf({ view })).toBe(true);
});

test.for(Object.keys(states))('a cutover that is %s says what to do in place of a verb that it refuses', (state) => {
  const reasons = ['begin', 'rehearse', 'cancel', 'rollback', 'close'].flatMap(
    (verb) => whyRefused({ migration: 'orders', state, open: { id: 'a' } }, verb) ?? [],
  );
  expect(reasons).not.toEqual([]);
  expect(reasons.filter((reason) => !hasNextStep(reason))).toEqual([]);
});
