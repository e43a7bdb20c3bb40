import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { KB } from '../dms/units.ts';
import type { Store, Stored } from '../ports.ts';

/** A Run of one task stays below this, and so stays readable in the table. */
const PLAIN_UP_TO = 16 * KB;
const MARK = 'brotli:';
/** Unlike deflate, brotli looks back far enough to find a task's ARN from the step before. */
const quickly = { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } };

export const pack = (body: string): string =>
  body.length > PLAIN_UP_TO ? MARK + brotliCompressSync(body, quickly).toString('base64') : body;

function unpack(stored: Stored): Stored {
  if (!stored.body.startsWith(MARK)) return stored;
  return { ...stored, body: brotliDecompressSync(Buffer.from(stored.body.slice(MARK.length), 'base64')).toString() };
}

/**
 * A Run must be one record, for one conditional write to decide who acts. It says much the same of each of its tasks,
 * so compression keeps it far from DynamoDB's 400 KB, and from the 1,000 KB a second that a partition takes.
 */
export const packed = (store: Store): Store => ({
  get: (key) => store.get(key).then((stored) => stored && unpack(stored)),
  list: async (prefix) => (await store.list(prefix)).map(unpack),
  put: (key, body, revision) => store.put(key, pack(body), revision),
  delete: (key, revision) => store.delete(key, revision),
});
