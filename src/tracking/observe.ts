// How each reading changes what is remembered of a task. These edit the record in place.

import { isSubset, sum } from 'es-toolkit';
import { mergeFindings } from '../dms/log-lines.ts';
import { phase } from '../dms/phase.ts';
import { inForce } from '../dms/settings/values.ts';
import { showsStartPoint, startPointInWords } from '../dms/start-point.ts';
import { fullName, inState, type Table } from '../dms/tables.ts';
import { hasCdc, hasLoad, isRunning, neverRan, type Task } from '../dms/task.ts';
import { tableFault } from '../signals/broken-tables.ts';
import { oldestLoad } from '../signals/gaps.ts';
import { isInDoubt, loadedFrom } from '../signals/loss.ts';
import { nextActivity } from '../signals/quiet-tables.ts';
import { replicaLag } from '../signals/replica.ts';
import { lapsesIn, latestOf } from '../snapshot/lapses.ts';
import { NOT_ASKED, type PartName, type Snapshot } from '../snapshot/snapshot.ts';
import type { Failure } from '../util/failure.ts';
import { needsPerson } from '../util/failure.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../util/units.ts';
import { runsWith } from './selection.ts';
import { endpointsSchema, isLoss, type TaskRecord } from './task-record.ts';

const MOST_NAMES = 20;
const KEPT_SETTINGS = /\.(EnableLogging|ValidationOnly|EnableLoopbackPrevention)$/;

const changedAt = ({ startedAt = 0, stoppedAt = 0 }: Task) => Math.max(startedAt, stoppedAt);

/** A Describe is stale for a minute or two. Dates that stay behind for longer are ones that DMS has dropped. */
const STALE_FOR = 5 * MINUTE;
export const isStale = ({ task, at }: Snapshot, record: TaskRecord): boolean =>
  changedAt(task) < record.changedAt && at - record.changedAt < STALE_FOR;

/** When the present stop began, if DMS says. StopDate is optional, and that of an earlier stop lingers. */
export const stopDate = ({ startedAt = 0, stoppedAt = -1 }: Task): number | undefined =>
  stoppedAt >= startedAt ? stoppedAt : undefined;

const UNSEEN_FOR = 5 * MINUTE;

/** A throttle or a timeout usually passes, and so is given time. A refusal does not. */
export const isBlind = (failure: Pick<Failure, 'code'> & { since: number }, now: number): boolean =>
  needsPerson(failure) || now - failure.since >= UNSEEN_FOR;

/** Notes why a part could not be read. `false` says that there is nothing to report, whatever the Snapshot shows. */
export function noteUnseen(record: TaskRecord, snapshot: Snapshot, part: PartName, instead?: Failure | false): void {
  const { missing, code } = snapshot[part];
  const failure = instead ?? (missing !== undefined && { reason: missing, code });
  if (failure && failure.reason === NOT_ASKED) return;
  const since = record.unseen[part]?.since ?? snapshot.at;
  if (failure)
    record.unseen[part] = { reason: failure.reason, since, isBlind: isBlind({ ...failure, since }, snapshot.at) };
  else delete record.unseen[part];
}

export const isLoggingOff = ({ settings }: TaskRecord): boolean =>
  settings !== undefined && !inForce(settings, 'EnableLogging');

export const newRecord = (task: Task, now: number): TaskRecord => ({
  arn: task.arn,
  name: task.name,
  serverless: task.serverless,
  migrations: [],
  since: now,
  phase: phase(task),
  phaseSince: now,
  startedAt: task.startedAt,
  freshStartedAt: task.freshStartedAt,
  changedAt: changedAt(task),
  restarts: [],
  loss: [],
  turns: {},
  unseen: {},
});

/** A start that lasts less than this may have read nothing, so it does not wind back the clock of the stop before. */
const TAKES_HOLD = 5 * MINUTE;

function stopOf({ stop }: TaskRecord, { task, metrics, at: now }: Snapshot): TaskRecord['stop'] {
  const hasHeld = (until: number) => until - (task.startedAt ?? 0) >= TAKES_HOLD;
  if (neverRan(task)) return undefined;
  if (isRunning(task)) return hasHeld(now) ? undefined : stop;
  const at = stopDate(task) ?? stop?.at ?? now;
  const point = metrics.value?.sourceLag?.at(-1);
  if (point) return { at, lag: point.value + Math.max(0, at - point.at - MINUTE) / SECOND };
  if (at === stop?.at) return stop;
  return stop && !hasHeld(at) ? { at, lag: (stop.lag ?? 0) + (at - stop.at) / SECOND } : { at };
}

/** An instance's change of state and the stop that it causes are seen within this time of each other. */
export const INSTANCE_STOPS_WITHIN = 10 * MINUTE;

function noteInstance(record: TaskRecord, { task, instance, at }: Snapshot): void {
  const status = instance.value?.status ?? 'unknown';
  const mayBeTheCause = isRunning(task) || at - record.phaseSince < INSTANCE_STOPS_WITHIN;
  if (mayBeTheCause && !['available', 'unknown'].includes(status)) record.instanceBusy = { status, at };
}

/** A datapoint that is older than this is not late but missing. */
const LATEST_DATAPOINT = 4;

/** Only a change is kept, so that a healthy task's record is not written each minute. */
function noteMetricAge(record: TaskRecord, { metrics, at }: Snapshot): void {
  const newest = Math.max(
    ...[metrics.value?.targetLag, metrics.value?.loadRate].map((series) => series?.at(-1)?.at ?? 0),
  );
  const seen = { minutes: Math.ceil((at - newest) / MINUTE), hour: Math.floor(at / HOUR) };
  const { minutes = Infinity, hour } = record.metricAge ?? {};
  if (seen.minutes <= LATEST_DATAPOINT && (seen.minutes < minutes || seen.hour !== hour)) record.metricAge = seen;
}

function noteStartPoint(record: TaskRecord, { task, history, at }: Snapshot): void {
  // Without the bot's own record, its restart would pass for someone else's.
  if (!history.value) return;
  const { startPoint: before, startedAt, freshStartedAt = Infinity, role } = record;
  const point = task.cdcStartPosition;
  record.startPoint = point ?? before ?? '';
  if (before === undefined || startedAt === undefined) return;
  // A reverse task matters once a cutover has started it, and DMS may show that start's point late.
  const isWatched =
    role?.direction === 'reverse'
      ? !role.isOffDuty && !role.isOnTrial && task.startedAt !== startedAt
      : role?.direction !== 'validation-only';
  const isNewPoint = point !== undefined && point !== before;
  // With no load to make up for it, any fresh start leaves the checkpoint.
  const isAfresh = !hasLoad(task) && (task.freshStartedAt ?? 0) > freshStartedAt;
  const isOwn = history.value.gaps?.some(
    (gap) => gap.from !== undefined && (isNewPoint ? showsStartPoint(task, gap.from) : gap.at > startedAt),
  );
  if (!isWatched || isOwn || !(isNewPoint || isAfresh)) return;
  const since = (isRunning(task) && task.startedAt) || at;
  record.restartedOutside = { id: 'restarted-from', at: since, detail: point ?? startPointInWords(since) };
}

/** Serverless can take most of this to provision a restart. */
const RESTARTS_WITHIN = HOUR;

/** A task that only loads is left out, as many are restarted on a schedule. */
function noteReload(record: TaskRecord, { task, history }: Snapshot): void {
  const [before = Infinity, now = 0] = [record.freshStartedAt, task.freshStartedAt];
  if (!history.value || !hasLoad(task) || !hasCdc(task) || now <= before) return;
  const { reloadedAt: sentAt = 0 } = history.value;
  const isOwn = sentAt > before && now - sentAt < RESTARTS_WITHIN;
  const isFromPoint = (record.restartedOutside?.at ?? 0) > (task.loadStartedAt ?? 0);
  if (!isOwn && !isFromPoint) record.reloadedOutsideAt = now;
}

export function noteState(record: TaskRecord, snapshot: Snapshot): void {
  const { task, history, at } = snapshot;
  record.goneAt = undefined;
  if (history.value) record.sealed = history.value.seal !== undefined;
  noteUnseen(record, snapshot, 'metrics');
  noteMetricAge(record, snapshot);
  noteUnseen(record, snapshot, 'history');
  if (!task.serverless) noteUnseen(record, snapshot, 'instance');
  if (task.status === 'stopping') record.stoppingRun = task.startedAt ?? at;
  if (isStale(snapshot, record)) return;
  noteStartPoint(record, snapshot);
  noteReload(record, snapshot);

  // It is not confirmed that DMS moves StartDate when it recovers a task by itself, so the status counts too.
  const isNewStart = record.startedAt !== undefined && task.startedAt !== record.startedAt;
  const cameBack = isRunning(task) && record.phase === 'failed';
  if (isNewStart || cameBack) {
    const { runs = [], stop } = history.value ?? {};
    const byRun = runs.length > 0 || (stop !== undefined && stop.at >= (record.startedAt ?? 0));
    record.restarts.push({ at: (isNewStart && task.startedAt) || at, byRun });
  }
  record.restarts = record.restarts.filter((restart) => at - restart.at < DAY).slice(-MOST_NAMES);

  // Where a fresh start loads every table again, what was lost before it no longer counts.
  if ((task.freshStartedAt ?? 0) > (record.freshStartedAt ?? 0)) {
    Object.assign(record, { freshStartedAt: task.freshStartedAt, tables: undefined });
    if (hasLoad(task)) Object.assign(record, { log: undefined, loss: [] });
  }

  record.stop = stopOf(record, snapshot);
  if (record.phase !== phase(task)) record.phaseSince = at;
  noteInstance(record, snapshot);
  Object.assign(record, { name: task.name, phase: phase(task), startedAt: task.startedAt, changedAt: changedAt(task) });
}

function noteLapses(record: TaskRecord, names: string[], at: number): void {
  if (names.length > 0) record.lapses = latestOf(record.lapses, Object.fromEntries(names.map((name) => [name, at])));
}

export function noteSetUp(record: TaskRecord, snapshot: Snapshot, hasJustRun = false): void {
  const { task, settings, endpoints, at } = snapshot;
  if (settings.value && (isRunning(task) || hasJustRun)) noteLapses(record, lapsesIn(settings.value), at);
  noteUnseen(record, snapshot, 'endpoints');
  record.ranWith = runsWith(snapshot) ?? record.ranWith;
  if (settings.value)
    record.settings = Object.fromEntries(Object.entries(settings.value).filter(([path]) => KEPT_SETTINGS.test(path)));
  record.endpoints = endpointsSchema.safeParse(endpoints.value).data ?? record.endpoints;
}

/** `ready` goes on from the stored tally, and asks about recent errors as well as loss. */
const ERRORS_KEPT_FOR = 2 * HOUR;

export function noteLog(record: TaskRecord, snapshot: Snapshot): void {
  const { value } = snapshot.logs;
  noteSetUp(record, snapshot);
  const isStuck = value && !value.complete && value.settled?.cursor === (record.log?.cursor ?? value.since);
  const tooLarge = isStuck ? { reason: 'it is too large to scan. Turn off debug logging.' } : undefined;
  // Logging that is off has an alert of its own.
  noteUnseen(record, snapshot, 'logs', isLoggingOff(record) ? false : tooLarge);
  if (!value?.settled) return;
  if (value.unloggedAt) noteLapses(record, ['EnableLogging'], value.unloggedAt);
  const findings = value.settled.findings.filter(
    (each) =>
      isLoss(each) || isInDoubt(each) || each.id === 'log-closed' || snapshot.at - each.lastAt < ERRORS_KEPT_FOR,
  );
  record.log = { ...value.settled, findings };
  // A move leaves behind the lines that had not settled, and they must not pass for repaired.
  record.loss = mergeFindings(value.findings.filter(isLoss), record.loss);
}

export const tablesInLog = ({ loss }: TaskRecord): string[] => loss.flatMap((finding) => finding.tables ?? []);

const sampleOf = (tables: Table[]) => ({ count: tables.length, names: tables.slice(0, MOST_NAMES).map(fullName) });

/** `list` is the id of the stored names, and `before` the names of the last reading, where they differ. */
export function noteTables(record: TaskRecord, snapshot: Snapshot, tables: Table[], list: string, before: string[]) {
  const { task, at } = snapshot;
  const byName = new Map(tables.map((table) => [fullName(table), table]));
  const mismatched = tables.filter(({ validation }) => validation?.failed);
  const counts = [sum(tables.map(({ rows }) => rows)), inState(tables, 'loaded').length].join();
  const earlier = record.tables?.progress;
  record.tables = {
    progress: earlier?.counts === counts ? earlier : { counts, since: at },
    activity: nextActivity(record.tables?.activity, tables, at),
    at,
    count: tables.length,
    list,
    gone: [...(record.tables?.gone ?? []), ...before].filter((name) => !byName.has(name)).slice(0, MOST_NAMES),
    erroredThen: task.load?.errored ?? 0,
    fault: tableFault(tables),
    errored: sampleOf(inState(tables, 'errored')),
    mismatched: { ...sampleOf(mismatched), rows: sum(mismatched.map(({ validation }) => validation?.failed ?? 0)) },
    oldestLoad: oldestLoad(snapshot),
    loadedFrom: Object.fromEntries(tablesInLog(record).map((name) => [name, loadedFrom(byName.get(name))])),
  };
}

export function noteOutdated(record: TaskRecord, { task, at }: Snapshot, names: string[]): void {
  const { outdated: before } = record;
  const tables = names.slice(0, MOST_NAMES);
  const since = before && isSubset(before.tables, tables) ? before.at : (task.startedAt ?? at);
  record.outdated = tables.length > 0 ? { tables, at: since } : undefined;
}

export function noteDatabases(record: TaskRecord, snapshot: Snapshot): void {
  const { source, failures } = snapshot.databases.value ?? {};
  // A database in another account is out of sight for good, and only a refusal can be fixed.
  noteUnseen(
    record,
    snapshot,
    'databases',
    Object.values(failures ?? {}).find((failure) => failure && needsPerson(failure)),
  );
  if (source && !failures?.source) record.readsReplica = replicaLag(source, snapshot.at) !== undefined;
}
