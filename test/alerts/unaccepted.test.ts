// An outside change that nobody has seen and accepted must not be put to use.
import { expect, test } from 'vitest';
import { startCutover } from '../cutover/rig.ts';
import { ASKER, wordsOf } from '../support/rig.ts';
import { edit, headed, PAGED, watching } from './timeline.ts';

const settings = { ValidationSettings: { EnableValidation: true } };
const CUTS_LOBS = { TargetMetadata: { LobMaxSize: 1 } };
const start = (count = 1) =>
  watching(
    Array.from({ length: count }, (_, n) => ({ name: `orders-${n + 1}`, settings })),
    { migration: { alerts: PAGED } },
  );
const modify = ({ world, task }, changed) => world.act(task, (now) => task.modify(changed, now));

test('a timed stop does not resume into an edit that was made meanwhile, and pages', async () => {
  const rig = await start();
  await rig.click(await rig.type('stop orders-1 for 30m'), 'Approve');
  await rig.after(2, 1);
  modify(rig, CUTS_LOBS);
  await rig.after(45, 5);
  expect(rig.writes()).not.toContain('resume-processing');
  expect(wordsOf(headed(rig, /NOT RUNNING/))).toContain('LobMaxSize');
  expect(rig.pagers.open().map(({ summary }) => summary)).toContainEqual(expect.stringContaining('has been stopped'));
});

test.for([
  ['before it goes out', 2],
  ['that has gone out', 14],
])('after a resume that failed, `stop` calls off the page %s', async ([, minutes]) => {
  const rig = await start();
  await rig.click(await rig.type('stop orders-1 for 3h'), 'Approve');
  await rig.after(2, 1);
  modify(rig, CUTS_LOBS);
  await rig.after(178, 89);
  await rig.after(minutes, 2);
  const paged = () => rig.pagers.open().filter(({ summary }) => summary.includes('has been stopped')).length;
  expect(paged()).toBe(Number(minutes > 10));
  await rig.click(await rig.type('stop orders-1'), 'Approve', ASKER);
  await rig.after(30, 5);
  expect([paged(), rig.task.status]).toEqual([0, 'stopped']);
  expect(wordsOf(await rig.type('stop orders-1'))).toContain('nothing to stop');
});

test('an edit that no tick has found yet is a risk of a resume', async () => {
  const rig = await start();
  await rig.click(await rig.type('stop orders-1'), 'Approve');
  await rig.after(5, 1);
  modify(rig, CUTS_LOBS);
  rig.skip(0.3);
  const preview = await rig.type('resume orders-1');
  expect(wordsOf(preview)).toContain('LobMaxSize from 32 KB to 1 KB');
  await rig.click(preview, 'Approve', ASKER);
  expect(rig.writes()).not.toContain('resume-processing');
  // The tick that finds it meanwhile does not undo the approval.
  await rig.after(1);
  await rig.click(preview, 'Approve');
  expect(rig.task.status).toBe('running');
});

test("the bot's own risky change is no outside edit, though no tick has seen it", async () => {
  const rig = await start();
  await rig.click(await rig.type('set orders-1 LobMaxSize=1'), 'Approve');
  expect(rig.task.is.settings.TargetMetadata.LobMaxSize).toBe(1);
  expect(wordsOf(await rig.type('stop orders-1 for 30m'))).toMatch(/^(?!.*nobody has accepted).*Resumes by itself/s);
});

test("an edit just after the bot's own `set` of the same setting is not taken for a stale reply", async () => {
  const rig = await start();
  for (const command of ['stop orders-1', 'set orders-1 LobMaxSize=64'])
    await rig.click(await rig.type(command), 'Approve');
  modify(rig, CUTS_LOBS);
  rig.skip(0.3);
  expect(wordsOf(await rig.type('resume orders-1'))).toMatch(/nobody has accepted: LobMaxSize from \d+ KB to 1 KB/);
});

test('with drift off, an edit is no risk', async () => {
  const rig = await watching([{ name: 'orders-1' }], { migration: { alerts: { off: ['drift'] } } });
  edit(rig, CUTS_LOBS);
  expect(wordsOf(await rig.type('stop orders-1 for 30m'))).toMatch(/^(?!.*nobody has accepted).*Resumes by itself/s);
});

test('a resume names the edit as a risk, and its approval covers no later edit', async () => {
  const rig = await start();
  edit(rig, CUTS_LOBS);
  await rig.after(1);
  const preview = await rig.type('stop orders-1 for 30m');
  expect(wordsOf(preview)).toContain('LobMaxSize from 32 KB to 1 KB');
  await rig.click(preview, 'Approve', ASKER);
  expect(rig.writes()).toEqual([]);
  await rig.click(preview, 'Approve');
  await rig.after(35, 5);
  expect(rig.task.status).toBe('running');

  await rig.click(await rig.type('stop orders-1 for 30m'), 'Approve');
  await rig.after(2, 1);
  modify(rig, { ValidationSettings: { EnableValidation: false } });
  await rig.after(35, 5);
  expect(rig.task.status).toBe('stopped');
});

test('a reload names the other server that it would erase, until that is accepted', async () => {
  const rig = await start();
  rig.task.is.target.server = 'other.example.com';
  await rig.after(2, 1);
  expect(wordsOf(await rig.type('reload orders-1 orders_1.orders'))).toContain('other.example.com');
  await rig.click(headed(rig, /outside/), 'Dismiss');
  expect(wordsOf(await rig.type('reload orders-1 orders_1.orders'))).not.toContain('nobody has accepted');
});

test('Undo is not made risky by the edit that it puts back', async () => {
  const rig = await start();
  edit(rig, CUTS_LOBS);
  await rig.after(1);
  const preview = await rig.click(headed(rig, /outside/), 'Undo', ASKER);
  await rig.click(preview, 'Approve', ASKER);
  expect([rig.task.status, rig.task.is.settings.TargetMetadata.LobMaxSize]).toEqual(['running', 32]);
});

test('Dismiss accepts the edits that the message shows, on every task that has them, and no others', async () => {
  const rig = await start(30);
  for (const [n, task] of rig.tasks.entries())
    edit({ ...rig, task }, { TargetMetadata: { LobMaxSize: Math.max(1, n - 22) } });
  await rig.after(1);
  const message = headed(rig, /outside/);
  const sizes = () => [...new Set([...wordsOf(message).matchAll(/→ (\d) KB/g)].map(([, size]) => Number(size)))];
  const first = sizes();
  expect([first.length, wordsOf(message)]).toEqual([5, expect.stringContaining('changed in other ways')]);
  const asShown = structuredClone(message);
  await rig.click(message, 'Dismiss');
  expect(wordsOf(await rig.click(asShown, 'Dismiss'))).toContain('Read it again first');
  await rig.after(1);
  expect([...first, ...sizes()].sort()).toEqual([1, 2, 3, 4, 5, 6, 7]);
  await rig.click(message, 'Dismiss');
  await rig.after(1);
  expect(rig.pagers.open()).toEqual([]);
});

test('a `set` that puts an edit back is no risk, and one that leaves it is', async () => {
  const rig = await start(2);
  for (const task of rig.tasks) edit({ ...rig, task }, CUTS_LOBS);
  await rig.after(1);
  expect(wordsOf(await rig.type('set orders-* CommitRate=5000'))).toContain('nobody has accepted');
  await rig.click(await rig.type('set orders-* LobMaxSize=32'), 'Approve', ASKER);
  expect(rig.tasks.map(({ status, is }) => [status, is.settings.TargetMetadata.LobMaxSize])).toEqual([
    ['running', 32],
    ['running', 32],
  ]);
});

test("Undo of an endpoint's edit names another task's own edit", async () => {
  const truncation = (FailTasksOnLobTruncation) => ({ OracleSettings: { FailTasksOnLobTruncation } });
  const rig = await watching(
    (world) => {
      world.endpoint('old-db', 'SOURCE', 'oracle').described = truncation(true);
      return [{ name: 'orders-1' }, { name: 'orders-2' }];
    },
    { migration: { endpointChanges: true } },
  );
  rig.task.is.source.described = truncation(false);
  edit({ ...rig, task: rig.tasks[1] }, CUTS_LOBS);
  await rig.after(2, 1);
  const preview = wordsOf(await rig.click(headed(rig, /outside/), 'Undo', ASKER));
  expect(preview.match(/\S+ would run with .*?KB\./g)).toEqual([
    expect.stringMatching(/^orders-2 .*accepted: LobMaxSize/),
  ]);
});

test('a rollback names an edit of a task that it would resume', async () => {
  const rig = await startCutover();
  await rig.tick();
  await rig.walkTo('sequences set');
  modify({ ...rig, task: rig.forward[0] }, CUTS_LOBS);
  await rig.wait(60);
  await rig.tick();
  expect(wordsOf(await rig.type('cutover rollback'))).toContain('LobMaxSize from 32 KB to 1 KB');
});
