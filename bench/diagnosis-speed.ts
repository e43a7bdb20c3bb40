// How long the rules take on small and large inputs. Usage: tsx bench/diagnosis-speed.ts
import { diagnose } from '../src/diagnosis/diagnose.ts';
import { lintFile } from '../src/diagnosis/lint-file.ts';
import { readLine } from '../src/dms/log-lines.ts';
import { median } from '../src/dms/signals.ts';
import { reportSchema, toSnapshot } from './incident-snapshot.ts';

function time(label: string, work: () => unknown): void {
  const runs = Array.from({ length: 5 }, () => {
    const start = performance.now();
    work();
    return performance.now() - start;
  });
  console.log(`${label}: ${median(runs)?.toFixed(1)} ms`);
}

const many = <T>(length: number, make: (n: number) => T) => Array.from({ length }, (_, n) => make(n));

for (const size of [10, 100_000]) {
  const tables = many(size, (n) => ({ name: `t${n}`, TableState: n % 10 ? 'Table completed' : 'Table error' }));
  const observed = { metrics: {}, settings: {}, endpoint: {}, tables, logs: [], last_failure_message: null };
  const snapshot = toSnapshot(
    reportSchema.parse({ source_engine: 'oracle', target_engine: 'postgres', instance_class: null, observed }),
  );
  time(`diagnose, ${size} tables`, () => diagnose(snapshot));
}

for (const size of [10, 10_000]) {
  const rules = many(size, (n) => ({
    'rule-type': 'selection',
    'rule-id': String(n),
    'rule-action': n % 50 ? 'include' : 'includ',
    'object-locator': { 'schema-name': 'app', 'table-name': `t${n}` },
  }));
  const text = JSON.stringify({ rules }, null, 2);
  time(`lint, ${size} rules, one in fifty wrong`, () => lintFile(text));
}

const lines = many(
  10_000,
  (n) =>
    `00012: 2027-01-04T03:00:00 [TARGET_APPLY    ]E:  Cannot convert value '${n}' of column 'total' [1022502]  (apply.c:12)`,
);
time('read and mask 10,000 log lines', () => lines.map(readLine));
