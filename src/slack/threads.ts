import * as z from 'zod';
import type { Store } from '../ports.ts';
import { records } from '../records.ts';

/** Reading a thread would take a history scope, so the bot keeps the first line of each message that it posts. */
export function threadHeadlines(store: Store) {
  const headlines = records(store, 'thread', z.string());
  return {
    keep: (channel: string, message: string, headline: string) =>
      headlines.update(`${channel}/${message}`, () => headline),
    of: (channel: string, thread: string) => headlines.get(`${channel}/${thread}`),
  };
}
