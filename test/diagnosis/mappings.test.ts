import fc from 'fast-check';
import { expect, test } from 'vitest';
import { finder, renamer } from '../../src/dms/mappings.ts';

const at = (schema, name, more = {}) => ({ 'object-locator': { 'schema-name': schema, 'table-name': name }, ...more });

test('looking rules up finds what trying each of them would', () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), minLength: 1, maxLength: 2 });
  const [locator, name] = [text('a', 'b', '_', '%', '[_]', '[a-b]', '[b-a]'), text('a', 'b', '_')];
  const fits = (pattern, value) =>
    RegExp(
      `^${pattern.replace(/\[_\]|\[b-a\]|[_%]/g, (token) => ({ _: '.', '%': '.*', '[b-a]': '[]' })[token] ?? token)}$`,
    ).test(value);
  fc.assert(
    fc.property(fc.array(fc.tuple(locator, locator), { minLength: 8 }), name, name, (pairs, schema, table) => {
      const found = finder(pairs.map((pair, id) => at(...pair, { id })))({ schema, name: table });
      expect(found.map(({ id }) => id)).toEqual(
        pairs.flatMap(([a, b], id) => (fits(a, schema) && fits(b, table) ? id : [])),
      );
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('of the transformations of one object, the lowest id wins', () => {
  const rule = (id, target, action, value, name) =>
    at('app', name, {
      'rule-type': 'transformation',
      'rule-id': id,
      'rule-target': target,
      'rule-action': action,
      value,
    });
  const rename = renamer({
    rules: [
      rule('10', 'table', 'add-prefix', 'x_', '%'),
      rule('9', 'table', 'rename', 'u', 't'),
      rule('1', 'schema', 'convert-uppercase'),
    ],
  });
  expect(['t', 'v'].map((name) => rename({ schema: 'app', name }))).toEqual([
    { schema: 'APP', name: 'u' },
    { schema: 'APP', name: 'x_v' },
  ]);
});
