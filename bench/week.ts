// A week of 40 tasks in which everything around the bot is unreliable. It exits with 1 if a promise is broken.
import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { stringify } from 'yaml';
import { randomness } from '../harness/causes/scenario.ts';
import { jumpingClock, MINUTE, SECOND } from '../sandbox/clocks.ts';
import { type Fault, nextFault } from '../sandbox/faults.ts';
import { startSandbox } from '../sandbox/sandbox.ts';
import { DAY, MB } from '../src/util/units.ts';
import { median } from './measure.ts';
import { type Deployment, deployments, type StoreFault } from './rig/deployments.ts';
import { loginsOf, SECRETS, startDatabases } from './week/databases.ts';
import { BROKEN, changer, OPERATORS, reader, type Scene, troublemaker } from './week/people.ts';

const { values: options } = parseArgs({
  options: {
    hours: { type: 'string', default: '168' },
    seed: { type: 'string', default: randomUUID().slice(0, 8) },
    only: { type: 'string' },
    verbose: { type: 'boolean' },
  },
});
const MINUTES = Number(options.hours) * 60;
/** Kills end here, so that one process lives long enough to show whether its memory grows. */
const KILLS_UNTIL = MINUTES * (3 / 7);
const MOST_GROWTH = 5 * MB;
/** A timeout holds its request until it fires, in real time, and by then an hour of ticks has gone by here. */
const LONGEST_TIMEOUT = 20 * SECOND;

const channelOf = (migration: string) => `C0${migration.toUpperCase()}`;
const withDatabases = ['checks', 'sales'];
const migrations = Object.fromEntries(
  ['reads', 'changes', 'troubles', ...withDatabases].map((name) => [
    name,
    {
      channel: channelOf(name),
      tasks: [`${name}-*`],
      operators: [...OPERATORS],
      logRetention: '24h',
      alerts: { page: [{ pagerduty: 'env:SANDBOX_ROUTING_KEY' }] },
      databases: withDatabases.includes(name) ? loginsOf(name) : {},
    },
  ]),
);

/** Writes are few beside the tick's reads, and matter more, so they are broken far more often. */
const isRare = (operation: string) =>
  /^(Start|Stop|Modify|Reload|Send|pagerduty|chat\.|views\.|respond)/.test(operation);

async function play(runtime: string, deploy: (typeof deployments)['lambda' | 'serve']): Promise<boolean> {
  const clock = jumpingClock(Date.UTC(2027, 0, 4));
  const sandbox = await startSandbox(clock, stringify({ poll: '0 0 29 2 *', migrations }));
  const { aws, slack, pagers } = sandbox;
  const { chance, between, pick } = randomness(`${options.seed} ${runtime}`);
  const counts = new Map<string, number>();
  let minute = 0;
  function count(what: string, detail?: unknown): void {
    counts.set(what, (counts.get(what) ?? 0) + 1);
    if (detail && (options.verbose || what.startsWith(BROKEN))) console.log(minute, what, JSON.stringify(detail));
  }

  function lookForSecrets(said: unknown): void {
    if (SECRETS.some((secret) => JSON.stringify(said).includes(secret))) count(`${BROKEN}: a secret was shown`, said);
  }

  /** The call that the process dies on is still carried out. */
  function killNowAndThen(operation: string): boolean {
    if (minute < KILLS_UNTIL && chance(isRare(operation) ? 0.03 : 0.0005)) {
      count('Kills');
      pick(Object.entries(bot.processes).filter(([name]) => name !== 'door' || chance(0.2)))[1].kill();
    }
    return false;
  }
  const faults = <Kind extends string>(where: string, kinds: Kind[]): Fault<Kind>[] =>
    kinds.map((kind, index) => ({
      kind,
      on(operation) {
        if (index === 0) killNowAndThen(operation);
        // A timeout takes real seconds.
        const strikes = chance((isRare(operation) ? 0.03 : 0.002) * (kind === 'hang' ? 0.03 : 1));
        if (strikes) count(kind === 'hang' ? 'Timeouts' : `Faults from ${where}`);
        return strikes;
      },
    }));
  const serviceFaults: StoreFault[] = ['throttle', 'error', 'drop', 'lose-reply', 'hang'];
  const bot: Deployment = await deploy(sandbox, {
    clock,
    log(message, details) {
      const line = [message, details];
      count(/crashed|dead-letter/.test(message) ? `${BROKEN}: ${message}` : 'Warnings and errors logged', line);
      lookForSecrets(line);
    },
    storeFaults: faults('the store', serviceFaults),
    deliveries: () => (chance(0.1) ? [0, between(0, 10 * MINUTE)] : [chance(0.1) ? between(0, 8 * MINUTE) : 0]),
  });
  aws.faults.push(...faults('AWS', serviceFaults));
  slack.faults.push(...faults('Slack', ['error', 'rate-limit', 'lose-reply', 'hang']));
  pagers.faults.push(...faults('PagerDuty', ['error', 'throttle', 'lose-reply', 'hang']));
  slack.deadline = Infinity;
  const lineFaults = faults('the databases', ['drop', 'lose-reply']);
  const databases = await startDatabases(sandbox, () => nextFault(lineFaults, 'query'));

  const world = aws.world();
  const delays: number[] = [];
  function scene(name: string, size: number, more = {}): Scene {
    const tasks = Array.from({ length: size }, (_, index) =>
      world.addTask({
        name: `${name}-${10 + index}`,
        instance: world.instance(`${name}-${Math.floor(index / 2)}`),
        ...more,
      }),
    );
    return { slack, pagers, world, clock, channel: channelOf(name), tasks, count, delays };
  }
  const [checks, sales] = [await databases.useFor('checks'), await databases.useFor('sales')];
  const scripts = [
    reader(scene('reads', 10)),
    changer(scene('changes', 10)),
    troublemaker(scene('troubles', 18)),
    reader(scene('checks', 1, checks.task)),
    troublemaker(scene('sales', 1, sales.task), sales.troubles),
  ];

  async function heap(): Promise<number> {
    await setTimeout(LONGEST_TIMEOUT);
    const each = await Promise.all(Object.values(bot.processes).map((process) => process.usage(true)));
    return Math.max(...each.map(({ heap }) => heap));
  }
  const heaps: number[] = [];
  clock.skip(30 * MINUTE);
  for (const end = clock.now() + MINUTES * MINUTE; clock.now() < end; minute = MINUTES - (end - clock.now()) / MINUTE) {
    clock.skip(MINUTE - (clock.now() % MINUTE));
    await Promise.all([bot.tick().catch(() => count('Ticks that failed')), ...scripts.map((script) => script.next())]);
    await bot.idle();
    aws.calls.length = 0;
    if (clock.now() % DAY < MINUTE) console.log(`${runtime}: day ${Math.ceil(minute / (DAY / MINUTE))} is done`);
    if (minute >= KILLS_UNTIL + (MINUTES / 7) * (heaps.length + 1)) heaps.push(await heap());
  }
  heaps.push(await heap());
  if ((heaps.at(-1) ?? 0) - (heaps[0] ?? 0) > MOST_GROWTH) count(`${BROKEN}: memory grew`);
  for (const objection of slack.objections) count(`${BROKEN}: Slack objected`, objection);
  for (const said of [...slack.messages, ...pagers.alerts]) lookForSecrets(said);
  await bot.close();
  await databases.close();
  await sandbox.close();

  console.log(`\n${runtime}, ${options.hours} hours, seed ${options.seed}`);
  console.table(Object.fromEntries([...counts].sort()));
  console.log(
    `Minutes from trouble to its alert: median ${median(delays).toFixed(0)}, worst ${Math.max(...delays).toFixed(0)}`,
  );
  console.log(`Largest heap after the last kill, in MB: ${heaps.map((bytes) => (bytes / MB).toFixed(1)).join(', ')}`);
  return ![...counts.keys()].some((what) => what.startsWith(BROKEN));
}

for (const [runtime, deploy] of Object.entries(deployments)) {
  if ((options.only ?? runtime) === runtime && !(await play(runtime, deploy))) process.exitCode = 1;
}
