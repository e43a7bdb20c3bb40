import { FilterLogEventsCommand } from '@aws-sdk/client-cloudwatch-logs';
import type { Instance } from '../dms/instance.ts';
import { type LogFinding, signatureOf, signatures } from '../dms/log-signatures.ts';
import { mask } from '../dms/mask.ts';
import { inForce, type Settings } from '../dms/settings/values.ts';
import type { PartValues } from '../dms/snapshot.ts';
import { resourceId, type Task } from '../dms/task.ts';
import { ServiceError } from '../ports.ts';
import type { Clients } from './clients.ts';
import { call, isNotFound } from './errors.ts';

const MOST_PAGES = 10;
const ERROR_LINE = ']E:';
const filterPattern = [ERROR_LINE, ...signatures.map(({ fragment }) => fragment)].map((term) => `?"${term}"`).join(' ');

function tally(findings: Map<string, LogFinding>, line: string, at: number): void {
  const id = signatureOf(line)?.id ?? (line.includes(ERROR_LINE) ? 'error' : undefined);
  if (!id) return;
  const finding = findings.get(id) ?? {
    id,
    count: 0,
    firstAt: at,
    lastAt: at,
    sample: mask(line.replace(/^.*?\][A-Z]:/, '')),
  };
  findings.set(id, { ...finding, count: finding.count + 1, lastAt: at });
}

export async function readLogs(
  clients: Clients,
  { task, instance, settings }: { task: Task; instance: Instance; settings: Settings },
  since: number,
): Promise<PartValues['logs']> {
  if (!inForce(settings, 'EnableLogging')) throw new ServiceError('logging is off for this task.', 'refused');
  const request = {
    logGroupName: String(settings['Logging.CloudWatchLogGroup'] ?? `dms-tasks-${instance.name}`),
    logStreamNames: [String(settings['Logging.CloudWatchLogStream'] ?? `dms-task-${resourceId(task.arn)}`)],
    startTime: since,
    filterPattern,
  };
  const findings = new Map<string, LogFinding>();
  let nextToken: string | undefined;
  // A page can be empty and still have a token: only a missing token ends the scan.
  for (let pages = 0; pages === 0 || (nextToken && pages < MOST_PAGES); pages++) {
    const command = new FilterLogEventsCommand({ ...request, nextToken });
    const page = await call('logs:FilterLogEvents', () => clients.inTurn(() => clients.logs.send(command))).catch(
      (error) => {
        if (!isNotFound(error)) throw error;
        throw new ServiceError(
          'DMS has written none. The account may lack the role `dms-cloudwatch-logs-role`.',
          'refused',
        );
      },
    );
    for (const { message = '', timestamp = since } of page.events ?? []) tally(findings, message, timestamp);
    nextToken = page.nextToken;
  }
  return { findings: [...findings.values()], since, complete: !nextToken };
}
