import { writeAssignments } from '../dms/settings/assignments.ts';
import { lag } from '../dms/signals.ts';
import type { Snapshot } from '../dms/snapshot.ts';
import { clockTime, duration } from '../dms/units.ts';
import type { Button, Maybe, Part } from '../view/view.ts';
import type { Finding } from './rule.ts';

export const fixButton = (task: string, finding: Pick<Finding, 'fix'> | undefined): Maybe<Button> =>
  finding?.fix && {
    label: finding.fix.label,
    command: `set ${task} ${writeAssignments(finding.fix.settings)}`,
    style: 'primary',
  };

/** The age of the oldest latency figure on show. */
export function dataAge(snapshots: Snapshot[]): Maybe<string> {
  const ages = snapshots.flatMap((snapshot) =>
    Object.values(lag(snapshot)).flatMap((reading) => (reading ? [snapshot.at - reading.at] : [])),
  );
  return ages.length > 0 && `Lag data ${duration(Math.max(...ages))} old`;
}

/** A chart cannot have gaps, and a gap must not be drawn as zero, so it shows only the minutes that have data. */
export function lagChart({ metrics }: Snapshot): Maybe<Part> {
  const target = metrics.value?.targetLag?.slice(-20) ?? [];
  if (target.length < 3) return undefined;
  const source = new Map(metrics.value?.sourceLag?.map(({ at, value }) => [at, value]));
  const inMinutes = target.some(({ value }) => value >= 180);
  const scaled = (value: number) => Math.round(inMinutes ? value / 6 : value * 10) / 10;
  const series = [
    { name: 'Target', values: target.map(({ value }) => scaled(value)) },
    { name: 'Source', values: target.flatMap(({ at }) => source.get(at) ?? []).map(scaled) },
  ];
  return {
    kind: 'chart',
    title: 'Lag (times in UTC)',
    unit: inMinutes ? 'minutes' : 'seconds',
    labels: target.map(({ at }) => clockTime(at)),
    series: series.filter(({ values }) => values.length === target.length),
  };
}
