import type { MetricName, Metrics, Series } from '../dms/metrics.ts';
import { latest, median } from '../dms/signals.ts';
import { TREND_WINDOW } from '../dms/thresholds.ts';

/** Metrics as they stood at one moment. Each is undefined when there is no fresh datapoint. */
export interface Gauges {
  series(name: MetricName): Series;
  /** The median of the last few minutes, which one spike cannot move. */
  level(name: MetricName): number | undefined;
  perMinute(name: MetricName): number | undefined;
}

export function gauges(metrics: Metrics | undefined, now: number): Gauges {
  const series = (name: MetricName) => (metrics?.[name] ?? []).filter(({ at }) => at <= now);
  return {
    series,
    level(name) {
      const last = latest(series(name), now);
      return last && median(series(name).flatMap(({ at, value }) => (last.at - at < TREND_WINDOW ? [value] : [])));
    },
    perMinute: (name) => latest(series(name), now)?.perMinute,
  };
}
