import { expect, test } from 'vitest';
import { startBot, startWorld, wordsOf } from '../support/rig.ts';

const tables = (count, rows) => Array.from({ length: count }, (_, n) => ({ name: `t${n}`, rows }));

test.for([
  ['healthy', {}, {}, undefined],
  ['a busy instance that keeps up', {}, { otherCpus: 3.7 }, undefined],
  ['a slow target', { rates: { changes: 3000 } }, {}, 'target-apply-slow'],
  ['a target so slow that reading pauses', { rates: { changes: 19_000, apply: 100 } }, {}, 'target-apply-slow'],
  ['a slow source', { rates: { capture: 100 } }, {}, 'source-capture-slow'],
  ['a full disk, which looks like the source', {}, { otherDiskGb: 95 }, 'instance-disk-full'],
  ['no CPU', { rates: { changes: 1500 } }, { otherCpus: 12 }, 'instance-cpu-saturated'],
  ['no memory', { rates: { changes: 1500 } }, { otherMemoryGb: 33 }, 'instance-memory-low'],
  [
    'one huge table',
    { state: 'loading', tables: [...tables(3, 1000), { name: 'huge', rows: 1e9 }] },
    {},
    'full-load-straggler',
  ],
  ['an even load', { state: 'loading', tables: tables(4, 1e9) }, {}, undefined],
  ['queued tables', { state: 'loading', tables: tables(40, 1e9) }, {}, 'full-load-too-few-slots'],
  ['an errored table', { tables: [{ name: 't', rows: 1, fails: true }] }, {}, 'tables-errored'],
])('%s', async ([, spec, instance, cause]) => {
  const { world, skip, json } = await startWorld();
  world.addTask({ name: 'orders-1', instance: world.instance('main', instance), ...spec });
  skip(25);
  const { findings, unknown } = await json('why', 'orders-1');
  expect(findings[0]?.id).toBe(cause);
  expect(unknown).toEqual([]);
});

test('picks the worst task, unless the question names one', async () => {
  const { world, skip, type } = await startBot();
  world.addTask({ name: 'orders-it' });
  world.addTask({ name: 'orders-2', rates: { changes: 3000 } });
  skip(25);
  expect((await type('WHY is it so slow?')).text).toMatch(/orders-2 · Target side/);
  expect((await type('why is orders-it slow?')).text).toMatch(/orders-it is healthy/);
});

test('offers no fix that the target forbids', async () => {
  const { world, skip, type } = await startBot();
  world.addTask({ name: 'orders-1', rates: { changes: 3000 } });
  world.addTask({ name: 'orders-2', rates: { changes: 3000 }, target: world.endpoint('stream', 'TARGET', 'kinesis') });
  skip(25);
  expect(wordsOf(await type('why orders-1'))).toContain('[Turn on batch apply]');
  expect(wordsOf(await type('why orders-2'))).not.toContain('[Turn on batch apply]');
});

test("a failure's row values stay out of Slack, and a denied call costs only its part", async () => {
  const { world, aws, skip, type } = await startBot();
  const task = world.addTask({ name: 'orders-1' });
  world.act(task, (now) => task.halt('FATAL_ERROR', now, 'Last Error duplicate key Key (card)=(4111111111111111)'));
  skip(1);
  aws.faults.push({ on: 'DescribeTableStatistics', kind: 'deny' });
  const words = wordsOf(await type('why'));
  expect(words).toMatch(/duplicate key[\s\S]*Table statistics: .*dms:DescribeTableStatistics/);
  expect(words).not.toContain('4111');
});
