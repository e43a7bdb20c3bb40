import { pick } from 'es-toolkit';
import * as z from 'zod';
import { type LogFinding, signatureById } from '../dms/log-signatures.ts';
import { type Account, accountKey } from '../dms/task.ts';
import type { Store } from '../ports.ts';
import { blobs, digest, records } from '../records.ts';
import { unrepairedBy } from '../signals/loss.ts';
import { quietIn } from '../signals/quiet-tables.ts';
import { gapSchema, ranWithSchema } from '../snapshot/change-record.ts';
import { driftSchema } from '../snapshot/drift.ts';
import type { Watched } from '../snapshot/history.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';
import { present } from '../view/view.ts';
import { forgetMappings } from './mappings-seen.ts';
import { baselines } from './set-ups.ts';

const time = z.number();
const names = z.array(z.string());

const finding = z.object({
  id: z.custom<LogFinding['id']>((id) => typeof id === 'string'),
  count: z.number(),
  firstAt: time,
  lastAt: time,
  sample: z.string(),
  component: z.string().optional(),
  tables: names.optional(),
  columns: names.optional(),
  lobBytes: z.number().optional(),
});

const endpoint = z.object({
  arn: z.string(),
  name: z.string(),
  side: z.enum(['source', 'target']),
  engine: z.string(),
  server: z.string().optional(),
  port: z.number().optional(),
  database: z.string().optional(),
  secret: names.optional(),
  location: z.string().optional(),
  listedIn: z.record(z.string(), z.number()).optional(),
});

export const endpointsSchema = z.object({ source: endpoint, target: endpoint });

/** How many tables there are of some sort, and the first few. */
const sample = z.object({ count: z.number(), names });

const pace = z.object({
  name: z.string(),
  changes: z.number(),
  ddls: z.number(),
  loadStartedAt: time.optional(),
  moves: z.number(),
  silence: z.number(),
  usualSilence: z.number(),
  ddlAt: time.optional(),
});

/** What `autoResume` will do about the present failure. */
const outlookSchema = z.object({
  state: z.enum(['waiting', 'trying', 'given-up']),
  /** A sentence for the alert. */
  says: z.string(),
  /** While it waits: when the next try is due. */
  dueAt: time.optional(),
  failedAt: time,
  tries: z.number(),
  /** The cause is known to pass, so nobody need be woken yet. */
  isHopeful: z.boolean(),
});

const taskRecordSchema = z.object({
  arn: z.string(),
  name: z.string(),
  serverless: z.boolean(),
  migrations: names,
  /** The migrations that a change of its name or tags took it out of, when, and its name there. */
  left: z.array(z.object({ migration: z.string(), at: time, name: z.string().optional() })).optional(),
  since: time,

  phase: z.string(),
  /** When a tick first saw it in this phase. */
  phaseSince: time,
  startedAt: time.optional(),
  freshStartedAt: time.optional(),
  /** The last start point that DMS showed, or '' for none. */
  startPoint: z.string().optional(),
  /** The last time that it was restarted away from its checkpoint, outside the bot. */
  restartedOutside: gapSchema.optional(),
  /** The last time that it was restarted to load every table again, outside the bot. */
  reloadedOutsideAt: time.optional(),
  /** The last time that it was moved to another instance, outside the bot. */
  movedOutside: gapSchema.optional(),
  outdated: z.object({ tables: names, at: time }).optional(),
  /** DMS's time of the newest start or stop seen. A Describe that shows an older one is stale. */
  changedAt: time,
  restarts: z.array(z.object({ at: time, byRun: z.boolean() })),
  /** When it stopped, and its source lag then, in seconds. CloudWatch is asked for an hour, and a stop can last days. */
  stop: z.object({ at: time, lag: z.number().optional() }).optional(),
  /** The state of its instance, when that was last other than available while the task ran or had just stopped. */
  instanceBusy: z.object({ status: z.string(), at: time }).optional(),
  /** The start of the run that a tick last saw stopping, which DMS does not remember if the stop ends in a failure. */
  stoppingRun: time.optional(),
  /** The age, in whole minutes, of its newest datapoint when CloudWatch is as prompt as it has been this hour. */
  metricAge: z.object({ minutes: z.number(), hour: z.number() }).optional(),
  sealed: z.boolean().optional(),
  /** How long its source keeps its change log, as the database itself last said. */
  logRetention: z.number().optional(),
  /** Its source reports a lag behind a primary, which every tick must then read. */
  readsReplica: z.boolean().optional(),
  /** What its mappings selected when it was last seen running. A resume loads whatever has been added since. */
  ranWith: ranWithSchema.optional(),
  role: z
    .object({
      direction: z.enum(['forward', 'reverse', 'validation-only']),
      isGuess: z.boolean(),
      isOffDuty: z.boolean(),
      isOnTrial: z.boolean().optional(),
    })
    .optional(),
  /** The digest of its set-up, as it was last compared with its baseline. */
  setUp: z.string().optional(),
  drift: driftSchema.optional(),
  autoResume: outlookSchema.optional(),
  /** When DMS stopped listing it. */
  goneAt: time.optional(),

  /** The few that alerts depend on. */
  settings: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).optional(),
  lapses: z.record(z.string(), time).optional(),
  endpoints: endpointsSchema.optional(),
  tables: z
    .object({
      at: time,
      count: z.number(),
      /** The id of the stored list of names. */
      list: z.string(),
      gone: names,
      /** What the task itself counted as errored at the time. */
      erroredThen: z.number(),
      errored: sample,
      fault: z
        .object({ level: z.enum(['warning', 'critical']), says: z.string(), evidence: names.optional() })
        .optional(),
      mismatched: sample.extend({ rows: z.number() }),
      /** When the last finished load began, for the tables that the log names. 0 if that is not known. */
      loadedFrom: z.record(z.string(), time),
      oldestLoad: time.optional(),
      /** The rows and the tables loaded, and the first reading that showed these counts. */
      progress: z.object({ counts: z.string(), since: time }).optional(),
      activity: z.object({ at: time, busyFor: z.number(), paces: z.array(pace) }).optional(),
    })
    .optional(),
  log: z.object({ since: time, cursor: time, findings: z.array(finding) }).optional(),
  /** The silent loss in the whole log, the lines past the cursor included. */
  loss: z.array(finding),

  /** When each of the reads that go in rotation was last tried. */
  turns: z.record(z.string(), time),
  /** What could not be read at the last try, by part. */
  unseen: z.record(z.string(), z.object({ reason: z.string(), since: time, isBlind: z.boolean() })),
});

/** What the ticks remember of one task. */
export type TaskRecord = z.infer<typeof taskRecordSchema>;

export const isLoss = ({ id }: LogFinding): boolean => signatureById(id)?.loss !== undefined;

export const stillLost = ({ loss, tables }: TaskRecord): LogFinding[] =>
  unrepairedBy(loss, (table) => tables?.loadedFrom[table]);

/** The record as a Snapshot's history shows it. */
export function watchedOf(record: TaskRecord): Watched {
  const { tables } = record;
  const listed = tables && {
    ...pick(tables, ['at', 'count', 'gone', 'mismatched', 'oldestLoad']),
    stillSince: tables.progress?.since,
    quiet: quietIn(tables.activity),
  };
  const kept = pick(record, [
    'since',
    'phaseSince',
    'restarts',
    'restartedOutside',
    'reloadedOutsideAt',
    'movedOutside',
    'outdated',
    'logRetention',
    'log',
    'lapses',
    'role',
    'ranWith',
    'drift',
  ]);
  return { ...kept, tables: listed, loss: stillLost(record) };
}

/** Past this many tasks, one list of the account is quicker than a read for each. */
const MOST_SINGLE_READS = 20;

export const accountScope = (account: Account): string => digest(accountKey(account));

const storedTasks = (store: Store) => records(store, 'task-memory', taskRecordSchema);

async function forgetNames(store: Store, record: TaskRecord | undefined): Promise<void> {
  if (record?.tables) await blobs(store).remove(record.tables.list);
}

/** After a change of `role`, one task has a record in two scopes. Each scope that is watched has a `watch` record. */
async function isKnownElsewhere(store: Store, arn: string): Promise<boolean> {
  const scopes = (await store.list('watch/')).map(({ key }) => key.slice('watch/'.length));
  return (await Promise.all(scopes.map((scope) => storedTasks(store).get(`${scope}/${arn}`)))).some(Boolean);
}

/** With all that hangs from it, unless another record shares that. `id` is the account's scope and the ARN. */
export async function forgetTask(store: Store, id: string): Promise<void> {
  const record = await storedTasks(store).get(id);
  await storedTasks(store).update(id, () => undefined);
  const arn = id.slice(id.indexOf('/') + 1);
  if (await isKnownElsewhere(store, arn)) return;
  await Promise.all([
    forgetNames(store, record),
    forgetMappings(store, arn),
    baselines(store).forget(arn),
    records(store, 'place-seen', z.unknown()).update(arn, () => undefined),
  ]);
}

export function taskRecords(store: Store, account: Account) {
  const scope = `${accountScope(account)}/`;
  const taskStore = storedTasks(store);
  return {
    /** With the tasks that have vanished. */
    all: (): Promise<TaskRecord[]> => taskStore.list(scope),

    async save(record: TaskRecord, before: TaskRecord | undefined): Promise<void> {
      await taskStore.update(scope + record.arn, () => record);
      if (before?.tables?.list !== record.tables?.list) await forgetNames(store, before);
    },

    /** A person's write, which a tick under way may overwrite. */
    edit: (arn: string, change: (record: TaskRecord) => Partial<TaskRecord>) =>
      taskStore.update(scope + arn, (record) => record && { ...record, ...change(record) }),
    forget: (arn: string) => forgetTask(store, scope + arn),
    async watched(arns: string[]): Promise<Map<string, Watched>> {
      const known = await (arns.length > MOST_SINGLE_READS
        ? taskStore.list(scope)
        : Promise.all(arns.map((arn) => taskStore.get(scope + arn))));
      return new Map(present(known).map((record) => [record.arn, watchedOf(record)]));
    },
  };
}

export interface TrackedTask {
  snapshot: Snapshot;
  record: TaskRecord;
}
