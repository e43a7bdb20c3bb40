import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import * as z from 'zod';
import type { Store } from '../ports.ts';

const rows = z.array(z.object({ key: z.string(), body: z.string(), revision: z.string() }));

export function openSqlite(folder: string): Store & { close(): void } {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const database = new Database(join(folder, 'dmsbot.db'));
  // FULL, because a recorded intent must outlive a power cut: it is all that stops a second erasing call.
  database.exec(`
    PRAGMA busy_timeout = 5000;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, body TEXT NOT NULL, revision TEXT NOT NULL)`);
  const one = database.prepare('SELECT * FROM records WHERE key = ?');
  const range = database.prepare('SELECT * FROM records WHERE key >= ? AND key < ? ORDER BY key');
  const insert = database.prepare('INSERT OR IGNORE INTO records (body, revision, key) VALUES (?, ?, ?)');
  const replace = database.prepare('UPDATE records SET body = ?, revision = ? WHERE key = ? AND revision = ?');
  const remove = database.prepare('DELETE FROM records WHERE key = ? AND revision = ?');

  const get = async (key: string) => rows.parse(one.all(key))[0];
  return {
    get,
    async put(key, body, revision) {
      const values = [body, randomUUID(), key];
      return (revision ? replace.run(...values, revision) : insert.run(...values)).changes === 1;
    },
    delete: async (key, revision) => remove.run(key, revision).changes === 1 || !(await get(key)),
    list: async (prefix) => rows.parse(range.all(prefix, `${prefix}\u{10FFFF}`)),
    close: () => database.close(),
  };
}
