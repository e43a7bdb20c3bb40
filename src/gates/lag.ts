import { awsHost } from '../dms/database.ts';
import { latencyMetrics, type Series } from '../dms/metrics.ts';
import { lagInWords, lag as lagOf, latest, trend } from '../dms/signals.ts';
import type { Snapshot } from '../dms/snapshot.ts';
import { duration, MINUTE, SECOND, seconds } from '../dms/units.ts';
import { lagWindow } from './freshness.ts';
import { type Evidence, fail, type Gate, replicators, unknown, withPart } from './gate.ts';
import { lastSpan, peak } from './points.ts';

const worstLag = ({ metrics }: Snapshot, window: number) =>
  peak(latencyMetrics.flatMap((name) => lastSpan(metrics.value?.[name] ?? [], window)));

/** A slope alone would take the jitter of a healthy task for a rise. */
function climbs(series: Series = []): boolean {
  const [a = 0, b = 0, c = 0] = series.slice(-3).map(({ value }) => value);
  return a < b && b < c;
}

function isLow(snapshot: Snapshot, evidence: Evidence) {
  const why = `Ask \`why ${snapshot.task.name}\`.`;
  const { source, target } = lagOf(snapshot);
  if (!source || !target) return unknown(snapshot, 'lag-unknown', 'has no known lag', why);
  const { lag: limit, lagFor } = evidence.limits;
  const worst = worstLag(snapshot, lagWindow(evidence));
  const marks = { worst };
  if (worst * SECOND > limit) {
    const now = Math.max(source.value, target.value);
    const problem =
      now * SECOND > limit
        ? `is ${seconds(now)} behind`
        : `was ${seconds(worst)} behind in the last ${duration(lagFor)}`;
    return fail(snapshot, 'lag-high', `${problem}; the limit is ${duration(limit)}`, why, { marks });
  }
  return (
    !evidence.freeze &&
    trend(target) === 'rising' &&
    climbs(snapshot.metrics.value?.targetLag) &&
    fail(snapshot, 'lag-rising', `is falling behind: ${lagInWords(target)}`, why, { marks })
  );
}

/** DMS measures from the database that it reads, so it cannot see how far that one is behind its primary. */
function sourceIsCurrent(snapshot: Snapshot, { now, limits, freeze }: Evidence) {
  if (!awsHost(snapshot.endpoints.value?.source.server)) return [];
  return withPart(snapshot, 'databases', ({ source, unknown: reasons }) => {
    const check = 'Check on the source that it is the primary, or level with it, then waive G5.';
    if (!source) {
      const reason = reasons.find((each) => each.includes('source')) ?? 'It is behind a proxy.';
      return [unknown(snapshot, 'source-unseen', `may be reading a replica. ${reason.replace(/\.$/, '')}`, check)];
    }
    if (!source.replica) return [];
    const behind = latest(source.metrics.replicaLag ?? [], now) ?? latest(source.metrics.binlogReplicaLag ?? [], now);
    const reads = `reads the replica ${source.id}`;
    if (!behind) return [unknown(snapshot, 'replica-lag-unknown', `${reads}, whose lag is unknown`, check)];
    const catchUp = 'Let the replica catch up.';
    // A task looks drained while its replica still owes it writes. After the freeze no waiver or limit may allow that.
    const firm = freeze !== undefined;
    const limit = firm ? Math.min(limits.lag, MINUTE) : limits.lag;
    if (behind.value < 0)
      return [fail(snapshot, 'replica-stopped', `${reads}, which is not replicating`, catchUp, { firm })];
    const marks = { behind: behind.value };
    return [
      behind.value * SECOND > limit &&
        fail(snapshot, 'replica-behind', `${reads}, which is ${seconds(behind.value)} behind`, catchUp, {
          marks,
          firm,
        }),
    ];
  });
}

/** Lag is 0 whenever a read finds nothing, which is also what the wrong source looks like. */
const showsNoCapture = (snapshot: Snapshot, { limits }: Evidence) =>
  lagOf(snapshot).source &&
  worstLag(snapshot, limits.lagFor) === 0 &&
  snapshot.tables.value?.every(({ changes }) => changes === 0);

export const lag: Gate = {
  id: 'G5',
  name: 'Lag',
  parts: ['metrics', 'endpoints', 'databases', 'tables'],
  metrics: [...latencyMetrics, 'replicaLag', 'binlogReplicaLag'],
  check(evidence) {
    const tasks = replicators(evidence);
    const sourceOf = ({ endpoints, task }: Snapshot) => {
      const { server = task.sourceArn, database } = endpoints.value?.source ?? {};
      return `${server} ${database}`;
    };
    const alive = new Set(tasks.filter((snapshot) => !showsNoCapture(snapshot, evidence)).map(sourceOf));
    return tasks.flatMap((snapshot) => [
      isLow(snapshot, evidence),
      ...sourceIsCurrent(snapshot, evidence),
      !alive.has(sourceOf(snapshot)) &&
        unknown(
          snapshot,
          'capture-unproven',
          'has never captured a change, so its lag of 0 proves nothing',
          'Check that it reads the right source, and write a test row there.',
        ),
    ]);
  },
};
