// Stage 2: from alerts to incidents.
import { MINUTE } from '../dms/units.ts';
import { digest } from '../records.ts';
import { type Alert, isActive, isOfInstance, keyOf, kinds } from './alert.ts';
import { type Incident, isOpen } from './incident.ts';

/** Alerts that begin this close together on one instance are taken to be one incident. */
export const GATHER_WITHIN = 15 * MINUTE;
/** An alert that is back this soon is flapping, and returns to its incident. */
export const FLAPS_WITHIN = 30 * MINUTE;

/** The newest alert of each key. */
export function lastAlerts(incidents: Incident[]): Map<string, Alert> {
  const alerts = incidents.flatMap((incident) => incident.alerts).sort((a, b) => a.revision - b.revision);
  return new Map(alerts.map((alert) => [keyOf(alert), alert]));
}

function continues(earlier: Alert, alert: Alert, now: number): boolean {
  const isTrouble = [earlier, alert].every(({ level, lapsed }) => level !== 'info' && !lapsed);
  return isActive(earlier) || (isTrouble && now - (earlier.closedAt ?? 0) < FLAPS_WITHIN);
}

function takesIn(incident: Incident, alert: Alert, now: number): boolean {
  const { family } = kinds[alert.kind];
  const [first] = incident.alerts;
  if (first?.place.id !== alert.place.id) return false;
  const isKin = kinds[first.kind].family === family;
  if (!isActive(alert)) return isKin && !incident.told && !incident.alerts.some(isActive);
  const open = incident.alerts.filter((other) => isOpen(incident, other));
  const isInstanceInTrouble = open.some((other) => isOfInstance(other) && other.level === 'critical');
  if (isInstanceInTrouble && (family === 'flow' || family === 'down')) return true;
  const isSameTask = open.some(({ subject }) => subject.id === alert.subject.id);
  return isKin && open.length > 0 && (isSameTask || isOfInstance(alert) || now - incident.joinedAt < GATHER_WITHIN);
}

/** Puts each alert in the incident that it belongs to, or in a new one. Ids are unique to the `scope`. */
export function gather(before: Incident[], alerts: Alert[], scope: string, now: number): Incident[] {
  const incidents = before.map((incident) => ({ ...incident, alerts: [...incident.alerts] }));
  const last = lastAlerts(incidents);
  const homes = new Map(incidents.flatMap((incident) => incident.alerts.map((alert) => [alert, incident])));
  for (const alert of alerts) {
    const earlier = last.get(keyOf(alert));
    const home = earlier && continues(earlier, alert, now) && homes.get(earlier);
    if (home) {
      home.alerts[home.alerts.indexOf(earlier)] = alert;
      continue;
    }
    const host = incidents.find((incident) => takesIn(incident, alert, now));
    if (host) {
      host.alerts = [...host.alerts.filter((other) => other !== earlier), alert];
      host.joinedAt = now;
    } else {
      const id = digest([keyOf(alert), alert.revision, now, scope]).slice(0, 12);
      incidents.push({ id, from: alert.from, joinedAt: now, alerts: [alert], response: {} });
    }
  }
  return incidents;
}
