import { expect, test } from 'vitest';
import { startManaged, withOperators } from '../runs/managed.ts';
import { buttonsOf, wordsOf } from '../support/rig.ts';
import { edit, like, watching } from './timeline.ts';

const tables = ['orders', 'invoices'].map((name) => ({ schema: 'app', name, rows: 1000 }));
const settings = { ValidationSettings: { EnableValidation: true } };
const start = (migration = {}) => watching([{ name: 'orders-1', tables, settings }], { migration });
const labels = (message) => buttonsOf(message).map(({ text }) => text.text);

const excluding = ({ is }, name) => ({
  rules: [
    ...is.mappings.rules,
    {
      'rule-type': 'selection',
      'rule-id': '9',
      'rule-name': '9',
      'rule-action': 'exclude',
      'object-locator': { 'schema-name': 'app', 'table-name': name },
    },
  ],
});

const blockers = async (rig) => wordsOf(await rig.type('ready')) + wordsOf(rig.slack.messages.at(-1));

test('an edit that can lose data is one critical diff that passes a silence, pages and blocks `ready`', async () => {
  const rig = await start({ alerts: { page: [{ pagerduty: 'env:SANDBOX_ROUTING_KEY' }] } });
  await rig.type('silence orders 1h');
  rig.heard();
  edit(
    rig,
    { ValidationSettings: { EnableValidation: false }, TargetMetadata: { LobMaxSize: 4 } },
    excluding(rig.task, 'invoices'),
  );
  expect(await rig.after(2, 1)).toEqual([like(/🔴 orders-1 was changed outside the bot, and can lose data/)]);
  const words = wordsOf(rig.slack.messages.at(-1));
  for (const said of [
    'EnableValidation: true → false',
    'LobMaxSize: 32 KB → 4 KB',
    'LOBs over the new limit are cut',
    'app.invoices will stop replicating',
  ])
    expect(words).toContain(said);

  expect(rig.pagers.events[0].payload.custom_details.details).toContain('LobMaxSize: 32 KB → 4 KB');
  expect(await blockers(rig)).toMatch(/changed outside the bot/);
});

test('Undo previews the old settings and mappings, and the incident ends once they are back', async () => {
  const rig = await start();
  edit(rig, { TargetMetadata: { LobMaxSize: 4 } }, excluding(rig.task, 'invoices'));
  await rig.after(1);
  const [incident] = rig.slack.messages;
  const preview = await rig.click(incident, 'Undo', 'U0ASKER');
  expect(wordsOf(preview)).toMatch(/LobMaxSize: 4 KB → 32 KB.*app.invoices will load on resume.*another operator/s);
  await rig.click(preview, 'Approve');
  await rig.after(2, 1);
  expect(incident.text).toMatch(/is set up as it was before/);
});

test('Dismiss accepts what was shown, and a later edit is measured from that', async () => {
  const rig = await start();
  edit(rig, { TargetMetadata: { LobMaxSize: 4 } });
  await rig.after(1);
  const [incident] = rig.slack.messages;
  await rig.click(incident, 'Dismiss');
  expect(await blockers(rig)).not.toMatch(/changed outside the bot/);
  rig.heard();
  expect(await rig.after(40, 20)).toEqual([]);
  edit(rig, { FullLoadSettings: { CommitRate: 500 } });
  expect(await rig.after(1)).toEqual([like(/⚠️ orders-1 was changed outside the bot$/)]);
  expect(wordsOf(rig.slack.messages.at(-1))).not.toContain('LobMaxSize');
});

test.for([
  [
    'another server',
    ({ source }) => Object.assign(source, { server: 'other.example.com' }),
    /🔴.*server of .* → other.example.com/s,
  ],
  [
    'another login',
    ({ target }) => Object.assign(target, { described: { Username: 'intern' } }),
    /⚠️.*Username of .* → another value/s,
  ],
  ['a smaller instance', ({ instance }) => Object.assign(instance, { class: 'dms.t3.small' }), /⚠️.*→ dms.t3.small/s],
  ['a new name', (is) => Object.assign(is, { name: 'orders-one' }), /name: orders-1 → orders-one/],
])('%s is reported, with no Undo', async ([, change, expected]) => {
  const rig = await start();
  change(rig.task.is);
  expect(await rig.after(1)).toEqual([like(/changed outside the bot/)]);
  const [message] = rig.slack.messages;
  expect(message.text + wordsOf(message)).toMatch(expected);
  expect(wordsOf(message)).not.toContain('intern');
  expect(labels(message)).not.toContain('Undo');
});

test.for([
  ['full-load-and-cdc', [like(/🔴 orders-1 was changed outside the bot/)]],
  ['full-load', []],
])('a restart from the console of a %s task, between two ticks', async ([type, expected]) => {
  const rig = await watching([{ name: 'orders-1', type, tables, state: 'ready' }]);
  const act = (action) => {
    rig.world.act(rig.task, action);
    rig.skip(0.4);
  };
  const drifts = async () => (await rig.after(2, 1)).filter((text) => text.includes('changed outside'));
  act((now) => rig.task.start('start-replication', now));
  expect(await drifts()).toEqual([]);
  if (!rig.task.isAtRest) act((now) => rig.task.stop(now));
  act((now) => rig.task.start('reload-target', now));
  expect(await drifts()).toEqual(expected);
  expect(rig.slack.messages.some((each) => wordsOf(each).includes('load every table again'))).toBe(
    type !== 'full-load',
  );
});

test("a restart from the console is told from the bot's `restart … from`, and is no risk of a later resume", async () => {
  const rig = withOperators(
    await watching((world) => [{ name: 'orders-1', tables, source: world.endpoint('old', 'SOURCE', 'mysql') }]),
  );
  await rig.after(10);
  rig.halt(rig.task);
  await rig.done(await rig.type('restart orders-1 from 2027-01-04T03:05'));
  expect((await rig.after(5)).join()).not.toMatch(/changed outside/);
  rig.halt(rig.task);
  rig.world.act(rig.task, (now) => rig.task.start('reload-target', now));
  expect(await rig.after(2)).toContainEqual(like(/🔴 orders-1 was changed outside the bot/));
  expect(await rig.says('stop orders-1 for 10m')).toMatch(/^(?!.*nobody has accepted).*Resumes by itself/s);
});

test('a task that leaves the migration is reported, and holds up `ready` until that is dismissed', async () => {
  const rig = await watching([{ name: 'orders-1' }, { name: 'orders-2' }]);
  rig.task.is.name = 'old-orders';
  expect(await rig.after(2, 1)).toEqual([like(/orders-1 has left orders/)]);
  expect(await blockers(rig)).toMatch(/orders-1 was here and is gone/);
  await rig.click(rig.slack.messages[0], 'Dismiss');
  await rig.after(1);
  expect(await blockers(rig)).not.toMatch(/was here and is gone/);
});

test.for([
  'set orders-1 LobMaxSize=4',
  'set orders-1 target.executeTimeout=600',
  'resize orders-1 r6i.4xlarge 900GB',
  'move orders-1 spare',
])("the bot's own `%s` is no drift, though Describe goes back and forth", async (command) => {
  const rig = await start({ manage: true, endpointChanges: true });
  rig.world.instance('spare');
  rig.world.quirks.describeJitter = 60_000;
  const run = await rig.type(command);
  await rig.click(run, 'Approve');
  const heard = await rig.after(6, 1);
  expect(wordsOf(run)).toMatch(/: done/);
  expect(heard.join()).not.toMatch(/outside/);
});

test('an outside edit is not taken for that of a change which is open, or which once set the same value', async () => {
  const rig = await start();
  for (const command of ['set orders-1 LobMaxSize=4', 'undo', 'stop orders-1 for 2h']) {
    await rig.click(await rig.type(command), 'Approve');
    await rig.after(1);
  }
  rig.world.act(rig.task, (now) => rig.task.modify({ TargetMetadata: { LobMaxSize: 4 } }, now));
  expect(await rig.after(2, 1)).toEqual([like(/changed outside the bot, and can lose data/)]);
});

test('what cannot be read is no drift, and an edit made meanwhile is found afterwards', async () => {
  const rig = await start();
  rig.aws.faults.push({ on: 'DescribeEndpoints', kind: 'deny' });
  rig.task.is.source.server = 'other.example.com';
  expect((await rig.after(2, 1)).join()).not.toMatch(/outside/);
  rig.aws.faults.length = 0;
  expect(await rig.after(1)).toContainEqual(like(/changed outside the bot/));
});

test("a page about a new filter does not hold the filter's value", async () => {
  const rig = await start({ alerts: { page: [{ pagerduty: 'env:SANDBOX_ROUTING_KEY' }] } });
  const filter = {
    'filter-type': 'source',
    'column-name': 'email',
    'filter-conditions': [{ 'filter-operator': 'eq', value: 'ada@example.com' }],
  };
  edit(rig, {}, { rules: rig.task.is.mappings.rules.map((rule) => ({ ...rule, filters: [filter] })) });
  await rig.after(1);
  expect(rig.pagers.events).toHaveLength(1);
  expect(JSON.stringify(rig.pagers.events)).not.toContain('ada@');
});

test.for([
  ['stop orders-1; restart orders-1', {}],
  ['start orders-1 two-stop', { state: 'ready' }],
  ['set orders-1 SOURCE_CAPTURE=debug; undo', {}],
  ['set orders-1 BatchApplyEnabled=on; undo', {}],
  ['create validation orders-1', {}],
])("the bot's own `%s` is no drift", async ([commands, spec]) => {
  const { world, tick, type, approve, pass, slack, writes } = await startManaged();
  world.addTask({ name: 'orders-1', tables, ...spec });
  await tick();
  for (const command of commands.split('; ')) {
    const before = writes().length;
    await approve(await type(command));
    await pass(3);
    expect(writes().length).toBeGreaterThan(before);
  }
  expect(slack.messages.map(({ text }) => text).join()).not.toMatch(/changed outside/);
});
