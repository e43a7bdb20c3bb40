import { expect, test } from 'vitest';
import { mayMeet, targetSchemas, writtenBy } from '../../src/dms/shared-tables.ts';

const locator = (name) => ({ 'schema-name': name.split('.')[0], 'table-name': name.split('.')[1] });
const select = (name, action = 'include') => ({
  'rule-type': 'selection',
  'rule-action': action,
  'object-locator': locator(name),
});
const rename = (name, target, action, value) => ({
  'rule-type': 'transformation',
  'rule-id': '9',
  'rule-target': target,
  'rule-action': action,
  value,
  'object-locator': locator(name),
});
const tenant = (schema) => [select(`${schema}.%`), rename(schema, 'schema', 'rename', 'all')];

function share(a, b) {
  const [ours, theirs] = writtenBy([a, b]);
  const areNear = targetSchemas(a).some((one) => targetSchemas(b).some((other) => mayMeet(one, other)));
  return areNear && [...ours].some((name) => theirs.has(name));
}

test.for([
  ['the same table', [select('a.t')], [select('a.t')], true],
  ['other tables', [select('a.t')], [select('a.u')], false],
  ['other schemas', [select('a.%')], [select('b.%')], false],
  ['a wildcard over a name', [select('%.%')], [select('a.t')], true],
  ['a wildcard that excludes the name', [select('a.%'), select('a.t', 'exclude')], [select('a.t')], false],
  ['a prefix and a suffix', [select('a.ord%')], [select('a.%s')], true],
  ['two prefixes', [select('a.ord%')], [select('a.inv%')], false],
  ['an underscore, which is any character', [select('a.t_1')], [select('a.tx1')], true],
  ['a literal underscore', [select('a.t[_]1')], [select('a.tx1')], false],
  ['one table renamed apart', [select('a.t'), rename('a.t', 'table', 'rename', 'u')], [select('a.t')], false],
  ['two schemas renamed together', [select('a.t'), rename('a', 'schema', 'rename', 'b')], [select('b.%')], true],
  ['lower-cased onto the other', [select('A.T'), rename('A', 'schema', 'convert-lowercase')], [select('a.t')], true],
  ['tenants gathered into one schema', tenant('a'), [select('b.t'), rename('b', 'schema', 'rename', 'all')], true],
  [
    'tenants kept apart by a prefix',
    [...tenant('a'), rename('a.%', 'table', 'add-prefix', 'a-')],
    [select('b.t'), rename('b', 'schema', 'rename', 'all')],
    false,
  ],
])('%s', ([, ours, theirs, shared]) => {
  const [a, b] = [ours, theirs].map((rules) => ({ mappings: { rules } }));
  expect([share(a, b), share(b, a)]).toEqual([shared, shared]);
});

test('a tenant that has never run shares the tables of one that has, under TargetSchema too', () => {
  const tables = [{ schema: 'b', name: 'orders' }];
  expect(share({ mappings: { rules: tenant('a') } }, { mappings: { rules: tenant('b') }, tables })).toBe(true);
  const into = (schema) => ({ mappings: { rules: [select(`${schema}.%`)] }, targetSchema: 'all' });
  expect(share(into('a'), { ...into('b'), tables })).toBe(true);
});

test('a load that is split over many tasks, one of them for the rest, shares nothing', () => {
  const groups = Array.from({ length: 100 }, (_, task) => Array.from({ length: 50 }, (_, n) => `a.t_${task}x${n}`));
  const rest = [select('a.%'), ...groups.flat().map((name) => select(name, 'exclude'))];
  const rules = [...groups.map((names) => names.map((name) => select(name))), rest];
  const written = writtenBy(rules.map((each) => ({ mappings: { rules: each } }))).flatMap((names) => [...names]);
  expect(new Set(written).size).toBe(written.length);
  expect(written).toContain('a.t_99x49');
});
