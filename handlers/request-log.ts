import { AsyncLocalStorage } from 'node:async_hooks';
import type { Log } from '../src/ports.ts';

// One for the process: Node visits every instance at every promise, and never lets one go.
const current = new AsyncLocalStorage<string>();

/** Stamps every line with the id of the request that it belongs to. A Run's id is that of the request that made it. */
export function requestLog(log: Log) {
  return {
    log: ((level, message, details) => log(level, message, { request: current.getStore(), ...details })) satisfies Log,
    within: <T>(request: string, work: () => T): T => current.run(request, work),
  };
}
