// How rows move. The figures are made up to be plausible; they say nothing about real DMS.
import { SECOND } from '../clocks.ts';
import { GB, type Instance, type Quirks } from './resources.ts';
import { setting } from './settings.ts';
import type { Task } from './task.ts';

const BYTES_A_CHANGE = 200;
const BATCH_GAIN = 5;
const ROWS_A_CPU = 20_000;
const SWAP_LIMIT = GB;

export const backlog = (task: Task): number => ((task.readUpTo - task.appliedUpTo) / SECOND) * task.is.rates.changes;

/** The shares of an instance in use. */
export interface Usage {
  cpu: number;
  memory: number;
  disk: number;
}

const slots = (task: Task) => Number(setting(task.is.settings, 'FullLoadSettings', 'MaxFullLoadSubTasks')) || 8;

export function usage(instance: Instance, tasks: Task[]): Usage {
  const running = tasks.filter(({ status }) => status === 'running');
  const total = (of: Task[], each: (task: Task) => number) => of.reduce((sum, task) => sum + each(task), 0);
  const loading = (task: Task) =>
    task.stage === 'load' ? task.is.tables.filter(({ state }) => state === 'Full load').length : 0;
  return {
    cpu:
      (instance.otherCpus +
        total(running, (task) => (loading(task) * task.is.rates.load + task.is.rates.changes) / ROWS_A_CPU)) /
      instance.cpus,
    memory: (instance.otherMemoryGb + total(running, (task) => 0.2 + loading(task) * 0.05)) / instance.memoryGb,
    disk: (instance.otherDiskGb + total(tasks, (task) => (backlog(task) * BYTES_A_CHANGE) / GB)) / instance.storageGb,
  };
}

function load(task: Task, ms: number, now: number, pace: number): number {
  const loading = task.is.tables.filter(({ state }) => state === 'Full load');
  const admitted = task.is.tables
    .filter(({ state }) => state === 'Before load')
    .slice(0, Math.max(0, slots(task) - loading.length));
  for (const table of admitted)
    Object.assign(table, { state: 'Full load', startedAt: now - ms, endedAt: undefined, loads: table.loads + 1 });

  let moved = 0;
  for (const table of [...loading, ...admitted]) {
    const rows = Math.min(table.rows - table.loadedRows, (task.is.rates.load * pace * ms) / SECOND);
    table.loadedRows += rows;
    moved += rows;
    if (table.loadedRows < table.rows) continue;
    Object.assign(table, { state: table.fails ? 'Table error' : 'Table completed', endedAt: now });
    if (table.fails)
      task.log(
        now,
        'TASK_MANAGER',
        'W',
        `Table '${table.schema}'.'${table.name}' was errored/suspended (subtask 1 thread 1).`,
      );
  }
  return moved;
}

function replicate(
  task: Task,
  ms: number,
  now: number,
  pace: number,
  disk: number,
): Pick<Task['flow'], 'read' | 'applied' | 'paused'> {
  const { changes, capture, apply } = task.is.rates;
  const advance = (from: number, rate: number, limit: number) =>
    changes > 0 ? Math.min(limit, from + (ms * rate * pace) / changes) : limit;
  const pause =
    (disk > 0.9 && 'Total disk usage exceeded the limit 90%') ||
    (task.stage === 'cdc' &&
      backlog(task) * BYTES_A_CHANGE > SWAP_LIMIT &&
      'Total storage used by swap files exceeded the limit 1048576000 bytes');
  if (pause && !task.flow.paused) task.log(now, 'SORTER', 'I', `Reading from source is paused. ${pause}`);
  if (!pause && task.flow.paused) task.log(now, 'SORTER', 'I', 'Reading from source is resumed');

  const { readUpTo, appliedUpTo } = task;
  if (!pause) task.readUpTo = advance(readUpTo, capture, now - 2 * SECOND);
  const gain = task.isOn('TargetMetadata', 'BatchApplyEnabled') ? BATCH_GAIN : 1;
  if (task.stage !== 'load') task.appliedUpTo = advance(appliedUpTo, apply * gain, task.readUpTo - SECOND);

  const rate = (span: number) => (Math.max(0, span) / ms) * changes;
  const [busiest] = task.is.tables;
  if (busiest) busiest.changes += (rate(task.readUpTo - readUpTo) * ms) / SECOND;
  return {
    read: rate(task.readUpTo - readUpTo),
    applied: rate(task.appliedUpTo - appliedUpTo),
    paused: Boolean(pause),
  };
}

function moveOn(task: Task, now: number, { stops }: Quirks): void {
  const first = task.isOn('FullLoadSettings', 'StopTaskCachedChangesNotApplied');
  const second = task.isOn('FullLoadSettings', 'StopTaskCachedChangesApplied');
  if (task.stage === 'load' && task.is.tables.every(({ state }) => state !== 'Full load' && state !== 'Before load')) {
    task.dates.loadFinish = now;
    if (task.is.type === 'full-load') task.halt('FULL_LOAD_ONLY_FINISHED', now);
    else task.stage = 'cached';
    if (task.stage === 'cached' && first && !(second && stops === 'second')) task.halt('STOPPED_AFTER_FULL_LOAD', now);
  } else if (task.stage === 'cached' && task.appliedUpTo >= (task.dates.loadFinish ?? 0)) {
    task.stage = 'cdc';
    if (second && !(first && stops === 'first')) task.halt('STOPPED_AFTER_CACHED_EVENTS', now);
  }
}

/** Runs one task for the `ms` that end at `now`. */
export function flow(task: Task, ms: number, now: number, { cpu, memory, disk }: Usage, quirks: Quirks): void {
  const pace = (1 / Math.max(1, cpu)) * (memory > 1 ? 0.3 : 1);
  const loaded = task.stage === 'load' ? (load(task, ms, now, pace) / ms) * SECOND : 0;
  task.flow = { ...task.flow, ...(task.is.type !== 'full-load' && replicate(task, ms, now, pace, disk)), loaded };
  moveOn(task, now, quirks);
}
