import cron from 'node-cron';
import { slackSecrets } from '../src/aws/secrets.ts';
import { loadConfig } from '../src/config/config.ts';
import { Refusal } from '../src/dms/refusal.ts';
import { HOUR } from '../src/dms/units.ts';
import { messageOf } from '../src/ports.ts';
import { configWarnings } from '../src/setup/config-warnings.ts';
import { slackChat } from '../src/slack/chat.ts';
import { listenHttp } from '../src/slack/http.ts';
import { listenSocket } from '../src/slack/socket.ts';
import { storeQueue } from '../src/store/queue.ts';
import { openSqlite } from '../src/store/sqlite.ts';
import type { System } from './system.ts';
import { ticker } from './ticker.ts';
import { worker } from './work.ts';

export interface Server {
  /** Undefined in Socket Mode. */
  port?: number;
  tick(): Promise<void>;
  /** Resolves when every job has been done. */
  idle(): Promise<void>;
  close(): Promise<void>;
}

/** The whole bot in one process. */
export async function serve(system: System): Promise<Server> {
  const { clock, log } = system;
  const { DMSBOT_DATA, SLACK_APP_TOKEN, PORT, DMSBOT_HOST } = process.env;
  const config = loadConfig();
  if (!cron.validate(config.poll))
    throw new Refusal(`The config needs mending:\n  poll: "${config.poll}" is not a cron expression`);
  for (const warning of configWarnings(config.migrations)) log('warn', warning);

  // A wrong or missing secret should stop start-up, not the first command at 3 a.m.
  const secrets = slackSecrets(clock);
  if (!SLACK_APP_TOKEN) await secrets('SLACK_SIGNING_SECRET');
  await slackChat(secrets, system).identity();

  let closing = false;
  const store = openSqlite(DMSBOT_DATA || '.dmsbot');
  const queue = storeQueue(store, clock, log, (job, lastTry) =>
    work(job, { lastTry, timeLeft: () => (closing ? 0 : HOUR) }),
  );
  const work = worker({ ...system, config, store, queue });
  const tickOnce = ticker({ ...system, config, store, queue });

  const door = { ...system, secrets, queue };
  await queue.recover();
  const listening = await (SLACK_APP_TOKEN
    ? listenSocket(door, SLACK_APP_TOKEN)
    : listenHttp(door, Number(PORT || 3000), DMSBOT_HOST));

  let ticking = Promise.resolve();
  const tick = () => {
    ticking = tickOnce().catch((error) => log('error', 'The tick failed', { error: messageOf(error) }));
    return ticking;
  };
  const schedule = cron.schedule(config.poll, tick, { noOverlap: true });

  return {
    port: listening.port,
    tick,
    idle: queue.idle,
    async close() {
      closing = true;
      await Promise.all([schedule.destroy(), listening.close(), ticking]);
      await queue.idle();
      store.close();
    },
  };
}
