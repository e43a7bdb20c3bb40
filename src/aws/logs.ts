import { FilterLogEventsCommand, paginateDescribeLogGroups } from '@aws-sdk/client-cloudwatch-logs';
import type { LogScan, LogTally } from '../dms/history.ts';
import { readLine, tally } from '../dms/log-lines.ts';
import { filterPattern } from '../dms/log-signatures.ts';
import { once } from '../dms/once.ts';
import { inForce, type Settings } from '../dms/settings/values.ts';
import { resourceId, type Task } from '../dms/task.ts';
import { HOUR, MINUTE } from '../dms/units.ts';
import { ServiceError } from '../ports.ts';
import type { Clients } from './clients.ts';
import { call, isNotFound } from './errors.ts';

const MOST_PAGES = 10;
const MOST_STREAMS = 100;
/** A line can reach CloudWatch this long after its time, so the cursor stays this far behind. */
const OVERLAP = 10 * MINUTE;
const SERVERLESS_GROUPS = 'dms-serverless-replication-';
const NONE_WRITTEN = 'DMS has written none. The account may lack the role `dms-cloudwatch-logs-role`.';

export interface LogSubject {
  settings: Settings;
  /** Absent for Serverless. */
  instanceName?: string;
  /** What has been counted already. The scan goes on from its cursor. */
  from: LogTally;
}

interface Stream {
  task: Task;
  group: string;
  /** Absent where the whole group is the task's. */
  name?: string;
  from: LogTally;
}

interface Lines {
  events: { logStreamName?: string; message?: string; timestamp?: number }[];
  /** Every line before this time is among them. */
  until: number;
}

const refused = (reason: string) => new ServiceError(reason, 'refused');

export const noTally = (since: number): LogTally => ({ since, cursor: since, findings: [] });

/** The stored tally, unless the task has been loaded afresh since: then, as with none, from the load's start. */
export function wholeLogFrom(task: Task, stored: LogTally | undefined, now: number): LogTally {
  if (stored && stored.since >= (task.freshStartedAt ?? 0)) return stored;
  return noTally(task.freshStartedAt ?? task.loadStartedAt ?? task.startedAt ?? now);
}

async function filter(clients: Clients, streams: Stream[], startTime: number, end: number): Promise<Lines> {
  const names = streams.flatMap(({ name }) => name ?? []);
  const request = {
    logGroupName: streams[0]?.group,
    logStreamNames: names.length > 0 && names.length <= MOST_STREAMS ? names : undefined,
    startTime,
    endTime: end,
    filterPattern,
  };
  const events: Lines['events'] = [];
  let nextToken: string | undefined;
  // A page can be empty and still have a token: only a missing token ends the scan.
  for (let pages = 0; pages === 0 || (nextToken && pages < MOST_PAGES); pages++) {
    const command = new FilterLogEventsCommand({ ...request, nextToken });
    const page = await call('logs:FilterLogEvents', () => clients.inTurn(() => clients.logs.send(command)));
    events.push(...(page.events ?? []));
    nextToken = page.nextToken;
  }
  return { events, until: nextToken ? (events.at(-1)?.timestamp ?? startTime) : end };
}

async function scan(clients: Clients, streams: Stream[], now: number): Promise<Lines> {
  const start = Math.min(...streams.map(({ from }) => from.cursor));
  const lines = await filter(clients, streams, start, now).catch((error) => {
    throw isNotFound(error) ? refused(NONE_WRITTEN) : error;
  });
  // Empty pages do not say how far they got. A scan that can end does, so that the next one starts further on.
  const hour = start + HOUR;
  if (lines.until >= Math.min(now, hour) || hour >= now) return lines;
  const shorter = await filter(clients, streams, start, hour);
  return shorter.until > lines.until ? shorter : lines;
}

/** Lines past the new cursor are counted for now, and again by the next scan, which starts from `settled`. */
function countLines({ name, from }: Stream, { events, until }: Lines, now: number): LogScan {
  const cursor = Math.max(from.cursor, Math.min(until, now - OVERLAP));
  let { findings } = from;
  let settled = findings;
  for (const { logStreamName, message = '', timestamp = cursor } of events) {
    const line = timestamp >= from.cursor && (name ?? logStreamName) === logStreamName && readLine(message);
    if (line) findings = tally(findings, line, timestamp);
    if (timestamp < cursor) settled = findings;
  }
  const { since } = from;
  return { findings, since, complete: until >= now, settled: { since, cursor, findings: settled } };
}

function serverlessGroups({ logs }: Clients): Promise<string[]> {
  return call('logs:DescribeLogGroups', async () => {
    const names: string[] = [];
    for await (const page of paginateDescribeLogGroups({ client: logs }, { logGroupNamePrefix: SERVERLESS_GROUPS }))
      names.push(...(page.logGroups ?? []).flatMap(({ logGroupName }) => logGroupName ?? []));
    return names;
  });
}

/** Reads the logs of these tasks with one scan for each instance. */
export function logReader(
  clients: Clients,
  tasks: Task[],
  subjectOf: (task: Task) => Promise<LogSubject>,
  now: number,
): (task: Task) => Promise<LogScan> {
  const groups = once(() => serverlessGroups(clients));

  async function locate(task: Task): Promise<Stream> {
    const { settings, instanceName, from } = await subjectOf(task);
    if (!inForce(settings, 'EnableLogging')) throw refused('logging is off for this task.');
    const id = resourceId(task.arn);
    if (!task.serverless) {
      const group = String(settings['Logging.CloudWatchLogGroup'] || `dms-tasks-${instanceName}`);
      return { task, from, group, name: String(settings['Logging.CloudWatchLogStream'] || `dms-task-${id}`) };
    }
    // The guide says that the group ends with the resource id, and real ones also end with the name.
    const group = (await groups()).find((each) => [id, task.name].includes(each.slice(SERVERLESS_GROUPS.length)));
    if (!group) throw refused(NONE_WRITTEN);
    return { task, from, group };
  }

  // A task with days of log to catch up on must not hold back its neighbours.
  const batchOf = ({ group, from }: Stream) => `${group} ${now - from.cursor > HOUR}`;
  const located = once(async () =>
    (await Promise.allSettled(tasks.map(locate))).flatMap((each) => ('value' in each ? each.value : [])),
  );
  const scans = new Map<string, Promise<Lines>>();

  return async (task) => {
    const [stream, all] = await Promise.all([locate(task), located()]);
    const batch = batchOf(stream);
    const lines =
      scans.get(batch) ??
      scan(
        clients,
        all.filter((other) => batchOf(other) === batch),
        now,
      );
    scans.set(batch, lines);
    return countLines(stream, await lines, now);
  };
}
