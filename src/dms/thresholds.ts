import type { LatencyLimits } from './migration.ts';
import { HOUR, MINUTE } from './units.ts';

export const defaultLatencyLimits: LatencyLimits = { warn: 5 * MINUTE, critical: 15 * MINUTE, for: 3 * MINUTE };

/** Datapoints arrive up to three minutes late and are stamped with the start of their minute. */
export const FRESH_FOR = 5 * MINUTE;
export const TREND_WINDOW = 5 * MINUTE;

/** Lag under this is ordinary batching, and needs no explaining. */
export const NOTICEABLE_LAG_SECONDS = 60;
/** Lag that moves by less than this many seconds a minute is steady. */
export const STEADY_SECONDS_PER_MINUTE = 2;

/** A stopped Serverless replication is deprovisioned after this long, and cannot resume. */
export const SERVERLESS_STOP_LIMIT = 48 * HOUR;
