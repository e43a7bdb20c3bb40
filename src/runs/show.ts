import type { Chat } from '../ports.ts';
import { digest } from '../records.ts';
import type { Run } from './run.ts';
import { announcement, runView } from './views.ts';

/** Reminders go on for as long as a Run waits. The thread has them all, and the record keeps the newest. */
const MOST_ALARMS = 50;

export const isShown = (run: Run): boolean =>
  run.message?.digest === digest(runView(run)) && !run.events.some(({ announce }) => announce);

/** Brings the Run's one message up to date and posts what is owed in its thread. Each is recorded after it is sent. */
export async function show(
  { chat }: { chat: Chat },
  run: Run,
  change: (edit: (run: Run) => void) => Promise<Run>,
): Promise<void> {
  const view = runView(run);
  let { message } = run;
  if (message?.digest !== digest(view)) {
    const id =
      message && (await chat.update(run.channel, message.id, view)) ? message.id : await chat.post(run.channel, view);
    message = { id, digest: digest(view) };
    await change((latest) => Object.assign(latest, { message }));
  }

  const owed = run.events.filter(({ announce }) => announce);
  if (owed.length === 0) return;
  await chat.post(run.channel, announcement(run, owed), {
    thread: message.id,
    // A cutover's steps would push its live message out of sight. They mention their owner instead.
    broadcast: owed.some(({ what }) => what !== 'note' && !(run.cutover && what === 'question')),
  });
  await change((latest) => {
    for (const event of latest.events.slice(0, run.events.length)) event.announce = undefined;
    const old = new Set(
      latest.events.filter(({ what, announce }) => what === 'alarm' && !announce).slice(0, -MOST_ALARMS),
    );
    latest.events = latest.events.filter((event) => !old.has(event));
  });
}
