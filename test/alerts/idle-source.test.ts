import { expect, test } from 'vitest';
import { latency } from '../../src/alerts/conditions/latency.ts';
import { defaultLatencyLimits } from '../../src/dms/thresholds.ts';

const MINUTE = 60_000;
const climb = (minutes) => [...Array(10).fill(0), ...Array.from({ length: minutes }, (_, minute) => minute * 60)];

function verdictOn(lags, { readUntil = 0, sourceShare = 1 } = {}) {
  const series = (value) => lags.map((lag, minute) => ({ at: minute * MINUTE, value: value(lag, minute) }));
  const value = {
    targetLag: series((lag) => lag),
    sourceLag: series((lag) => lag * sourceShare),
    readRate: series((_, minute) => (minute < readUntil ? 200 : 0)),
    backlog: series(() => 0),
  };
  const task = { status: 'running', migrationType: 'cdc', startedAt: -60 * MINUTE };
  const snapshot = { at: (lags.length + 1) * MINUTE, task, metrics: { value }, history: {} };
  const verdict = latency.check({ snapshot, memory: { since: 0 }, limits: { latency: defaultLatencyLimits } });
  return verdict.lapsed ? 'clear' : (verdict.level ?? verdict);
}

test.for([
  ['has no lag', climb(0), {}, 'clear'],
  ['climbs with the clock', climb(9), {}, 'clear'],
  ['climbs and drops', [...climb(9), 0, 0, 0], {}, 'clear'],
  ['climbs past the critical limit', climb(19), {}, 'critical'],
  ['was being read until the climb', climb(9), { readUntil: 10 }, 'warning'],
  ['jumps', [0, 0, 600, 600, 600], {}, 'warning'],
  ['has lag on the target side', climb(9), { sourceShare: 0 }, 'warning'],
])('a source with nothing to read that %s', ([, lags, options, expected]) => {
  expect(verdictOn(lags, options)).toBe(expected);
});
