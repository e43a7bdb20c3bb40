// The built bot in real processes, with the parts of AWS that stand around it.
import { z } from 'zod';
import { MINUTE, SECOND } from '../../sandbox/clocks.ts';
import { type Fault, forever, nextFault } from '../../sandbox/faults.ts';
import { json, loopback } from '../../sandbox/http.ts';
import type { Sandbox } from '../../sandbox/sandbox.ts';
import { httpEndpoint } from '../../sandbox/slack/server.ts';
import { startDynamoDb } from '../../test/support/dynamodb.ts';
import { buildRig, built, type Host, type Hosted, hosted } from './hosted.ts';

/** As in serverless.yml. */
const [VISIBILITY, MOST_RECEIPTS] = [330 * SECOND, 4];

export type StoreFault = 'throttle' | 'error' | 'drop' | 'lose-reply' | 'hang';

export interface Deployment<Name extends string = string> {
  processes: Record<Name, Hosted>;
  tick(): Promise<unknown>;
  /** Resolves when every job that is due has been done. */
  idle(): Promise<void>;
  close(): Promise<void>;
}

export interface Surroundings extends Host {
  storeFaults?: Fault<StoreFault>[];
  /** How late each copy of a queued job arrives. By default there is one, on time. */
  deliveries?(): number[];
  /** Is given the size of each item that is written. */
  onItem?(bytes: number): void;
}

/** DynamoDB, behind a server that can break a call. */
async function unreliableStore({ storeFaults = [], onItem }: Surroundings) {
  let closeStore = () => {};
  await startDynamoDb((close) => {
    closeStore = close;
  });
  const store = process.env.AWS_ENDPOINT_URL_DYNAMODB ?? '';
  const { url, close } = await loopback(async (request, body) => {
    const names = ['x-amz-target', 'x-amz-date', 'authorization', 'content-type'];
    const headers = Object.fromEntries(names.map((name) => [name, String(request.headers[name])]));
    const operation = headers['x-amz-target']?.split('.').at(-1) ?? '';
    if (operation === 'PutItem') onItem?.(Buffer.byteLength(JSON.parse(body).Item.body.S));
    const fault = nextFault(storeFaults, operation);
    if (fault === 'throttle') return json({ __type: 'ProvisionedThroughputExceededException' }, 400);
    if (fault === 'error') return json({ __type: 'InternalServerError' }, 500);
    if (fault === 'hang') return forever();
    if (fault === 'drop') return undefined;
    const response = await fetch(store, { method: 'POST', headers, body });
    const reply = { status: response.status, body: await response.text() };
    return fault ? undefined : reply;
  });
  process.env.AWS_ENDPOINT_URL_DYNAMODB = url;
  return () => close().then(closeStore);
}

const nothingFailed = z.object({ batchItemFailures: z.tuple([]) });
const doorResponse = z.object({ statusCode: z.number(), body: z.string() });

async function lambda(
  { aws, slack }: Sandbox,
  surroundings: Surroundings,
): Promise<Deployment<'door' | 'worker' | 'tick'>> {
  const { clock, log, deliveries = () => [0] } = surroundings;
  await buildRig();
  const closeStore = await unreliableStore(surroundings);
  process.env.DMSBOT_QUEUE_URL = `${aws.url}/111122223333/dmsbot`;
  const start = (name: string) => hosted(built(name), surroundings);
  const processes = { door: start('slack'), worker: start('worker'), tick: start('tick') };

  let queue: { body: string; due: number; receipts: number }[] = [];
  const working = new Set<Promise<void>>();
  function deliver(): void {
    const now = clock.now();
    for (const { body, receipts } of queue.filter(({ due }) => due <= now)) {
      const invocation: Promise<void> = processes.worker
        .invoke({ Records: [{ messageId: 'm', body, attributes: { ApproximateReceiveCount: String(receipts) } }] })
        .then((response) => void nothingFailed.parse(response))
        .catch(() => {
          if (receipts < MOST_RECEIPTS) queue.push({ body, due: now + VISIBILITY, receipts: receipts + 1 });
          else log('A job went to the dead-letter queue');
        })
        .finally(() => working.delete(invocation));
      working.add(invocation);
    }
    queue = queue.filter(({ due }) => due > now);
  }
  aws.onMessage = (body) => {
    queue.push(...deliveries().map((late) => ({ body, due: clock.now() + late, receipts: 1 })));
    deliver();
  };
  slack.endpoint = async (request) => {
    const { statusCode, body } = doorResponse.parse(await processes.door.invoke(request));
    return { status: statusCode, body };
  };

  return {
    processes,
    tick: () => processes.tick.invoke({}),
    async idle() {
      for (deliver(); working.size > 0; deliver()) await Promise.all(working);
    },
    async close() {
      for (const each of Object.values(processes)) each.kill();
      await closeStore();
    },
  };
}

async function serve({ slack }: Sandbox, surroundings: Surroundings): Promise<Deployment> {
  await buildRig();
  const server = hosted(built('rig/served'), surroundings);
  /** A supervisor starts a process again when it dies, or fails to start. */
  async function supervised(call: string): Promise<unknown> {
    for (let starts = 1; ; starts++) {
      try {
        return await server.invoke(call);
      } catch (error) {
        if (starts === 20) throw error;
        server.kill();
        await surroundings.clock.sleep(MINUTE / 6);
      }
    }
  }
  slack.endpoint = async (request) => httpEndpoint(Number(await supervised('port')))(request);
  return {
    processes: { serve: server },
    tick: () => server.invoke('tick'),
    idle: async () => void (await supervised('idle')),
    close: async () => server.kill(),
  };
}

export const deployments = { lambda, serve };
