// Runs one bundle in a process of its own, on the parent's clock, so that it can be killed and its memory measured.
import { createRequire } from 'node:module';
import type { System } from '../../handlers/system.ts';
import { messageOf } from '../../src/ports.ts';
import type { Call, FromChild, ToChild } from './hosted.ts';

const LAMBDA_TIMEOUT = 300_000;

let now = 0;
let sleeps = 0;
const sleepers = new Map<number, () => void>();
const tell = (message: FromChild) => process.send?.(message);

const system: System = {
  clock: {
    now: () => now,
    sleep: (ms) =>
      new Promise((wake) => {
        sleepers.set(++sleeps, wake);
        tell({ kind: 'sleep', id: sleeps, ms });
      }),
  },
  log: (level, message, details) => level !== 'info' && tell({ kind: 'log', message, details }),
};
const handler = createRequire(process.cwd())(process.argv[2] ?? '').createHandler(system);

async function answer(message: Call): Promise<unknown> {
  if (message.kind === 'invoke') {
    const until = now + LAMBDA_TIMEOUT;
    return handler(message.event, { getRemainingTimeInMillis: () => until - now });
  }
  if (message.collectFirst) globalThis.gc?.();
  const cpu = process.cpuUsage();
  return {
    heap: process.memoryUsage().heapUsed,
    peak: process.resourceUsage().maxRSS * 1024,
    cpu: (cpu.user + cpu.system) / 1000,
  };
}

process.on('disconnect', () => process.exit());
process.on('message', (message: ToChild) => {
  const { id } = message;
  now = message.now;
  if (message.kind === 'wake') {
    sleepers.get(id)?.();
    sleepers.delete(id);
    return;
  }
  answer(message).then(
    (value) => tell({ kind: 'result', id, value }),
    (error) => tell({ kind: 'result', id, error: messageOf(error) }),
  );
});
