import { randomUUID } from 'node:crypto';
import { latencyMetrics } from '../dms/metrics.ts';
import type { Snapshot } from '../dms/snapshot.ts';
import { accountKey } from '../dms/task.ts';
import { MINUTE, SECOND } from '../dms/units.ts';
import { type Chat, type Clock, type Dms, type DmsWriter, type Log, messageOf, ServiceError } from '../ports.ts';
import type { RunBook } from './book.ts';
import { hasEnded, holdsLocks, isUnderWay, type Run } from './run.ts';
import { isShown, show } from './show.ts';
import { advance, begin, cannotSee, end, type Intent, partsNeeded, pause, settle } from './transitions.ts';

const POLL = 2 * SECOND;
/** How long a Run is left alone after its follower dies. */
const LEASE = MINUTE;
/** Two ticks get the chance to send a successor before a follower's time ends. */
const RELIEF = 2 * MINUTE;

export interface Following {
  book: RunBook;
  dms: Dms;
  write: DmsWriter;
  chat: Chat;
  clock: Clock;
  log: Log;
}

/** Nobody is following it, or its follower is nearly out of time. */
export const isDue = ({ lease }: Run, now: number): boolean => !lease || now >= Math.min(lease.until, lease.relieveAt);

class Relieved extends Error {}

/** What people have done to the Run. If it has changed since a look, that look is not the last word. */
const touches = (run: Run) => run.events.filter(({ by }) => by).length;

/**
 * Advances a Run for as long as it is busy and `timeLeft` allows. Any number of workers may call this at once:
 * every write to the Run checks the lease, so only one of them gets to record an intent.
 */
export async function follow(following: Following, id: string, timeLeft: () => number): Promise<void> {
  const { book, dms, write, clock, log } = following;
  const owner = randomUUID();

  const change = (edit: (run: Run) => void) =>
    book.change(id, (run) => {
      const now = clock.now();
      if (run.lease?.owner !== owner) throw new Relieved();
      if (run.lease.until - now < LEASE / 2) run.lease.until = now + LEASE;
      edit(run);
    });

  async function look(run: Run): Promise<Map<string, Snapshot>> {
    const accounts = new Map(run.tasks.map(({ account }) => [accountKey(account), account]));
    const arnsIn = (key: string) =>
      run.tasks.filter(({ account }) => accountKey(account) === key).map(({ arn }) => arn);
    const lists = await Promise.all([...accounts].map(([key, account]) => dms.listTasks(account, arnsIn(key))));
    const snapshots = await dms.collect(
      lists.flatMap(({ tasks }) => tasks),
      partsNeeded(run),
      { metrics: latencyMetrics },
    );
    return new Map(snapshots.map((snapshot) => [snapshot.task.arn, snapshot]));
  }

  async function send(intents: Intent[]): Promise<Run> {
    const errors = await Promise.all(
      intents.map(({ task, write: call }) =>
        write(task, call).then(
          () => undefined,
          (error) => (error instanceof ServiceError ? error : new ServiceError(messageOf(error), 'unknown')),
        ),
      ),
    );
    // No lease is needed: whoever follows the Run by now is better off knowing what DMS said.
    return book.change(id, (run) => {
      for (const [index, intent] of intents.entries()) settle(run, intent, errors[index], clock.now());
    });
  }

  /** They give up their locks at the next point where no write of theirs is in flight. */
  async function pauseOthers(stop: Run): Promise<void> {
    const by = stop.events.findLast(({ what }) => what === 'approved')?.by;
    const shares = (run: Run) =>
      run.id !== id && run.tasks.some(({ arn }) => stop.tasks.some((task) => task.arn === arn));
    for (const other of (await book.open()).filter(shares))
      await book.change(other.id, (run) => pause(run, by, stop.title, clock.now()));
  }

  async function pass(before: Run): Promise<Run> {
    if (
      (before.state === 'proposed' || before.state === 'approved') &&
      clock.now() > before.expiresAt + (before.state === 'approved' ? LEASE : 0)
    ) {
      return change(
        (run) => run.state === before.state && end(run, 'expired', clock.now(), run.note, run.state === 'approved'),
      );
    }
    if (!isUnderWay(before)) return before;

    if (before.state === 'approved' && before.isStop) await pauseOthers(before);
    const rival = holdsLocks(before) ? await book.lock(before) : undefined;
    if (rival) return change((run) => Object.assign(run, { note: `Waiting for another Run: ${rival.title}.` }));

    const snapshots = await look(before).catch(messageOf);
    let intents: Intent[] = [];
    const after = await change((run) => {
      intents = [];
      if (run.state !== before.state) return;
      if (typeof snapshots === 'string') cannotSee(run, snapshots, clock.now());
      else if (run.state === 'approved') begin(run, snapshots, clock.now());
      else intents = advance(run, snapshots, clock.now());
    });
    return intents.length > 0 ? send(intents) : after;
  }

  async function lead(claimed: Run): Promise<void> {
    for (let before = claimed; ; ) {
      const run = await pass(before);
      if (!holdsLocks(run) && run.state !== 'proposed' && run.events.some(({ what }) => what === 'approved'))
        await book.unlock(run);
      const movedOn = run.cursor !== before.cursor || run.state !== before.state;

      // A stopped task must not stay stopped longer because Slack is slow or down: mid-change, the next step goes first.
      if (!(movedOn && holdsLocks(run))) {
        await show(following, run, change).catch((error) => {
          if (error instanceof Relieved) throw error;
          log('warn', 'A Run could not be shown; the next tick will try again', { run: id, error: messageOf(error) });
        });
      }
      const busy = holdsLocks(run) || (movedOn && isUnderWay(run));
      if (holdsLocks(run) && !movedOn) await clock.sleep(POLL);

      // A click that came during this pass found the lease taken, so it is ours to act on.
      const seenTouches = touches(before);
      before = await change((latest) => {
        if (timeLeft() <= 0 || !(busy || touches(latest) !== seenTouches)) latest.lease = undefined;
      });
      if (!before.lease) return hasEnded(before) && isShown(before) ? book.close(before) : undefined;
    }
  }

  const claimed = await book.change(id, (run) => {
    const now = clock.now();
    if (isDue(run, now))
      run.lease = { owner, until: now + LEASE, relieveAt: now + Math.max(timeLeft() - RELIEF, timeLeft() / 2) };
  });
  if (claimed.lease?.owner !== owner) return;
  try {
    await lead(claimed);
  } catch (error) {
    if (error instanceof Relieved) return;
    // Giving the lease up lets the queue's retry take over at once.
    await change((run) => Object.assign(run, { lease: undefined })).catch(() => undefined);
    throw error;
  }
}
