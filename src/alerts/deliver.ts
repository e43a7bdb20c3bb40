// Stage 6: Slack.
import type { Migration } from '../dms/migration.ts';
import type { Chat } from '../ports.ts';
import { digest } from '../records.ts';
import type { Incident } from './incident.ts';
import type { Decision } from './notices.ts';
import { incidentView, noticeView } from './views.ts';

/** The message as it should be. A decision that is not out yet shows as if it were. */
export const messageFor = ({ alerts }: Migration, incident: Incident, { told }: Decision, now: number) =>
  incidentView({ ...incident, told }, now, alerts.mention);

/** Posts or edits the message, then gives any notice. It records each step in the incident as it succeeds. */
export async function deliver(
  chat: Pick<Chat, 'post' | 'update'>,
  migration: Migration,
  incident: Incident,
  decision: Decision,
  now: number,
) {
  const { channel, alerts } = migration;
  const { notice, told } = decision;
  const view = messageFor(migration, incident, decision, now);
  const shown = digest(view);
  const { message } = incident;

  const isThere = message && (message.digest === shown || (await chat.update(channel, message.id, view)));
  // A message that someone deleted is posted again only while there is something to say.
  const id = isThere || (message && told?.over && !notice) ? message.id : await chat.post(channel, view);
  incident.message = { id, digest: shown };

  if (isThere && notice && notice !== 'new') {
    const broadcast = notice !== 'over' || told?.level === 'critical';
    await chat.post(channel, noticeView({ ...incident, told }, notice, now, alerts.mention), { thread: id, broadcast });
  }
  incident.told = told;
}
