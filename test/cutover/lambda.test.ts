import { expect, test } from 'vitest';
import { MINUTE, SECOND } from '../../sandbox/clocks.ts';
import { freeze } from '../../sandbox/model/writes.ts';
import { startBot, wordsOf } from '../support/rig.ts';
import { addMigration } from './rig.ts';

test('on Lambda, the stop follows the last datapoint within 10 s, though the worker that began the drain has ended', async () => {
  const rig = await startBot({ runtime: 'lambda', migration: { cutover: { runbook: 'general' } } });
  const { world, clock } = rig;
  const { forward } = addMigration(world, { markers: false });
  for (const task of forward) task.transition = 0;
  rig.skip(35.5);
  const message = await rig.type('cutover begin');
  await rig.click(message, 'Approve');

  // The third minute that begins after the freeze must end, and its datapoint arrive.
  const passesAt = clock.now() + 3.5 * MINUTE + world.quirks.metricDelay;
  // A worker has five minutes, and a tick sends its successor after three.
  const relievedAt = clock.now() + 3 * MINUTE;
  const { sleep } = clock;
  const ticks = [];
  clock.sleep = async (ms) => {
    await sleep(Math.max(ms, Math.min(50 * SECOND, passesAt - 5 * SECOND - clock.now())));
    if (clock.now() >= relievedAt && ticks.length === 0) ticks.push(rig.tick());
  };
  for (const task of forward) world.act(task, (now) => freeze(task, now));
  await rig.click(message, 'Done: writes frozen');
  await Promise.all(ticks);

  const stop = rig.aws.calls.find(({ action }) => action === 'dms:StopReplicationTask');
  expect(stop.at - passesAt).toBeGreaterThanOrEqual(0);
  expect(stop.at - passesAt).toBeLessThanOrEqual(10 * SECOND);
  expect(wordsOf(message)).toContain('Set the sequences');
});
