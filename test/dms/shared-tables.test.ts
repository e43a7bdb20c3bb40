import { expect, test } from 'vitest';
import { sharedTables } from '../../src/dms/shared-tables.ts';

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
])('%s', ([, ours, theirs, shared]) => {
  const [a, b] = [ours, theirs].map((rules) => ({ mappings: { rules } }));
  expect([sharedTables(a, b).length > 0, sharedTables(b, a).length > 0]).toEqual([shared, shared]);
});
