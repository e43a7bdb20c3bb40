import type { LatencyLimits } from '../dms/migration.ts';
import type { Settings } from '../dms/settings/values.ts';
import type { Snapshot } from '../dms/snapshot.ts';

export type Severity = 'critical' | 'warning' | 'info';

export interface Finding {
  id: string;
  severity: Severity;
  title: string;
  evidence: string[];
  /** What to do next. */
  advice?: string;
  /** A change of settings that should help. It is offered only if the catalogue allows it for this task. */
  fix?: { label: string; settings: Settings };
}

export interface Rule {
  id: string;
  check(snapshot: Snapshot, limits: LatencyLimits): Omit<Finding, 'id'> | undefined;
}
