// The ways of fooling G13 that would each take a whole cutover of their own to reach.
import { expect, test } from 'vitest';
import { defaultCutover } from '../../src/dms/cutover.ts';
import { handover } from '../../src/gates/handover.ts';
import { judge } from '../../src/gates/judge.ts';

const SEALED_AT = 1000;
const loader = (startedAt) => ({ task: { name: 'load', migrationType: 'full-load', status: 'stopped', startedAt } });
const back = (tables) => ({ task: { name: 'back', status: 'running', freshStartedAt: SEALED_AT + 1 }, tables });

test.each([
  ['nothing is wrong', loader(SEALED_AT - 1), back({ value: [] }), []],
  ['a load-only task ran again after the seal', loader(SEALED_AT + 1), back({ value: [] }), ['forward-restarted']],
  ["the reverse task's tables cannot be read", loader(SEALED_AT - 1), back({ missing: 'denied' }), ['tables-unseen']],
])('G13 when %s', (_what, forward, reverse, faults) => {
  const [{ blockers }] = judge([handover], {
    limits: defaultCutover,
    forward: [forward],
    reverse: [reverse],
    scope: {},
    freeze: { counters: {}, handover: { sealedAt: SEALED_AT, unattested: [], positioned: [], cleared: false } },
  });
  expect(blockers.map(({ id }) => id)).toEqual(faults);
});
