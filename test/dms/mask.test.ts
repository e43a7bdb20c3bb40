import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mask } from '../../src/dms/mask.ts';

test.for([
  ['Replication task out of memory.', 'Replication task out of memory.'],
  ['Error 1236 reading binary log', 'Error 1236 reading binary log'],
  ["Table 'app'.'users' was errored/suspended (subtask 1)", "Table 'app'.'users' was errored/suspended …"],
  [
    'duplicate key value violates unique constraint "pk" Key (email)=(a@b.co) already exists',
    'duplicate key value violates unique constraint … Key …',
  ],
  ["Duplicate entry 'table error' for key 'PRIMARY'", 'Duplicate entry … for key …'],
  ['ORA-01017: login denied password=error;uid=admin', 'ORA-01017 … login denied …'],
  ['Invalid value [SMITH] in [TARGET_LOAD ] [1020403]', 'Invalid value … in [TARGET_LOAD ] [1020403]'],
  ['Failed for 4111111111111111 at 10.0.0.1', 'Failed for … at …'],
])('%s', ([text, masked]) => {
  expect(mask(text)).toBe(masked);
});

test('no value gets through, wherever it stands', () => {
  const places = [
    (v) => `value ${v} failed`,
    (v) => `value '${v}'`,
    (v) => `error:${v}`,
    (v) => `(${v})`,
    (v) => `pwd=${v};`,
    (v) => `${v}.error`,
  ];
  fc.assert(
    fc.property(
      fc.stringMatching(/^zq[a-z0-9@._-]{3,12}$/),
      fc.constantFrom(...places),
      (value, place) => !mask(place(value)).includes('zq'),
    ),
    { seed: 1 },
  );
});
