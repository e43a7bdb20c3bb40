import { z } from 'zod';
import { gateIds, type KnownTask, type Marks, type Seal, type Waiver } from '../../dms/cutover.ts';
import type { Snapshot } from '../../dms/snapshot.ts';
import { fullName } from '../../dms/tables.ts';
import type { Store } from '../../ports.ts';
import { blobs, digest, records } from '../../records.ts';

/** `tables` names a blob, as a task can have more table names than fit a record. */
export const storedTask = z.object({ arn: z.string(), name: z.string(), tables: z.string().optional() });
export type StoredTask = z.infer<typeof storedTask>;

/** `covers` names a blob. */
const storedWaiver = z.object({
  id: z.string(),
  gate: z.enum(gateIds),
  reason: z.string(),
  askedBy: z.string(),
  approvedBy: z.string(),
  until: z.number(),
  covers: z.string(),
});

const rehearsal = z.object({
  at: z.number(),
  /** How long each step took, by its title. */
  took: z.record(z.string(), z.number()),
  /** A digest of each task's settings and mappings, by ARN. */
  setups: z.record(z.string(), z.string()),
});
export type Rehearsal = z.infer<typeof rehearsal>;

const ledger = z.object({
  /** The newest cutover, rehearsal or rollback that was approved. */
  latest: z.string().optional(),
  /** The newest real cutover. */
  cutover: z.string().optional(),
  closed: z.object({ run: z.string(), by: z.string(), at: z.number() }).optional(),
  rehearsal: rehearsal.optional(),
  waivers: z.array(storedWaiver),
});
export type Ledger = z.infer<typeof ledger>;

export type Sighting = Pick<Snapshot, 'task'> & Partial<Pick<Snapshot, 'tables'>>;

const tableList = (names: string[]) => JSON.stringify([...new Set(names)].sort());
const listed = ({ tables }: Sighting) => tables?.value?.map(fullName);

export type CutoverBook = ReturnType<typeof cutoverBook>;

/** What outlives any one Run: the seals, the tasks last seen, and each migration's waivers and rehearsal. */
export function cutoverBook(store: Store) {
  const seals = records(
    store,
    'seal',
    z.object({ arn: z.string(), at: z.number(), run: z.string(), migration: z.string() }),
  );
  const seen = records(store, 'seen-task', storedTask);
  const ledgers = records(store, 'cutover', ledger);
  const texts = blobs(store);

  const folder = (migration: string) => `${encodeURIComponent(migration)}/`;
  const tablesIn = async (blob: string) => z.array(z.string()).parse(JSON.parse(await texts.get(blob)));
  const readLedger = async (migration: string): Promise<Ledger> => (await ledgers.get(migration)) ?? { waivers: [] };

  /** True when the stored list is the one on show, which saves reading it. */
  const isCurrent = (blob: string | undefined, names: string[] | undefined) =>
    names !== undefined && blob === digest(tableList(names));

  return {
    ledger: readLedger,

    async amend(migration: string, edit: (ledger: Ledger) => void): Promise<void> {
      await ledgers.update(migration, (current = { waivers: [] }) => {
        edit(current);
        return current;
      });
    },

    seals: async (): Promise<Map<string, Seal>> => new Map((await seals.list()).map(({ arn, ...seal }) => [arn, seal])),

    async seal(arns: string[], seal: Seal): Promise<void> {
      await Promise.all(arns.map((arn) => seals.update(arn, (existing) => existing ?? { arn, ...seal })));
    },

    async unseal(arns: string[]): Promise<void> {
      await Promise.all(arns.map((arn) => seals.update(arn, () => undefined)));
    },

    /** Only ever adds. If looking were enough to forget a task, asking twice would turn NO-GO into GO. */
    async remember(migration: string, sightings: Sighting[]): Promise<void> {
      const known = new Map((await seen.list(folder(migration))).map((task) => [task.arn, task]));
      await Promise.all(
        sightings.map(async (sighting) => {
          const { arn, name } = sighting.task;
          const [before, names] = [known.get(arn), listed(sighting)];
          if (before && (!names || isCurrent(before.tables, names))) return;
          await seen.update(folder(migration) + arn, async (stored) => {
            const earlier = stored?.tables && names ? await tablesIn(stored.tables) : [];
            return { arn, name, tables: names ? await texts.put(tableList([...earlier, ...names])) : stored?.tables };
          });
        }),
      );
    },

    lastSeen: (migration: string): Promise<StoredTask[]> => seen.list(folder(migration)),

    /** For tasks and tables that people have agreed are gone. */
    async forgetAllBut(migration: string, tasks: StoredTask[]): Promise<void> {
      const kept = new Map(tasks.map((task) => [task.arn, task]));
      const all = await seen.list(folder(migration));
      await Promise.all(all.map(({ arn }) => seen.update(folder(migration) + arn, () => kept.get(arn))));
    },

    async pack(sighting: Sighting): Promise<StoredTask> {
      const { arn, name } = sighting.task;
      const names = listed(sighting);
      return { arn, name, tables: names && (await texts.put(tableList(names))) };
    },

    /** Table lists are left out for tasks whose tables are not in sight, as there is nothing to compare them with. */
    unpack(tasks: StoredTask[], sightings: Sighting[]): Promise<KnownTask[]> {
      const inSight = new Map(sightings.map((sighting) => [sighting.task.arn, listed(sighting)]));
      return Promise.all(
        tasks.map(async ({ arn, name, tables }) => {
          const names = inSight.get(arn);
          if (!names || !tables) return { arn, name };
          return { arn, name, tables: isCurrent(tables, names) ? names : await tablesIn(tables) };
        }),
      );
    },

    packMarks: (marks: Marks): Promise<string> => texts.put(JSON.stringify(marks)),

    waiversIn: ({ waivers }: Ledger, now: number): Promise<Waiver[]> =>
      Promise.all(
        waivers
          .filter(({ until }) => now < until)
          .map(async (waiver) => ({
            ...waiver,
            covers: z.record(z.string(), z.number()).parse(JSON.parse(await texts.get(waiver.covers))),
          })),
      ),
  };
}
