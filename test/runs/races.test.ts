// What other people and DMS can do while a Run is under way.
import { expect, test } from 'vitest';
import { scene, textOf } from './mayhem.ts';

const tables = [{ name: 'orders', rows: 20_000 }];
const SET = 'set orders-1 MemoryLimitTotal=2048';
const loadsOf = ({ is }) => is.tables.map(({ loads }) => loads);

function withTask(spec, fate) {
  const game = scene(fate);
  return { ...game, task: game.world.addTask({ name: 'orders-1', tables, ...spec }) };
}

function addSchemaInConsole({ is }) {
  const [rule] = is.mappings.rules;
  is.mappings = { rules: [rule, { ...rule, 'object-locator': { 'schema-name': 'extra', 'table-name': '%' } }] };
}

async function atFirstStop(spec) {
  const game = withTask({ state: 'ready', ...spec });
  const load = await game.approved('start orders-1 two-stop');
  await game.pass(2);
  expect(textOf(load)).toMatch(/planned stop 1/);
  return { ...game, load };
}

test('the approval of a first start does not load a table again at a planned stop', async () => {
  const { task, load, tap, callsTo } = await atFirstStop();
  task.is.tables[0].state = 'Table cancelled';
  await tap(load, 'Done');
  expect(textOf(load)).toMatch(/failed.*more than was approved/s);
  expect(callsTo('StartReplicationTask')).toBe(1);
});

test('a stop whose reason a modify has wiped still waits for its Done', async () => {
  const { world, task, load, tap, pass } = await atFirstStop();
  world.act(task, (now) => {
    task.stopCode = undefined;
    task.modify({}, now);
  });
  await pass(2);
  expect(textOf(load)).toMatch(/planned stop 1/);
  await tap(load, 'Done');
  await pass(2);
  expect(textOf(load)).toMatch(/planned stop 2/);
});

test('tables added in the console are not loaded by a timed resume, and make the next resume risky', async () => {
  const { task, approved, type, pass, broadcasts } = withTask();
  await approved('stop orders-1 for 4m');
  addSchemaInConsole(task);
  await pass(4);
  expect(task.status).toBe('stopped');
  expect(broadcasts()).toMatch(/orders-1 is NOT RUNNING.*more than was approved/s);
  expect(textOf(await type('resume orders-1'))).toMatch(/tables added to the mappings.*another operator/s);
});

test('a start that is sent again passes the checks of the first', async () => {
  const lose = ({ name, when }) => (name === 'StartReplicationTask' && when === 'before' ? 'lose' : undefined);
  const { task, approved, tap, pass, callsTo } = withTask({}, lose);
  const change = await approved(SET);
  addSchemaInConsole(task);
  await pass(2);
  await tap(change, 'Done: send it again');
  expect(textOf(change)).toMatch(/NOT RUNNING.*more than was approved/s);
  expect(callsTo('StartReplicationTask')).toBe(1);
});

test('two previews of one reload erase its tables once', async () => {
  const { task, type, tap, pass } = withTask();
  const [first, second] = [await type('reload orders-1'), await type('reload orders-1')];
  await tap(first, 'Approve');
  await tap(second, 'Approve');
  await pass(1);
  expect(textOf(second)).toMatch(/failed.*began another load after the preview, so nothing was sent/s);
  expect(loadsOf(task)).toEqual([2]);
});

test('a reload that DMS takes and never begins is not called done', async () => {
  const { task, approved, pass } = withTask();
  task.reload = () => {};
  const reload = await approved('reload orders-1');
  await pass(3);
  expect(textOf(reload)).toMatch(/failed.*shows no new load of orders_1.orders/s);
});

test('no table is dropped while a reverse task would carry that back to the source', async () => {
  const { world, type, pass } = withTask();
  const back = world.addTask({
    name: 'back',
    type: 'cdc',
    source: world.endpoint('new-as-source', 'SOURCE', 'postgres', { server: 'new-db.example.com' }),
    target: world.endpoint('old-as-target', 'TARGET', 'oracle', { server: 'old-db.example.com' }),
  });
  expect(textOf(await type('reload orders-1'))).toMatch(/back is running the other way/);
  world.act(back, (now) => back.halt('NORMAL', now));
  await pass(1);
  expect(textOf(await type('reload orders-1'))).toMatch(/Reload orders_1.orders of orders-1\?/);
});

test('a task that someone restarts while the worker is dead is left to them', async () => {
  const die = ({ name, when }) => (name === 'StopReplicationTask' && when === 'after' ? 'die' : undefined);
  const { world, task, type, tap, clock, pass, callsTo } = withTask({}, die);
  const change = await type(SET);
  void clock.sleep(20_000).then(() => world.act(task, (now) => task.start('resume-processing', now)));
  await tap(change, 'Approve');
  await pass(3);
  expect(textOf(change)).toMatch(/failed.*Someone else started it again/s);
  expect([task.status, callsTo('StopReplicationTask')]).toEqual(['running', 1]);
});

test('a task that is left stopped, and a step that drags on, are told of before the Run ends', async () => {
  const deny = ({ name }) => (name === 'StartReplicationTask' ? 'deny' : undefined);
  const { world, approved, pass, broadcasts } = withTask({}, deny);
  world.addTask({ name: 'orders-2', tables }).transition = 20 * 60_000;
  const change = await approved('set orders-* MemoryLimitTotal=2048');
  await pass(10);
  expect(textOf(change)).toMatch(/in progress/);
  expect(broadcasts().match(/orders-1 is NOT RUNNING|at "Stop" for 10m/g)).toEqual([
    'orders-1 is NOT RUNNING',
    'at "Stop" for 10m',
  ]);
});

test('a Run that cannot see DMS says so, and a second cancel ends it and frees its task', async () => {
  let isBlind = false;
  const { store, approved, type, pass, broadcasts } = withTask({}, ({ edge, when }) => {
    isBlind ||= edge === 'aws write' && when === 'after';
    return isBlind && edge === 'aws read' ? 'deny' : undefined;
  });
  const change = await approved(SET);
  expect(textOf(await type('cancel'))).toMatch(/cancel again in two minutes/);
  await pass(2);
  expect(broadcasts()).toMatch(/Cannot see DMS/);
  expect(textOf(await type('cancel'))).toMatch(/could not clean up/);
  expect(textOf(change)).toMatch(/cancelled/);
  expect(await store.list('lock/')).toEqual([]);
});

test('a stopped task outlasts minutes of throttled statistics, and the channel is told meanwhile', async () => {
  let throttledUntil = 0;
  const { task, clock, approved, pass, broadcasts } = withTask({}, ({ name, when }) => {
    if (name === 'ModifyReplicationTask') throttledUntil = clock.now() + 4 * 60_000;
    const isThrottled = name === 'DescribeTableStatistics' && when === 'before' && clock.now() < throttledUntil;
    return isThrottled ? 'throttle' : undefined;
  });
  await approved(SET);
  await pass(5);
  expect(broadcasts()).toMatch(/orders-1 stays stopped until/);
  expect(task.status).toBe('running');
});
