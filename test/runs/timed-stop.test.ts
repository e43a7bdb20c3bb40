import { expect, test } from 'vitest';
import { ASKER, wordsOf } from '../support/rig.ts';
import { startBot } from './rig.ts';

async function stoppedFor2h() {
  const rig = await startBot();
  const task = rig.world.addTask({ name: 'orders-1' });
  const stop = await rig.type('stop orders-1 for 2h');
  rig.skip(8);
  await rig.click(stop, 'Approve', ASKER);
  async function after(minutes) {
    rig.skip(minutes);
    await rig.tick();
    return task.status;
  }
  return { ...rig, task, stop, after };
}

test('it resumes at the time in the preview, and does not block a set meanwhile', async () => {
  const { stop, type, click, after } = await stoppedFor2h();
  await click(await type('set orders-1 CommitRate=20k'), 'Approve');
  expect([await after(110), await after(2)]).toEqual(['stopped', 'running']);
  expect(stop.text).toMatch(/for 2h: done/);
});

test('a plain stop meanwhile holds the resume back', async () => {
  const { stop, type, click, after } = await stoppedFor2h();
  await click(await type('stop orders-1'), 'Approve');
  expect(await after(120)).toBe('stopped');
  expect(stop.text).toMatch(/Paused/);
});

test("it does not resume from someone else's later stop", async () => {
  const { world, task, skip, after } = await stoppedFor2h();
  skip(1);
  world.act(task, (now) => task.run(now, false));
  skip(1);
  world.act(task, (now) => task.halt('NORMAL', now));
  expect(await after(120)).toBe('stopped');
});

test.for([
  ['for 24h', {}, {}, /could not be sure to resume/],
  ['for 2 days', { serverless: true }, { logRetention: '7d' }, /Serverless deprovisions/],
  ['for 2', {}, {}, /as in for 2h/],
  ['for 2h', { state: 'loading' }, {}, /another operator must approve/],
])('stop %s', async ([words, spec, migration, message]) => {
  const { world, type } = await startBot({ migration });
  world.addTask({ name: 'orders-1', ...spec });
  expect(wordsOf(await type(`stop orders-1 ${words}`))).toMatch(message);
});

test('a stop of one task holds back that task only', async () => {
  const { world, type, click, skip, tick } = await startBot();
  const tasks = ['orders-1', 'orders-2'].map((name) => world.addTask({ name }));
  await click(await type('stop orders-* for 1h'), 'Approve');
  await click(await type('stop orders-1'), 'Approve');
  skip(60);
  await tick();
  expect(tasks.map(({ status }) => status)).toEqual(['stopped', 'running']);
});
