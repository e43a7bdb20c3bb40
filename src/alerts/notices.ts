// Stage 4: whether an incident is worth a notification. An edit of its message notifies nobody.
import { HOUR } from '../dms/units.ts';
import { type Alert, isOfInstance, keyOf, rank } from './alert.ts';
import { FLAPS_WITHIN, GATHER_WITHIN } from './gather.ts';
import {
  closedAt,
  type Incident,
  isAcknowledged,
  isDismissed,
  isSnoozed,
  isUrgent,
  openAlerts,
  type Told,
} from './incident.ts';
import type { IsSilenced } from './silences.ts';

export type Notice = 'new' | 'worse' | 'wider' | 'back' | 'unacknowledged' | 'awake' | 'over';

/** `told` is what to record once the notice, if any, is out. */
export interface Decision {
  notice?: Notice;
  told?: Told;
}

export interface Circumstances {
  now: number;
  isSilenced: IsSilenced;
  escalateAfter: number;
}

const REMIND_EVERY = 4 * HOUR;

const untold = (now: number): Told => ({
  at: now,
  level: 'info',
  extent: {},
  grewAt: now,
  over: false,
  round: 0,
  reminded: false,
  flapping: false,
});

function whenOver(incident: Incident, { now, isSilenced }: Circumstances): Decision {
  const { told, alerts } = incident;
  if (told?.over) return { told };
  const over = { ...(told ?? untold(now)), over: true };
  const hasRecovered = alerts.some((alert) => !alert.lapsed && !isDismissed(incident, alert) && !isSilenced(alert));
  if (!hasRecovered || isSnoozed(incident, now)) return { told: over };
  // It has come back before, so this time it must stay away.
  if (told?.flapping && now - closedAt(incident) < FLAPS_WITHIN) return { told };
  return { notice: told ? 'over' : 'new', told: over };
}

/** An instance's alert explains an incident, and a task's second symptom repeats it. Each kind of loss is its own. */
function widens(alert: Alert, { extent }: Told): boolean {
  const isKnownTask = Object.keys(extent).some((key) => key.endsWith(` ${alert.subject.id}`));
  return alert.level !== 'info' && !isOfInstance(alert) && (isUrgent(alert) || !isKnownTask);
}

function whenOpen(incident: Incident, heard: Alert[], worst: Alert, { now, escalateAfter }: Circumstances): Decision {
  const { told = untold(now), response } = incident;
  const extent = { ...told.extent, ...Object.fromEntries(heard.map((alert) => [keyOf(alert), alert.extent ?? 1])) };
  const grown = heard.filter((alert) => (alert.extent ?? 1) > (told.extent[keyOf(alert)] ?? 0));
  const grewAt = grown.length > 0 ? now : told.grewAt;
  const anew = {
    ...told,
    at: now,
    level: worst.level,
    extent,
    grewAt,
    over: false,
    round: told.round + 1,
    reminded: false,
  };

  if (!incident.message) return { notice: 'new', told: anew };
  const spread = grown.some((alert) => widens(alert, told));
  const snoozed = isSnoozed(incident, now);
  if (spread && !told.over && (snoozed || isAcknowledged(incident) || now - told.grewAt >= GATHER_WITHIN))
    return { notice: 'wider', told: anew };
  if (snoozed && !heard.some(isUrgent)) return { told };
  if (told.over) return { notice: 'back', told: { ...anew, flapping: true } };
  if (rank(worst.level) > rank(told.level)) return { notice: 'worse', told: anew };
  if (told.at < (response.snoozed?.until ?? 0) && !snoozed) return { notice: 'awake', told: anew };

  const isPressing = heard.some(({ level, easing }) => level === 'critical' && !easing);
  const isDue = now - told.at >= (told.reminded ? REMIND_EVERY : escalateAfter);
  return isPressing && isDue && !isAcknowledged(incident)
    ? { notice: 'unacknowledged', told: { ...told, extent, grewAt, at: now, reminded: true } }
    : { told: { ...told, extent, grewAt } };
}

/** Compares an incident with what the channel was told, so a notice that failed to go out is simply due again. */
export function decide(incident: Incident, circumstances: Circumstances): Decision {
  const open = openAlerts(incident);
  if (open.length === 0) return whenOver(incident, circumstances);
  const heard = open.filter((alert) => !circumstances.isSilenced(alert));
  const [worst] = heard;
  return worst ? whenOpen(incident, heard, worst, circumstances) : { told: incident.told };
}
