import type { Series } from '../dms/metrics.ts';
import type { LatencyLimits } from '../dms/migration.ts';
import { MINUTE, SECOND } from '../dms/units.ts';

/** A stretch of high latency. Times are those of datapoints. */
export interface Episode {
  from: number;
  level: 'warning' | 'critical';
  peak: number;
  /** When latency came down to stay. */
  until?: number;
}

/**
 * The episodes in a series, carrying on from one that is `open`. Each datapoint stands for a minute, and `for`
 * counts datapoints: a tick that is late or skipped sees the same episodes, and a gap is evidence of nothing.
 */
export function episodes(series: Series, limits: LatencyLimits, open?: Episode): Episode[] {
  const needed = Math.max(1, Math.ceil(limits.for / MINUTE));
  const found = open ? [{ ...open }] : [];
  for (const [index, point] of series.entries()) {
    const recent = series.slice(Math.max(0, index + 1 - needed), index + 1);
    const from = recent[0]?.at ?? point.at;
    const isWhole = recent.length === needed && point.at - from < 2 * needed * MINUTE;
    const allAbove = (limit: number) => isWhole && recent.every(({ value }) => value * SECOND >= limit);

    if (found.every(({ until }) => until !== undefined) && allAbove(limits.warn))
      found.push({ from, level: 'warning', peak: 0 });
    const current = found.at(-1);
    if (!current || current.until !== undefined || from < current.from) continue;
    current.peak = Math.max(current.peak, ...recent.map(({ value }) => value));
    if (allAbove(limits.critical)) current.level = 'critical';
    if (isWhole && recent.every(({ value }) => value * SECOND < limits.warn)) current.until = from;
  }
  return found;
}
