import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { stringify } from 'yaml';
import { MINUTES, type Notification, type Trace } from './traces.ts';

const GROUP_INTERVAL = 5;
const SILENCE = 120;

type Labels = Record<string, string | undefined>;
const minutes = Array.from({ length: MINUTES }, (_, minute) => minute);

function seriesOf({ tasks, freeDisk, late }: Trace, instance: number) {
  const series = (name: string, labels: string, value: (minute: number) => number | undefined) => ({
    series: `${name}{instance="${instance}"${labels}}`,
    values: minutes.map((minute) => value(minute) ?? '_').join(' '),
  });
  // A datapoint is scraped in the same minute in which dmsbot can first read it.
  const scraped = (minute: number) => Math.max(0, minute - late - 1);
  return [
    series('dms_free_disk_share', '', (minute) => freeDisk(scraped(minute))),
    ...tasks.flatMap((task, number) => {
      const labels = `,task="${instance}-${number}"`;
      return [
        series('dms_target_lag_seconds', labels, (minute) => task[scraped(minute)]?.lag),
        series('dms_running', labels, (minute) => Number(task[minute]?.state === 'running')),
        series('dms_failed', labels, (minute) => Number(task[minute]?.state === 'failed')),
      ];
    }),
  ];
}

/** The alerts that fire in each minute. promtool prints them because each of these tests expects none. */
export function firingAlerts(traces: Trace[]): Labels[][] {
  const folder = mkdtempSync(join(tmpdir(), 'dmsbot-bench-'));
  const file = join(folder, 'test.yml');
  const expr = 'ALERTS{alertstate="firing"}';
  const test = {
    interval: '1m',
    input_series: traces.flatMap(seriesOf),
    promql_expr_test: minutes.map((minute) => ({ expr, eval_time: `${minute}m`, exp_samples: [] })),
  };
  writeFileSync(file, stringify({ rule_files: [resolve('bench/rivals/dms.rules.yml')], tests: [test] }));
  const { stdout, stderr, error } = spawnSync('promtool', ['test', 'rules', file], {
    encoding: 'utf8',
    maxBuffer: 1e9,
  });
  rmSync(folder, { recursive: true });
  if (error) throw error;

  const firing = minutes.map((): Labels[] => []);
  for (const [, hours = 0, rest = 0, got = ''] of (stdout + stderr).matchAll(
    /time: (?:(\d+)h)?(?:(\d+)m)?,\s+exp:.*\s+got: (.*)/g,
  ))
    for (const [labels] of got.matchAll(/\{.*?\}/g))
      firing[Number(hours) * 60 + Number(rest)]?.push(
        Object.fromEntries([...labels.matchAll(/(\w+)="(.*?)"/g)].map(([, name, value]) => [name, value])),
      );
  if (firing.flat().length === 0) throw new Error(`promtool gave no alerts:\n${stderr}`);
  return firing;
}

/**
 * Alertmanager's part, applied here: one group for each instance, `group_wait: 0s`, `group_interval: 5m`, no repeats,
 * and a notice when the whole group has resolved. A critical alert inhibits the instance's warnings, and a full disk
 * all else. With `silences`, someone sets a two-hour silence on TaskStopped before every planned stop.
 */
export function throughAlertmanager(firing: Labels[][], trace: Trace, instance: number, silences: boolean) {
  const stop = trace.tasks[0]?.findIndex(({ planned }) => planned) ?? -1;
  const isSilenced = ({ alertname }: Labels, minute: number) =>
    silences && alertname === 'TaskStopped' && stop >= 0 && minute < stop + SILENCE;
  const inhibits = (source: Labels, alert: Labels) =>
    source !== alert &&
    (source.alertname === 'DiskFull' || (source.severity === 'critical' && alert.severity === 'warning'));

  const notifications: Notification[] = [];
  let told = new Set<string>();
  let flushAt: number | undefined;
  for (const minute of minutes) {
    const all = (firing[minute] ?? []).filter((alert) => alert.instance === String(instance));
    const alerts = all.filter((alert) => !isSilenced(alert, minute) && !all.some((other) => inhibits(other, alert)));
    if (alerts.length > 0) flushAt ??= minute;
    if (minute !== flushAt) continue;
    const ids = alerts.map((alert) => JSON.stringify(alert));
    const level = alerts.some(({ severity }) => severity === 'critical') ? 'critical' : 'warning';
    if (alerts.length === 0) notifications.push({ minute, level: 'news' });
    else if (ids.some((id) => !told.has(id))) notifications.push({ minute, level });
    told = new Set(ids);
    flushAt = alerts.length > 0 ? minute + GROUP_INTERVAL : undefined;
  }
  return notifications;
}
