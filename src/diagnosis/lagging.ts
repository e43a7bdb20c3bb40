import type { SignatureId } from '../dms/log-signatures.ts';
import type { LatencyLimits } from '../dms/migration.ts';
import { isReplicating } from '../dms/phase.ts';
import { lag, laggingSide, lagInWords, type Reading, trend } from '../dms/signals.ts';
import type { Snapshot } from '../dms/snapshot.ts';
import { NOTICEABLE_LAG_SECONDS } from '../dms/thresholds.ts';
import { SECOND } from '../dms/units.ts';
import type { Severity } from './rule.ts';

export function lagSeverity({ value }: Reading, limits: LatencyLimits): Severity | undefined {
  if (value * SECOND >= limits.critical) return 'critical';
  return value * SECOND >= limits.warn ? 'warning' : undefined;
}

export const logged = (snapshot: Snapshot, id: SignatureId) =>
  snapshot.logs.value?.findings.find((finding) => finding.id === id);

export interface Lagging {
  target: Reading;
  side?: 'source' | 'target';
  draining: boolean;
  severity: Severity;
  evidence: string;
}

/** The symptom that the latency rules explain. During a load, latency means nothing. */
export function lagging(snapshot: Snapshot, limits: LatencyLimits): Lagging | undefined {
  const both = lag(snapshot);
  const { source, target } = both;
  if (!isReplicating(snapshot.task) || !target) return undefined;
  if (target.value < NOTICEABLE_LAG_SECONDS && !lagSeverity(target, limits)) return undefined;
  return {
    target,
    // DMS stops reading when changes pile up for the target, and then source lag rises for a target reason.
    side: logged(snapshot, 'swap-files-full') ? 'target' : laggingSide(both),
    draining: trend(target) === 'falling',
    severity: lagSeverity(target, limits) ?? 'warning',
    evidence: `Target lag ${lagInWords(target)}; source lag ${lagInWords(source)}.`,
  };
}
