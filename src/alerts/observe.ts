// How each reading changes what is remembered of a task. These edit the Memory in place.
import { loadedFrom } from '../dms/loss.ts';
import { phase } from '../dms/phase.ts';
import { inForce } from '../dms/settings/values.ts';
import { sum } from '../dms/signals.ts';
import { NOT_ASKED, type PartName, type Snapshot } from '../dms/snapshot.ts';
import { fullName, inState, type Table } from '../dms/tables.ts';
import { isRunning, type Task } from '../dms/task.ts';
import { DAY } from '../dms/units.ts';
import { endpointsSchema, isLoss, type Memory } from './memory.ts';

const MOST_NAMES = 20;
export const LOOPBACK = 'LoopbackPreventionSettings.EnableLoopbackPrevention';
const KEPT_SETTINGS = /\.(EnableLogging|ValidationOnly|EnableLoopbackPrevention)$/;

const changedAt = ({ startedAt = 0, stoppedAt = 0 }: Task) => Math.max(startedAt, stoppedAt);
export const isStale = (task: Task, memory: Memory): boolean => changedAt(task) < memory.changedAt;

export const isLoggingOff = ({ settings }: Memory): boolean =>
  settings !== undefined && !inForce(settings, 'EnableLogging');

export const firstSight = (task: Task, now: number): Memory => ({
  arn: task.arn,
  name: task.name,
  serverless: task.serverless,
  migrations: [],
  since: now,
  phase: phase(task),
  startedAt: task.startedAt,
  freshStartedAt: task.freshStartedAt,
  changedAt: changedAt(task),
  restarts: [],
  loss: [],
  turns: {},
  unseen: {},
});

export function noteUnseen(memory: Memory, snapshot: Snapshot, part: PartName, reason = snapshot[part].missing): void {
  if (reason === NOT_ASKED) return;
  if (reason) memory.unseen[part] = { reason, since: memory.unseen[part]?.since ?? snapshot.at };
  else delete memory.unseen[part];
}

export function noteState(memory: Memory, snapshot: Snapshot): void {
  const { task, history, metrics, at } = snapshot;
  memory.goneAt = undefined;
  if (history.value) memory.sealed = history.value.seal !== undefined;
  noteUnseen(memory, snapshot, 'metrics', metrics.missing === NOT_ASKED ? '' : metrics.missing);
  if (isStale(task, memory)) return;

  // It is not confirmed that DMS moves StartDate when it recovers a task by itself, so the status counts too.
  const isNewStart = memory.startedAt !== undefined && task.startedAt !== memory.startedAt;
  const cameBack = isRunning(task) && memory.phase === 'failed';
  if (isNewStart || cameBack) {
    const { runs = [], stop } = history.value ?? {};
    const byRun = runs.length > 0 || (stop !== undefined && stop.at >= (memory.startedAt ?? 0));
    memory.restarts.push({ at: (isNewStart && task.startedAt) || at, byRun });
  }
  memory.restarts = memory.restarts.filter((restart) => at - restart.at < DAY).slice(-MOST_NAMES);

  // A fresh start loads every table again, so what was lost before it no longer counts.
  if ((task.freshStartedAt ?? 0) > (memory.freshStartedAt ?? 0))
    Object.assign(memory, { freshStartedAt: task.freshStartedAt, tables: undefined, log: undefined, loss: [] });

  const lastLag = metrics.value?.sourceLag?.at(-1)?.value;
  memory.lagAtStop = isRunning(task) ? undefined : (lastLag ?? memory.lagAtStop);
  Object.assign(memory, { name: task.name, phase: phase(task), startedAt: task.startedAt, changedAt: changedAt(task) });
}

export function noteSetUp(memory: Memory, { settings, endpoints }: Snapshot): void {
  if (settings.value)
    memory.settings = Object.fromEntries(Object.entries(settings.value).filter(([path]) => KEPT_SETTINGS.test(path)));
  memory.endpoints = endpointsSchema.safeParse(endpoints.value).data ?? memory.endpoints;
}

export function noteLog(memory: Memory, snapshot: Snapshot): void {
  const { value, missing } = snapshot.logs;
  noteSetUp(memory, snapshot);
  const isStuck = value && !value.complete && value.settled?.cursor === (memory.log?.cursor ?? value.since);
  const reason = isStuck ? 'it is too large to scan. Turn off debug logging.' : missing;
  // Logging that is off has an alert of its own.
  noteUnseen(memory, snapshot, 'logs', isLoggingOff(memory) ? '' : (reason ?? ''));
  if (!value?.settled) return;
  memory.log = { ...value.settled, findings: value.settled.findings.filter(isLoss) };
  memory.loss = value.findings.filter(isLoss);
}

export const tablesInLog = ({ loss }: Memory): string[] => loss.flatMap((finding) => finding.tables ?? []);

const sampleOf = (tables: Table[]) => ({ count: tables.length, names: tables.slice(0, MOST_NAMES).map(fullName) });

/** `list` is the id of the stored names, and `before` the names of the last reading, where they differ. */
export function noteTables(memory: Memory, { task, at }: Snapshot, tables: Table[], list: string, before: string[]) {
  const byName = new Map(tables.map((table) => [fullName(table), table]));
  const mismatched = tables.filter(({ validation }) => validation?.failed);
  memory.tables = {
    at,
    count: tables.length,
    list,
    gone: [...(memory.tables?.gone ?? []), ...before].filter((name) => !byName.has(name)).slice(0, MOST_NAMES),
    erroredThen: task.load?.errored ?? 0,
    errored: sampleOf(inState(tables, 'errored')),
    mismatched: { ...sampleOf(mismatched), rows: sum(mismatched.map(({ validation }) => validation?.failed ?? 0)) },
    loadedFrom: Object.fromEntries(tablesInLog(memory).map((name) => [name, loadedFrom(byName.get(name))])),
  };
}
