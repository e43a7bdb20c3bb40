import { z } from 'zod';
import type { Migration } from '../dms/migration.ts';
import type { Store } from '../ports.ts';
import { records } from '../records.ts';
import { type Alert, alertSchema, buttonSchema, isActive, keyOf, kinds, levelSchema, rank } from './alert.ts';
import { chartSchema } from './charts.ts';

const time = z.number();

/** What the channel has been notified of. */
const toldSchema = z.object({
  at: time,
  level: levelSchema,
  /** By alert key, and when it last grew. */
  extent: z.record(z.string(), z.number()),
  grewAt: time,
  over: z.boolean(),
  /** Counts the times that it got worse. An acknowledgement is for one round. */
  round: z.number(),
  reminded: z.boolean(),
  /** It has come back after a recovery. */
  flapping: z.boolean(),
});

const explanationSchema = z.object({
  /** The alert and level that it was made for. */
  of: z.string(),
  at: time,
  cause: z.object({ title: z.string(), evidence: z.array(z.string()) }).optional(),
  fix: buttonSchema.optional(),
  chart: chartSchema.optional(),
});

const incidentSchema = z.object({
  id: z.string(),
  from: time,
  joinedAt: time,
  alerts: z.array(alertSchema),
  explanation: explanationSchema.optional(),
  told: toldSchema.optional(),
  message: z.object({ id: z.string(), digest: z.string() }).optional(),
  undeliveredSince: time.optional(),
  /** Only people write this, and only ticks write the rest. */
  response: z.object({
    acknowledged: z.object({ by: z.string(), round: z.number() }).optional(),
    snoozed: z.object({ by: z.string(), until: time }).optional(),
    /** The revision of each alert that was dismissed, by key. */
    dismissed: z.object({ by: z.string(), revisions: z.record(z.string(), z.number()) }).optional(),
  }),
});

/** Alerts that belong together, and so share one message. */
export type Incident = z.infer<typeof incidentSchema>;
export type Told = z.infer<typeof toldSchema>;

export const isDismissed = ({ response }: Incident, alert: Alert): boolean =>
  (response.dismissed?.revisions[keyOf(alert)] ?? -1) >= alert.revision;

export const worstFirst = (a: Alert, b: Alert): number =>
  rank(b.level) - rank(a.level) || (b.peak ?? 0) - (a.peak ?? 0);

/** Worst first. */
export const openAlerts = (incident: Incident): Alert[] =>
  incident.alerts.filter((alert) => isActive(alert) && !isDismissed(incident, alert)).sort(worstFirst);

export const isUrgent = ({ kind }: Alert): boolean => kinds[kind].urgent === true;

export const isAcknowledged = ({ response, told }: Incident): boolean =>
  response.acknowledged !== undefined && response.acknowledged.round === told?.round;

export const isSnoozed = ({ response }: Incident, now: number): boolean => now < (response.snoozed?.until ?? 0);

export const closedAt = ({ alerts }: Incident): number => Math.max(...alerts.map((alert) => alert.closedAt ?? 0));

export function incidentBook(store: Store, { name }: Pick<Migration, 'name'>) {
  const all = records(store, 'incident', incidentSchema);
  const scope = `${encodeURIComponent(name)}/`;
  return {
    list: () => all.list(scope),
    get: (id: string) => all.get(scope + id),
    remove: ({ id }: Incident) => all.update(scope + id, () => undefined),
    /** A tick's write. It keeps a response that came in meanwhile. */
    save: (incident: Incident) =>
      all.update(scope + incident.id, (current) => ({ ...incident, response: (current ?? incident).response })),
    /** A person's write. Undefined when there is no such incident. */
    respond: (id: string, response: (incident: Incident) => Incident['response']) =>
      all.update(
        scope + id,
        (current) => current && { ...current, response: { ...current.response, ...response(current) } },
      ),
  };
}
