import { expect, test } from 'vitest';
import { openSqlite } from '../../src/store/sqlite.ts';
import { sealStore } from '../../src/tracking/seals.ts';
import { withOperators } from '../runs/managed.ts';
import { buttonsOf, wordsOf } from '../support/rig.ts';
import { like, watching } from './timeline.ts';

const one = { name: 'orders-1', rates: { changes: 10 } };
const TRUNCATED =
  "Value for column 'body' in table 'orders_1.notes' was truncated to 32768 bytes, actual length: 90000 bytes";

test('a failure is critical, a task that keeps failing stays one incident, and recovery waits for it to stay up', async () => {
  const { world, task, after, slack } = await watching([one]);
  const heard = [];
  for (let round = 0; round < 3; round++) {
    world.act(task, (now) => task.halt('FATAL_ERROR', now, 'Replication task out of memory'));
    heard.push(...(await after(1)));
    world.act(task, (now) => task.start('resume-processing', now));
    heard.push(...(await after(1)));
  }
  expect(heard).toHaveLength(1);
  expect(slack.messages[0].text).toMatch(/keeps restarting/);
  expect(await after(36, 18)).toEqual(['⇧ ✅ orders-1 has recovered']);
});

test('a stop from outside is told at once, with a way to resume', async () => {
  const { world, task, after, slack, click } = await watching([one]);
  world.act(task, (now) => task.stop(now));
  expect(await after(1)).toEqual(['⚠️ orders-1 was stopped from outside the bot']);
  expect((await click(slack.messages[0], 'Resume')).text).toMatch(/Resume orders-1\?/);
});

test('a stop by a Run is quiet until it is forgotten, and no silence hides its deadline', async () => {
  const { type, click, heard, after, slack } = await watching([one], { migration: { logRetention: '8h' } });
  await click(await type('stop orders-1'), 'Approve');
  heard();
  expect(await after(3)).toEqual([]);
  expect(await after(110)).toEqual([]);
  expect(await after(10)).toEqual(['⚠️ orders-1 has been stopped for over 2h']);
  await type('silence orders-1 1d');
  heard();
  expect(await after(120)).toEqual([like(/^⚠️ orders-1 has 3h 5\dm left before the source's logs/)]);
  expect(buttonsOf(slack.messages.at(-1)).map(({ text }) => text.text)).not.toContain('Snooze 1h');
  expect(await after(120)).toEqual([like(/Now critical: orders-1 has 1h 5\dm left/)]);
});

test('a stopped Serverless replication is warned of its 48 hours with no logRetention', async () => {
  const { world, task, after } = await watching([{ ...one, serverless: true }], {
    migration: { logRetention: undefined },
  });
  world.act(task, (now) => task.halt('FATAL_ERROR', now, 'Fatal error'));
  expect(await after(1)).toEqual(['🔴 orders-1 has failed']);
  expect(await after(37 * 60)).toContainEqual(like(/has 10h 59m left before Serverless deprovisions it/));
});

test('lag that will outgrow the retention is told with its time', async () => {
  const stuck = { name: 'orders-1', rates: { changes: 200, capture: 20 } };
  const { after } = await watching([stuck], { migration: { logRetention: '2h' } });
  expect(await after(40, 20)).not.toContainEqual(like(/left/));
  expect(await after(40)).toContainEqual(like(/orders-1 has 5\dm left before the source's logs/));
});

test('a task that vanishes stays an incident until it is dismissed, and a new task is watched', async () => {
  const { world, after, slack, click } = await watching([one]);
  world.tasks.pop();
  expect(await after(2, 1)).toEqual(['🔴 orders-1 has vanished']);
  await click(slack.messages[0], 'Dismiss');
  expect(slack.messages[0].text).toMatch(/Closed/);
  const next = world.addTask({ name: 'orders-2' });
  world.act(next, (now) => next.halt('FATAL_ERROR', now, 'Fatal error'));
  expect(await after(40, 20)).toEqual(['🔴 orders-2 has failed', like(/Nobody has acknowledged this: orders-2/)]);
});

test('a load that moves no rows has stalled, and one that ends is good news', async () => {
  const { after, rates } = await watching([
    { name: 'orders-1', state: 'loading', type: 'full-load', rates: { load: 0 } },
  ]);
  expect(await after(18)).toEqual([]);
  expect(await after(5)).toEqual([like(/orders-1 has loaded no rows for 2\dm/)]);
  rates({ load: 20_000 });
  expect((await after(10, 5)).sort()).toEqual([
    '↳ ✅ orders-1 has got past its stall',
    '✅ orders-1 has finished loading',
  ]);
});

test.for([false, true])(
  'a cut LOB passes a silence, counts each line once, and stays until a reload (Serverless: %s)',
  async (serverless) => {
    const { world, task, after, type, heard, slack, clock } = await watching([{ ...one, serverless }]);
    await type('silence orders-1 1d');
    heard();
    await after(20);
    task.log(clock.now(), 'SOURCE_CAPTURE', 'W', TRUNCATED);
    expect(await after(1)).toEqual(['🔴 orders-1 may be losing data: truncated LOBs']);
    const message = slack.messages.at(-1);
    // This line reaches CloudWatch eight minutes late, behind the last scan.
    task.log(clock.now() - 8 * 60_000, 'SOURCE_CAPTURE', 'W', TRUNCATED);
    await after(12, 4);
    expect(wordsOf(message)).toMatch(/2 log lines in orders_1.notes/);
    world.act(task, (now) => Object.assign(task.is.tables[2], { startedAt: now, endedAt: now }));
    expect(await after(1)).toEqual(['⇧ ✅ orders-1 has reloaded what was lost']);
  },
);

test.for([false, true])(
  'a restart ends the alert about a loss only once every table has loaded (one fails: %s)',
  async (fails) => {
    const { task, after, type, halt, approve, clock, rates } = withOperators(await watching([one]));
    await after(20);
    task.log(clock.now(), 'SOURCE_CAPTURE', 'W', TRUNCATED);
    await after(1);
    halt(task);
    const { load } = task.is.rates;
    rates({ load: 1 });
    await approve(await type('restart orders-1'));
    expect((await after(3, 1)).join()).not.toMatch(/reloaded what was lost/);
    expect(task.stage).toBe('load');
    rates({ load });
    if (fails) task.is.tables[2].state = 'Table error';
    expect((await after(60, 10)).join().includes('has reloaded what was lost')).toBe(!fails);
  },
);

test('a dismissal covers what was shown, and new loss brings the incident back', async () => {
  const { task, after, click, slack, clock } = await watching([one]);
  task.log(clock.now(), 'TARGET_APPLY', 'E', 'Failed to execute statement: secret-row-value');
  await after(1);
  const [message] = slack.messages;
  const stale = structuredClone(message);
  expect(wordsOf(message)).not.toContain('secret-row-value');
  task.log(clock.now(), 'TARGET_APPLY', 'E', 'Failed to execute statement');
  await after(1);
  expect((await click(stale, 'Dismiss')).text).toMatch(/more to this incident/);
  await click(message, 'Dismiss');
  await after(0);
  expect(await after(60, 30)).toEqual([]);
  task.log(clock.now(), 'TARGET_APPLY', 'E', 'Failed to execute statement');
  expect(await after(1)).toEqual([like(/^⇧ 🔴 Back again: orders-1 may be losing data: apply errors/)]);
});

test('suspended tables and failed validation are named, and one more table is news', async () => {
  const tables = [
    { name: 'a', rows: 1, fails: true },
    { name: 'b', rows: 1, mismatches: 7 },
    { name: 'c', rows: 1 },
  ];
  const { heard, after, slack, click, task } = await watching([
    { ...one, tables, settings: { ValidationSettings: { EnableValidation: true } } },
  ]);
  expect([...heard(), ...(await after(10, 5))]).toHaveLength(1);
  expect(wordsOf(slack.messages[0])).toMatch(
    /1 suspended table · orders-1 fails validation[\s\S]*orders_1.a[\s\S]*7, in orders_1.b/,
  );
  await click(slack.messages[0], 'Acknowledge');
  task.is.tables[2].state = 'Table error';
  expect(await after(1)).toEqual([like(/^⇧ 🔴 Getting worse: orders-1 has 2 suspended tables/)]);
});

test.for([
  ['otherDiskGb', 0.4, /main will reach 90% of its disk in about [23]h/],
  ['otherMemoryGb', 0.3, /main will run out of memory in about 5\dm/],
])('%s that grows steadily is forecast, and a single step is not', async ([key, perMinute, words]) => {
  const { world, after, skip, tick, heard } = await watching([one]);
  await after(15);
  world.instances[0][key] += perMinute * 10;
  expect(await after(36, 6)).toEqual([]);
  for (let minute = 0; minute < 30; minute++) {
    world.instances[0][key] += perMinute;
    skip(1);
    world.sync();
  }
  await tick();
  expect(heard()).toEqual([like(words)]);
});

test('a slot that fills a PostgreSQL source is forecast', async () => {
  const { world, task, after } = await watching((world) => [
    {
      name: 'orders-1',
      rates: { changes: 500, apply: 20_000 },
      source: world.rdsEndpoint('old', 'SOURCE', 'postgres', { storageGb: 100, usedGb: 80 }),
    },
  ]);
  expect(await after(30, 15)).toEqual([]);
  world.act(task, (now) => task.stop(now));
  expect(await after(40, 20)).toContainEqual(like(/old will fill its disk in about 5h/));
  expect(await after(360)).toEqual([like(/Now critical: old has a full disk/)]);
});

test('logging that is off is said once, for all such tasks', async () => {
  const settings = { Logging: { EnableLogging: false } };
  const { heard, after } = await watching([
    { ...one, settings },
    { name: 'orders-2', settings },
  ]);
  expect([...heard(), ...(await after(120, 60))]).toEqual(['⚠️ 2 tasks of orders have logging off']);
});

test('denied access is an alert that names the permission', async () => {
  const { aws, after, slack, skip } = await watching((world) => [
    { ...one, source: world.rdsEndpoint('old', 'SOURCE', 'postgres') },
  ]);
  for (const action of [
    'cloudwatch:GetMetricData',
    'logs:FilterLogEvents',
    'dms:DescribeTableStatistics',
    'dms:DescribeReplicationInstances',
    'rds:DescribeDBInstances',
    'dms:DescribeReplicationTasks',
  ]) {
    aws.faults.push({ on: action.split(':')[1], kind: 'deny' });
    expect(await after(1), action).toEqual([like(/cannot be (fully )?watched/)]);
    expect(wordsOf(slack.messages.at(-1))).toContain(action);
    aws.faults.length = 0;
    expect(await after(1), action).toEqual([like(/in full view again/)]);
    // Any sooner, and the next would be this incident flapping.
    skip(30);
  }
});

test('a sealed task is quiet while stopped, and critical once someone starts it', async () => {
  const { world, task, after, clock, type, heard } = await watching([one]);
  const store = openSqlite(process.env.DMSBOT_DATA);
  await sealStore(store).seal([task.is.arn], { at: clock.now(), run: 'r', migration: 'orders' });
  store.close();
  world.act(task, (now) => task.stop(now));
  expect(await after(1)).toEqual([]);
  expect(await after(200)).toEqual([]);
  await type('silence orders 1h');
  heard();
  world.act(task, (now) => task.start('resume-processing', now));
  expect(await after(1)).toEqual(['🔴 orders-1 was started again after its cutover']);
});

test('a task known as reverse by its endpoints may wait, but not run together with a forward one', async () => {
  const { world, after, resume } = await watching([one]);
  const back = world.addTask({
    name: 'orders-back',
    type: 'cdc',
    source: world.endpoint('back-from', 'SOURCE', 'aurora-postgresql', { server: 'new-db.example.com' }),
    target: world.endpoint('back-to', 'TARGET', 'oracle', { server: 'old-db.example.com' }),
  });
  world.act(back, (now) => back.stop(now));
  expect(await after(1)).toEqual([]);
  resume(back);
  expect(await after(1)).toEqual(['🔴 orders-back is running together with orders-1']);
});

test('the digest comes once a day, at its local time', async () => {
  const { after, slack } = await watching([one], { migration: { alerts: { digest: '5:00 Europe/Berlin' } } });
  expect(await after(59)).toEqual([]);
  expect(await after(2, 1)).toEqual(['✅ Daily digest for orders: nothing is open']);
  expect(wordsOf(slack.messages[0])).toMatch(/Tasks: 1 replicating\nHighest lag: 3s/);
});
