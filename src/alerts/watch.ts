import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { diagnose, diagnosisParts } from '../diagnosis/diagnose.ts';
import { type Migration, ownedBy } from '../dms/migration.ts';
import { isReplicating } from '../dms/phase.ts';
import type { Snapshot } from '../dms/snapshot.ts';
import type { Task } from '../dms/task.ts';
import { HOUR, MINUTE } from '../dms/units.ts';
import { type Chat, type Clock, type Dms, type Log, messageOf, type Store } from '../ports.ts';
import { digest, records } from '../records.ts';
import { type Episode, episodes } from './episodes.ts';
import { alertView, recoveryView, worseView } from './views.ts';

/** How many skipped ticks can be made up for. A longer window costs nothing: CloudWatch bills by the metric. */
const WINDOW = HOUR;
const LEASE = 2 * MINUTE;

const incidentSchema = z.object({
  arn: z.string(),
  episode: z.object({
    from: z.number(),
    level: z.enum(['warning', 'critical']),
    peak: z.number(),
    until: z.number().optional(),
  }),
  message: z.string(),
  shown: z.string(),
});
type Incident = z.infer<typeof incidentSchema>;

const watchSchema = z.object({
  since: z.number(),
  lease: z.object({ owner: z.string(), until: z.number() }).optional(),
});

export interface Watching {
  dms: Dms;
  store: Store;
  chat: Chat;
  clock: Clock;
  log: Log;
}

/** What has still to be said about a task. Episodes that ended before the bot began to watch are history. */
function unreported(
  { task, metrics }: Snapshot,
  { alerts }: Migration,
  last: Incident | undefined,
  since: number,
): Episode[] {
  const after = Math.max(last?.episode.until ?? 0, task.loadFinishedAt ?? 0);
  const series = (metrics.value?.targetLag ?? []).filter(({ at }) => at >= after);
  const open = last?.episode.until === undefined ? last?.episode : undefined;
  return episodes(series, alerts.latency, open).filter(
    ({ from, until }) => from === open?.from || (until ?? Infinity) > since,
  );
}

/** Posts one message for each latency incident of a migration, keeps it current, and says when it is over. */
export async function watchLatency(
  { dms, store, chat, clock, log }: Watching,
  migration: Migration,
  tasks: Task[],
): Promise<void> {
  const watches = records(store, 'watch', watchSchema);
  const incidents = records(store, 'incident', incidentSchema);
  const { channel } = migration;
  const scope = `${encodeURIComponent(migration.name)}/`;

  async function report(task: Task, episode: Episode, open: Incident | undefined): Promise<void> {
    const [snapshot] = episode.until ? [] : await dms.collect([task], diagnosisParts);
    const view = snapshot
      ? alertView(snapshot, episode, diagnose(snapshot, migration.alerts.latency))
      : recoveryView(task.name, episode);
    const shown = digest(view);
    const edited = open && (open.shown === shown || (await chat.update(channel, open.message, view)));
    const message = edited ? open.message : await chat.post(channel, view);
    // An edit notifies nobody.
    const news = snapshot ? episode.level !== open?.episode.level && worseView(snapshot) : view;
    if (edited && news) await chat.post(channel, news, { thread: message, broadcast: true });
    await incidents.update(scope + task.arn, () => ({ arn: task.arn, episode, message, shown }));
  }

  async function watch(since: number): Promise<void> {
    const known = new Map((await incidents.list(scope)).map((incident) => [incident.arn, incident]));
    const isOpen = (task: Task) => known.has(task.arn) && known.get(task.arn)?.episode.until === undefined;
    const isOurs = ownedBy(migration);
    const watched = tasks.filter((task) => isOurs(task.name) && (isReplicating(task) || isOpen(task)));

    for (const snapshot of await dms.collect(watched, ['metrics'], { metrics: ['targetLag'], window: WINDOW })) {
      const { task, metrics } = snapshot;
      const last = known.get(task.arn);
      if (metrics.missing) log('warn', 'Latency cannot be seen', { task: task.name, error: metrics.missing });
      try {
        for (const episode of unreported(snapshot, migration, last, since)) {
          await report(task, episode, episode.from === last?.episode.from ? last : undefined);
        }
      } catch (error) {
        log('error', 'An alert was not delivered; the next tick will try again', {
          task: task.name,
          error: messageOf(error),
        });
      }
    }
  }

  // Two ticks at once must post once.
  const owner = randomUUID();
  const { since, lease } = await watches.update(scope, (current = { since: clock.now() }) =>
    current.lease && current.lease.until > clock.now()
      ? current
      : { ...current, lease: { owner, until: clock.now() + LEASE } },
  );
  if (lease?.owner !== owner) return;
  try {
    await watch(since);
  } finally {
    await watches.update(scope, (current) => (current?.lease?.owner === owner ? { since } : current));
  }
}
