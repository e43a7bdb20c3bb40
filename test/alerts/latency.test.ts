import { expect, test } from 'vitest';
import { episodes } from '../../src/alerts/episodes.ts';
import { defaultLatencyLimits } from '../../src/dms/thresholds.ts';
import { startBot } from '../support/rig.ts';

const levels = { _: 5, w: 400, C: 1000 };

test.for([
  ['__ww__ww__', []],
  ['__www', ['warning from 2']],
  ['_www_w__w___', ['warning from 1 to 9']],
  ['wwCC_CCC', ['critical from 0']],
  ['www___www', ['warning from 0 to 3', 'warning from 6']],
  ['ww          w', []],
  ['www          ', ['warning from 0']],
])('the trace %j', ([trace, expected]) => {
  const series = [...trace].flatMap((mark, minute) =>
    mark === ' ' ? [] : [{ at: minute * 60_000, value: levels[mark] }],
  );
  const words = ({ level, from, until }) => `${level} from ${from / 60_000}${until ? ` to ${until / 60_000}` : ''}`;
  expect(episodes(series, defaultLatencyLimits).map(words)).toEqual(expected);
});

async function fallingBehind() {
  const rig = await startBot();
  const task = rig.world.addTask({ name: 'orders-1', rates: { changes: 4000 } });
  await rig.tick();
  const heal = () => rig.world.act(task, () => Object.assign(task.is.rates, { apply: 40_000 }));
  return { ...rig, heal, texts: () => rig.slack.messages.map(({ text }) => text) };
}

test('one message, a notice when it turns critical, and one when it recovers', async () => {
  const { pass, heal, texts, restart } = await fallingBehind();
  await pass(20);
  await restart();
  await pass(15);
  expect(texts()).toEqual([expect.stringMatching(/🔴 orders-1 is \d+m behind/), '🔴 orders-1 latency is now critical']);
  heal();
  await pass(20);
  expect(texts()).toEqual([
    '✅ orders-1 has recovered',
    '🔴 orders-1 latency is now critical',
    '✅ orders-1 has recovered',
  ]);
});

test('a single late tick alerts at once, and two at once post once', async () => {
  const { skip, tick, texts } = await fallingBehind();
  skip(20);
  await Promise.all([tick(), tick()]);
  expect(texts()).toEqual([expect.stringMatching(/behind/)]);
});

test('an incident that came and went between two ticks is still told, once', async () => {
  const { skip, pass, heal, texts } = await fallingBehind();
  skip(20);
  heal();
  skip(20);
  await pass(3);
  expect(texts()).toEqual(['✅ orders-1 has recovered']);
});

test('an alert that Slack would not take arrives with a later tick', async () => {
  const { slack, skip, tick, texts } = await fallingBehind();
  skip(20);
  slack.faults.push({ on: 'chat.postMessage', kind: 'error', times: 3 });
  await tick();
  expect(texts()).toEqual([]);
  await tick();
  expect(texts()).toHaveLength(1);
});

test('datapoints that stop coming are not a recovery', async () => {
  const { world, pass, skip, texts } = await fallingBehind();
  skip(19);
  await pass(1);
  world.act(world.tasks[0], (now) => world.tasks[0].stop(now));
  await pass(15);
  expect(texts()).toEqual([expect.stringMatching(/was .* behind at worst/)]);
});
