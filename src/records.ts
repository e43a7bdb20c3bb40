import { createHash } from 'node:crypto';
import * as z from 'zod';
import type { Store, Stored } from './ports.ts';

/** Raise it, and add a migration to `open`, whenever a released record changes shape. */
const FORMAT = 1;
const MOST_ATTEMPTS = 25;

const envelope = z.object({ format: z.number(), value: z.unknown() });

export const digest = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 24);

export interface Records<T> {
  get(id: string): Promise<T | undefined>;
  list(prefix?: string): Promise<T[]>;
  /**
   * Applies `change` to the current record and gives the result; undefined deletes. When another writer gets in
   * between, `change` runs again on the newer record, so it must have no other effect. It may edit its argument.
   */
  update<Next extends T | undefined>(
    id: string,
    change: (current: T | undefined) => Next | Promise<Next>,
  ): Promise<Next>;
}

/** One kind of record: typed, versioned, and changed only by conditional writes. */
export function records<T>(store: Store, kind: string, schema: z.ZodType<T>): Records<T> {
  function open({ key, body }: Stored): T {
    const { format, value } = envelope.parse(JSON.parse(body));
    if (format > FORMAT) throw new Error(`${key} was stored by a newer dmsbot (format ${format}). Upgrade to read it.`);
    return schema.parse(value);
  }

  return {
    async get(id) {
      const stored = await store.get(`${kind}/${id}`);
      return stored && open(stored);
    },
    list: async (prefix = '') => (await store.list(`${kind}/${prefix}`)).map(open),
    async update(id, change) {
      const key = `${kind}/${id}`;
      for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        const stored = await store.get(key);
        const next = await change(stored && open(stored));
        const body = next === undefined ? undefined : JSON.stringify({ format: FORMAT, value: schema.parse(next) });
        if (body === stored?.body) return next;
        const won = body
          ? await store.put(key, body, stored?.revision)
          : stored && (await store.delete(key, stored.revision));
        if (won) return next;
      }
      throw new Error(`${key} kept changing while it was being written`);
    },
  };
}

/** In characters. At six bytes each, the worst that JSON makes of one, a chunk still fits a 400 KB item. */
const CHUNK = 60_000;

/** Text too large for one record. It is stored under its own digest, so writing it twice is harmless. */
export function blobs(store: Store) {
  const chunks = records(store, 'blob', z.string());
  return {
    async put(text: string): Promise<string> {
      const id = digest(text);
      const writes = Array.from({ length: Math.ceil(text.length / CHUNK) }, (_, index) =>
        chunks.update(`${id}/${String(index).padStart(5, '0')}`, () => text.slice(index * CHUNK, (index + 1) * CHUNK)),
      );
      await Promise.all(writes);
      return id;
    },
    async get(id: string): Promise<string> {
      const text = (await chunks.list(`${id}/`)).join('');
      if (digest(text) !== id) throw new Error(`Stored text ${id} is incomplete`);
      return text;
    },
    /** Only for text that nothing else can have stored. */
    async remove(id: string): Promise<void> {
      const stored = await store.list(`blob/${id}/`);
      await Promise.all(stored.map(({ key, revision }) => store.delete(key, revision)));
    },
  };
}
