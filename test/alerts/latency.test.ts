import { expect, test } from 'vitest';
import { ASKER, SECOND, VIEWER, wordsOf } from '../support/rig.ts';
import { like, watching } from './timeline.ts';

const BEHIND = like(/^⚠️ orders-1 is .* behind$/);
/** It falls 30 seconds further behind each minute: a warning after 14 minutes, and critical after 34. */
const slow = { name: 'orders-1', rates: { changes: 400, apply: 200 } };
const onCall = { migration: { alerts: { mention: ['U0ONCALL'] } } };

test('one message with its cause, a notice when it turns critical, a reminder, and the recovery', async () => {
  const { after, rates, slack, restart } = await watching([slow], onCall);
  expect(await after(12)).toEqual([]);
  expect(await after(4)).toEqual([BEHIND]);
  const [message] = slack.messages;
  expect(wordsOf(message)).toMatch(/Target side[\s\S]*Lag \(times[\s\S]*\[Why\?\]\[.+\]\[Acknowledge\]\[Snooze 1h\]/);
  await restart();
  expect(await after(20, 10)).toEqual([like(/^⇧ 🔴 Now critical: orders-1 is 1\dm behind/)]);
  expect(wordsOf(slack.messages[1])).toContain('@U0ONCALL');
  expect(await after(45, 15)).toEqual([like(/^⇧ 🔴 Nobody has acknowledged/)]);
  rates({ apply: 40_000 });
  expect(await after(10, 5)).toEqual(['⇧ ✅ orders-1 has recovered']);
  expect(wordsOf(message)).toMatch(/has recovered\nIt lasted 1h 1\dm. Lag was 41m at worst/);
});

test('an acknowledgement stops the reminders until it gets worse, and only an operator can give one', async () => {
  const { after, click, slack, heard } = await watching([slow]);
  await after(16);
  const [message] = slack.messages;
  expect(wordsOf(await click(message, 'Acknowledge', VIEWER))).toMatch(/Only an operator/);
  await click(message, 'Acknowledge');
  expect(wordsOf(message)).toContain(`Acknowledged by @${SECOND}`);
  heard();
  expect(await after(20)).toEqual([like(/Now critical/)]);
  await click(message, 'Acknowledge', ASKER);
  expect(await after(40, 20)).toEqual([]);
});

test('a snooze holds for an hour, and then says that it is still open', async () => {
  const { after, click, slack } = await watching([slow]);
  await after(36);
  await click(slack.messages[0], 'Snooze');
  expect(await after(58, 29)).toEqual([]);
  expect(await after(6, 3)).toEqual([like(/^⇧ 🔴 Still open after the snooze/)]);
});

test('flapping stays one incident, and is called over once it stays away', async () => {
  const { after, rates } = await watching([slow]);
  const heard = [];
  for (let flap = 0; flap < 3; flap++) {
    rates({ apply: 200 });
    heard.push(...(await after(16)));
    rates({ apply: 40_000 });
    heard.push(...(await after(6)));
  }
  expect(heard).toEqual([BEHIND, '↳ ✅ orders-1 has recovered', like(/^⇧ ⚠️ Back again/)]);
  expect(await after(32, 16)).toEqual(['↳ ✅ orders-1 has recovered']);
});

test('forty tasks behind on one full instance are one message', async () => {
  const fleet = Array.from({ length: 40 }, (_, index) => ({ name: `orders-${index}`, rates: { changes: 10 } }));
  const { after, world, slack, skip } = await watching(fleet);
  skip(5);
  world.sync();
  world.instances[0].otherDiskGb = 95;
  expect(await after(12, 6)).toHaveLength(1);
  expect(slack.messages[0].text).toBe('🔴 main has a full disk · 40 tasks on main are behind');
});

test('a backlog after a planned stop is reported as catching up, and then as caught up', async () => {
  const { after, type, click, heard, slack } = await watching([
    { name: 'orders-1', rates: { changes: 200, apply: 400 } },
  ]);
  await click(await type('stop orders-1'), 'Approve');
  heard();
  expect(await after(30, 15)).toEqual([]);
  await click(await type('resume orders-1'), 'Approve');
  heard();
  expect(await after(6, 2)).toEqual([like(/^⏳ orders-1 is catching up, 2\dm behind/)]);
  expect(wordsOf(slack.messages.at(-1))).toMatch(/About 2\dm to go/);
  expect(await after(30, 10)).toEqual(['↳ ✅ orders-1 has caught up']);
});

test('limits follow the task pattern', async () => {
  const alerts = {
    tasks: { 'orders-bulk-*': { latency: { warn: '1h', critical: '2h' } }, 'orders-x': { off: 'latency' } },
  };
  const names = ['orders-1', 'orders-bulk-1', 'orders-x'];
  const { after } = await watching(
    names.map((name) => ({ ...slow, name })),
    { migration: { alerts } },
  );
  expect(await after(20)).toEqual([BEHIND]);
});

test('a silence hides an incident until it ends, and `alerts` shows both', async () => {
  const { after, type, heard } = await watching([slow]);
  expect(wordsOf(await type('alerts'))).toMatch(/No incident is open/);
  expect(wordsOf(await type('silence orders-* 25m index rebuild'))).toMatch(/silenced for 25m\nCovers orders-1/);
  heard();
  expect(await after(20)).toEqual([]);
  expect(wordsOf(await type('alerts', VIEWER))).toMatch(
    /1 open incident[\s\S]*silenced[\s\S]*5m more[\s\S]*index rebuild/,
  );
  heard();
  expect(await after(6)).toEqual([BEHIND]);
});

test('a silence that cannot be meant is refused', async () => {
  const { type } = await watching([slow]);
  const refusals = {
    'silence orders-9 2h': /no task `?orders-9/,
    'silence orders-1 2': /not a length of time/,
    'silence orders-1 30d': /between 1m and 7d/,
    'silence orders-1 off': /is not silenced/,
  };
  for (const [command, words] of Object.entries(refusals)) expect(wordsOf(await type(command))).toMatch(words);
  expect(wordsOf(await type('silence orders-1 2h', VIEWER))).toMatch(/Only an operator/);
  await type('silence orders 2h');
  expect(wordsOf(await type('silence orders off'))).toMatch(/no longer silenced/);
});

test('an incident that came and went between two ticks is still told, once', async () => {
  const { skip, after, rates } = await watching([slow]);
  skip(20);
  rates({ apply: 40_000 });
  skip(20);
  expect(await after(2, 1)).toEqual(['✅ orders-1 has recovered']);
});

test('datapoints that stop coming are blindness, not a recovery', async () => {
  const { world, after, slack } = await watching([slow]);
  await after(16);
  world.quirks.metricDelay = 60 * 60_000;
  expect(await after(12)).toEqual([like(/no metrics/)]);
  expect(slack.messages[0].text).toMatch(/was .* behind at worst/);
});

test('chart covers the time asked for, and says when there is nothing to draw', async () => {
  const { skip, type, json, world } = await watching([slow]);
  skip(180);
  const message = await type('chart 2h');
  const [lag] = message.blocks.filter(({ type }) => type === 'data_visualization');
  expect(lag.chart.axis_config.categories[0]).toBe('04:00');
  expect(lag.chart.series[0].data.at(-1).value).toBeCloseTo(89.5, 0);
  expect((await json('chart', 'orders-1')).metrics.targetLag).toHaveLength(59);
  world.addTask({ name: 'orders-2', state: 'ready' });
  expect((await type('chart orders-2 6h')).text).toMatch(/no datapoints from the last 6h/);
  expect((await type('chart orders-1 30d')).text).toMatch(/between 1m and 14d/);
});
