import { z } from 'zod';
import { type AlertLimits, type AlertPolicy, alertKinds, defaultAlertLimits } from '../dms/alert-policy.ts';
import { defaultLatencyLimits } from '../dms/thresholds.ts';
import { HOUR, MINUTE } from '../dms/units.ts';
import { duration, globs, listOf, optionalSection, section, shaped } from './schema.ts';

/** These are judged from datapoints that every tick reads again. */
const window = duration.refine((ms) => ms <= 3 * HOUR, 'expected 3h at most');

const limits = {
  latency: optionalSection(
    section({ warn: duration.optional(), critical: duration.optional(), for: window.optional() }),
  ),
  catchUp: duration.optional(),
  forgottenStop: duration.optional(),
  stalledLoad: window.optional(),
  forecast: duration.optional(),
  off: listOf(z.string())
    .pipe(z.array(z.enum(alertKinds, `expected one of ${alertKinds.join(', ')}`)))
    .optional(),
};
const override = optionalSection(section(limits));

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

const digest = shaped(/^([01]?\d|2[0-3]):[0-5]\d( \S+)?$/, 'a time of day, such as 09:00 or 09:00 Europe/Berlin')
  .transform((text) => {
    const [time = '', timeZone = 'UTC'] = text.split(' ');
    return { time: time.padStart(5, '0'), timeZone };
  })
  .refine(({ timeZone }) => isTimeZone(timeZone), 'expected a time zone such as Europe/Berlin');

export const alertsSchema = optionalSection(
  section({
    ...limits,
    tasks: optionalSection(z.record(z.string(), override, 'expected task patterns, each with its limits')),
    mention: listOf(shaped(/^[UWS][A-Z0-9]{2,}$/, 'the id of a user (U…) or of a user group (S…)')),
    escalateAfter: duration.default(15 * MINUTE),
    digest: digest.optional(),
  }),
).transform(({ tasks, mention, escalateAfter, digest, ...own }, context): AlertPolicy => {
  const object = (path: string[], message: string) => context.addIssue({ code: 'custom', path, message });

  function over(base: AlertLimits, given: z.infer<typeof override>, path: string[]): AlertLimits {
    const latency = { ...base.latency, ...given.latency };
    if (latency.warn > latency.critical) object([...path, 'latency', 'warn'], 'must not be longer than critical');
    return { ...base, ...given, latency, off: [...base.off, ...(given.off ?? [])] };
  }

  const shared = over({ ...defaultAlertLimits, latency: defaultLatencyLimits }, own, []);
  const byPattern = Object.entries(tasks).map(([pattern, given]) => {
    for (const { message } of globs.safeParse(pattern).error?.issues ?? []) object(['tasks', pattern], message);
    return { pattern, limits: over(shared, given, ['tasks', pattern]) };
  });
  return { ...shared, tasks: byPattern, mention, escalateAfter, digest };
});
