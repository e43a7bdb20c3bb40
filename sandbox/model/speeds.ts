// How settings, tables and databases change a task's speeds, in rows a second.
import * as z from 'zod';
import type { Endpoint, Table } from './resources.ts';
import { setting } from './settings.ts';
import type { Task } from './task.ts';
import type { Demands } from './usage.ts';

const BATCH_GAIN = 5;
const ROWS_SCANNED_A_SECOND = 5e7;
const STREAMS = ['kinesis', 'kafka', 'dynamodb', 'opensearch'];

export const number = (task: Task, section: string, key: string): number =>
  Number(setting(task.is.settings, section, key));
export const isOn = (task: Task, key: string): boolean => task.isOn('TargetMetadata', key);

/** An endpoint's setting, from a typed member or a connection attribute, in lower case. */
export function tuning({ described }: Endpoint, name: string): string | undefined {
  const value = described && new RegExp(`\\b${name}(?:=|":"?)(\\w+)`, 'i').exec(JSON.stringify(described))?.[1];
  return value?.toLowerCase().replace(/^y$/, 'true');
}

const splitRule = z.object({
  'object-locator': z.object({ 'schema-name': z.string(), 'table-name': z.string() }),
  'parallel-load': z.object({
    boundaries: z.array(z.unknown()).optional(),
    partitions: z.array(z.unknown()).optional(),
    'number-of-partitions': z.coerce.number().optional(),
  }),
});

export function segmentsOf({ is: { mappings } }: Task, table: Table): number {
  const rules = Array.isArray(mappings.rules) ? mappings.rules.filter((rule) => rule['parallel-load']) : [];
  const split = rules
    .flatMap((rule) => splitRule.safeParse(rule).data ?? [])
    .find(({ 'object-locator': at }) => at['schema-name'] === table.schema && at['table-name'] === table.name)?.[
    'parallel-load'
  ];
  if (!split) return 1;
  if (split.boundaries) return split.boundaries.length + 1;
  return split.partitions?.length ?? split['number-of-partitions'] ?? table.partitions ?? 1;
}

/** Queues grow faster than the load that causes them. */
const crowding = (endpoint: Endpoint, asked: Demands) => 1 / Math.max(1, asked(endpoint).load) ** 2;
const nearness = ({ distanceMs = 0 }: Endpoint) => 1 / (1 + distanceMs / 15);
const access = (endpoint: Endpoint, asked: Demands) => crowding(endpoint, asked) * nearness(endpoint);
const threads = (count: number) => (count || 1) ** 0.7;

function lobDrag(task: Task, { lobKb }: Table): number {
  if (!lobKb) return 1;
  if (!isOn(task, 'FullLobMode')) return Math.min(1, Math.sqrt(63 / number(task, 'TargetMetadata', 'LobMaxSize')));
  return task.stage === 'load' && number(task, 'TargetMetadata', 'InlineLobMaxSize') >= lobKb ? 0.8 : 0.08;
}

/** Of one slot. */
export function loadSpeed(task: Task, table: Table, asked: Demands): number {
  const { source, target, rates } = task.is;
  const { database } = target;
  const factors = [
    target.locked ? 0 : access(source, asked) * access(target, asked),
    lobDrag(task, table),
    // Each commit and each file has a fixed cost.
    Math.min(1, 1.1 / (1 + 1000 / number(task, 'FullLoadSettings', 'CommitRate'))),
    Math.min(1, 1.1 / (1 + 3000 / Number(tuning(target, 'maxFileSize') ?? Infinity))),
    STREAMS.includes(target.engine)
      ? Math.min(1, 0.15 * threads(number(task, 'TargetMetadata', 'ParallelLoadThreads')))
      : threads(Number(tuning(target, 'parallelLoadThreads'))),
    // An index that outgrows memory costs more with every row.
    1 / (1 + ((table.indexes ?? 0) * table.loadedRows) / 2e6),
    database?.multiAz && !database.cluster ? 0.45 : 1,
    database?.backupDays && !database.cluster ? 0.7 : 1,
  ];
  return factors.reduce((speed, factor) => speed * factor, rates.load);
}

export function captureSpeed({ is: { source, rates } }: Task, asked: Demands): number {
  const reader = tuning(source, 'useBfile') === 'true' ? 4 : 1;
  const asm = threads(Number(tuning(source, 'parallelASMReadThreads')) / 2);
  return Math.min(
    rates.capture * reader * asm * access(source, asked),
    (source.link ?? Infinity) / asked(source).tasks,
  );
}

/** The stream buffers cannot hold a hundred of its LOBs. */
export const lobsOverflow = (task: Task, { lobKb = 0 }: Table): boolean =>
  (lobKb * 100) / 1024 >
  (number(task, 'StreamBufferSettings', 'StreamBufferCount') || 3) *
    (number(task, 'StreamBufferSettings', 'StreamBufferSizeInMB') || 8);

export function applySpeed(task: Task, asked: Demands): number {
  const { target, rates, tables } = task.is;
  const [busiest] = tables;
  if (target.locked) return 0;
  const batching = !isOn(task, 'BatchApplyEnabled') ? 1 : busiest?.conflicts ? 0.3 : BATCH_GAIN;
  const speed =
    rates.apply * batching * threads(number(task, 'TargetMetadata', 'ParallelApplyThreads')) * access(target, asked);
  if (!busiest) return speed;
  const scanning = busiest.unindexed ? ((busiest.updateShare ?? 0) * busiest.rows) / ROWS_SCANNED_A_SECOND : 0;
  const lookups = isOn(task, 'FullLobMode') ? lobDrag(task, busiest) : 1;
  const unhindered = speed * lookups * (lobsOverflow(task, busiest) ? 0.2 : 1);
  return unhindered / (1 + scanning * unhindered);
}
