// What the tick asks of AWS for a healthy fleet, and how soon it alerts in a large one at 50 ms a call.
import { stringify } from 'yaml';
import { serve } from '../handlers/serve.ts';
import { jumpingClock, MINUTE } from '../sandbox/clocks.ts';
import { startSandbox } from '../sandbox/sandbox.ts';
import { timed } from './measure.ts';

const TICKS = Number(process.env.TICKS ?? 60);
const DOLLARS_A_METRIC = 0.01 / 1000;
const MINUTES_A_MONTH = 30 * 24 * 60;
const config = stringify({ poll: '0 0 29 2 *', migrations: { orders: { channel: 'C0ORDERS', tasks: 'orders-*' } } });

async function measure(size: number) {
  const clock = jumpingClock(Date.UTC(2027, 0, 4));
  const { aws, slack, close } = await startSandbox(clock, config);
  const world = aws.world();
  const tasks = Array.from({ length: size }, (_, index) => {
    const group = Math.floor(index / 10);
    const source = world.rdsEndpoint(`old-${group}`, 'SOURCE', 'postgres');
    const target = world.rdsEndpoint(`new-${group}`, 'TARGET', 'postgres');
    return world.addTask({ name: `orders-${index}`, instance: world.instance(`dms-${group}`), source, target });
  });
  const bot = await serve({ clock, log: (level, ...rest) => level === 'info' || console.error(...rest) });
  // The sandbox's own model is run first, so that its time is not counted.
  const skip = (minutes: number) => {
    clock.skip(minutes * MINUTE);
    world.sync();
  };
  for (let tick = 0; tick < TICKS; tick++) {
    skip(1);
    await bot.tick();
  }
  if (slack.messages.length > 0) throw new Error(`A healthy fleet was alerted on: ${slack.messages[0]?.text}`);
  const calls = (prefix: string) => aws.calls.filter(({ action }) => action.startsWith(prefix));
  const metrics = JSON.stringify(calls('cloudwatch:')).split('"MetricStat"').length - 1;
  const healthy = {
    tasks: size,
    'metrics/task/min': Number((metrics / size / TICKS).toFixed(2)),
    '$/month': Math.round((metrics / TICKS) * MINUTES_A_MONTH * DOLLARS_A_METRIC),
    'DMS calls/s': Number((calls('dms:').length / TICKS / 60).toFixed(2)),
    'log calls/min': Number((calls('logs:').length / TICKS).toFixed(1)),
  };

  const [slow, failing] = [tasks[0], tasks.at(-1)];
  if (!slow || !failing) throw new Error('There are no tasks');
  world.act(slow, () => Object.assign(slow.is.rates, { apply: 10 }));
  world.act(failing, (now) => failing.halt('FATAL_ERROR', now, 'Fatal error'));
  skip(12);
  aws.delay = 50;
  const began = performance.now();
  let alerted = Number.NaN;
  const watch = setInterval(() => {
    if (slack.messages.length >= 2 && Number.isNaN(alerted)) alerted = performance.now() - began;
  }, 5);
  const tick = await timed(bot.tick);
  clearInterval(watch);
  await bot.close();
  await close();
  return { ...healthy, 'both alerts posted, ms': Math.round(alerted), 'tick, ms': Math.round(tick) };
}

const rows = [];
for (const size of [10, 40, 600]) rows.push(await measure(size));
console.table(rows);
