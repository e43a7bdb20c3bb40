import type { Snapshot } from '../snapshot/snapshot.ts';

/** The bot's record of the stop that the task is in now, if the bot made it. */
export function ownStop({ task, history }: Snapshot) {
  const { stop } = history.value ?? {};
  return stop && stop.at === task.stoppedAt ? stop : undefined;
}

/** When the bot was to have resumed the task that it stopped, or found that it could not. */
export const owedSince = (snapshot: Snapshot): number | undefined =>
  ownStop(snapshot)?.failedAt ?? ownStop(snapshot)?.until;
