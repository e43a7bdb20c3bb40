import { type ChildProcess, fork } from 'node:child_process';
import { resolve } from 'node:path';
import { build } from 'esbuild';
import * as z from 'zod';
import type { Clock } from '../../sandbox/clocks.ts';
import { forLambda } from '../../scripts/bundling.ts';

export type Call = { kind: 'invoke'; event: unknown } | { kind: 'usage'; collectFirst: boolean };
export type ToChild = { id: number; now: number } & (Call | { kind: 'wake' });
export type FromChild =
  | { kind: 'sleep'; id: number; ms: number }
  | { kind: 'log'; message: string; details?: object }
  | { kind: 'result'; id: number; value?: unknown; error?: string };

export interface Host {
  clock: Clock;
  /** Is given the warnings and errors. */
  log(message: string, details?: object): void;
}

/** In bytes, the heap and the most that the process has held; and its CPU time in milliseconds. */
const usageSchema = z.object({ heap: z.number(), peak: z.number(), cpu: z.number() });

export type Hosted = ReturnType<typeof hosted>;

export const built = (name: string): string => resolve(`dist/lambda/${name}.cjs`);

export async function buildRig(): Promise<void> {
  const entryPoints = ['bench/rig/child.ts', 'bench/rig/served.ts'];
  // node-cron reads its own address on load, and CommonJS has none.
  const define = { 'import.meta.url': JSON.stringify(import.meta.url) };
  await build({ ...forLambda, entryPoints, define, outdir: 'dist/lambda/rig', external: ['libsql'] });
}

/** A bundle in a process of its own. After a kill, the next call starts another. */
export function hosted(bundle: string, { clock, log }: Host) {
  let current: { child: ChildProcess; waiting: Map<number, (error?: string, value?: unknown) => void> } | undefined;
  let calls = 0;

  function start() {
    const child = fork(built('rig/child'), [bundle], { execArgv: ['--expose-gc'] });
    const started: typeof current = { child, waiting: new Map() };
    child.on('message', async (message: FromChild) => {
      if (message.kind === 'log') log(message.message, message.details);
      if (message.kind === 'result') started.waiting.get(message.id)?.(message.error, message.value);
      if (message.kind !== 'sleep') return;
      await clock.sleep(message.ms);
      child.send({ kind: 'wake', id: message.id, now: clock.now() } satisfies ToChild, () => {});
    });
    child.on('exit', (code) => {
      if (current === started) current = undefined;
      if (code) log('The process crashed');
      for (const settle of started.waiting.values()) settle('The process died');
    });
    return started;
  }

  function call(request: Call): Promise<unknown> {
    current ??= start();
    const { child, waiting } = current;
    const id = ++calls;
    return new Promise((resolve, reject) => {
      waiting.set(id, (error, value) => {
        waiting.delete(id);
        if (error) reject(new Error(error));
        else resolve(value);
      });
      child.send({ ...request, id, now: clock.now() } satisfies ToChild, () => {});
    });
  }

  return {
    invoke: (event: unknown) => call({ kind: 'invoke', event }),
    usage: async (collectFirst = false) => usageSchema.parse(await call({ kind: 'usage', collectFirst })),
    kill(): void {
      current?.child.kill('SIGKILL');
      current = undefined;
    },
  };
}
