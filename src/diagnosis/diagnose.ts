import type { LatencyLimits } from '../dms/migration.ts';
import { isReplicating } from '../dms/phase.ts';
import { newConflicts } from '../dms/settings/conflicts.ts';
import { lag } from '../dms/signals.ts';
import { type PartName, type Snapshot, unseen } from '../dms/snapshot.ts';
import { defaultLatencyLimits, FRESH_FOR } from '../dms/thresholds.ts';
import { duration } from '../dms/units.ts';
import type { Finding, Rule } from './rule.ts';
import { catchingUp } from './rules/catching-up.ts';
import { fullLoadStraggler } from './rules/full-load-straggler.ts';
import { fullLoadTooFewSlots } from './rules/full-load-too-few-slots.ts';
import { instanceCpuSaturated } from './rules/instance-cpu-saturated.ts';
import { instanceDiskFull } from './rules/instance-disk-full.ts';
import { instanceMemoryLow } from './rules/instance-memory-low.ts';
import { latencyUnexplained } from './rules/latency-unexplained.ts';
import { sourceCaptureSlow } from './rules/source-capture-slow.ts';
import { tablesErrored } from './rules/tables-errored.ts';
import { targetApplySlow } from './rules/target-apply-slow.ts';
import { taskFailed } from './rules/task-failed.ts';
import { taskStopped } from './rules/task-stopped.ts';

/** Root causes come before the symptoms that they produce. */
const rules: Rule[] = [
  instanceDiskFull,
  taskFailed,
  taskStopped,
  instanceCpuSaturated,
  instanceMemoryLow,
  targetApplySlow,
  sourceCaptureSlow,
  latencyUnexplained,
  fullLoadStraggler,
  fullLoadTooFewSlots,
  tablesErrored,
  catchingUp,
];

export const diagnosisParts: PartName[] = [
  'settings',
  'endpoints',
  'instance',
  'siblings',
  'tables',
  'metrics',
  'logs',
];

export interface Diagnosis {
  /** The likeliest root cause first. */
  findings: Finding[];
  /** What could not be seen. */
  unknown: string[];
}

function isAllowed(fix: Finding['fix'], { settings, endpoints }: Snapshot): boolean {
  return Boolean(
    fix &&
      settings.value &&
      endpoints.value &&
      newConflicts(settings.value, fix.settings, endpoints.value.target.engine).length === 0,
  );
}

export function diagnose(snapshot: Snapshot, limits: LatencyLimits = defaultLatencyLimits): Diagnosis {
  const findings = rules.flatMap(({ id, check }) => {
    const finding = check(snapshot, limits);
    return finding ? [{ id, ...finding, fix: isAllowed(finding.fix, snapshot) ? finding.fix : undefined }] : [];
  });
  const silent = snapshot.metrics.value && isReplicating(snapshot.task) && !lag(snapshot).target;
  const gaps = silent ? [`Lag: CloudWatch has no datapoint from the last ${duration(FRESH_FOR)}.`] : [];
  return { findings, unknown: [...gaps, ...unseen(snapshot)] };
}
