import { expect, test } from 'vitest';
import { readLine } from '../../src/dms/log-lines.ts';
import { filterPattern, signatureOf, signatures } from '../../src/dms/log-signatures.ts';
import { mask } from '../../src/dms/mask.ts';

test('the filter fits CloudWatch Logs', () => {
  expect(filterPattern.length).toBeLessThanOrEqual(1024);
});

test('each fragment leads to its own signature, before masking and after', () => {
  for (const { id, fragments } of signatures)
    for (const fragment of fragments)
      for (const text of [fragment, mask(`zq ${fragment} zq`), mask(`${'error '.repeat(99)}("${fragment}")`)])
        expect(signatureOf(text)?.id, text).toBe(id);
});

test.for([
  [
    "00012: 2027-01-04T03:00:00 [SOURCE_CAPTURE  ]W:  Value of column 'body' in table 'app.notes' was truncated to 32768 bytes, actual length: 90000 bytes  (x.c:25)",
    {
      id: 'lob-truncated',
      loss: 'truncated LOB',
      level: 'W',
      component: 'SOURCE_CAPTURE',
      table: 'app.notes',
      column: 'body',
      lobBytes: 90_000,
    },
  ],
  ["[TASK_MANAGER ]W: Table 'app'.'t' was errored/suspended (subtask 0)", { loss: 'suspended table', table: 'app.t' }],
  [
    "[METADATA_MANAGE ]I: Column 'doc' is skipped since the LOB support is disabled",
    { loss: 'dropped LOB column', column: 'doc' },
  ],
  ["[TARGET_APPLY]E: Odd value 'zq' [1022502] (a.c:1)", { id: 'error', text: '… value … [1022502]' }],
])('%s', ([line, read]) => {
  expect(readLine(line)).toMatchObject(read);
});

test.for(['[SORTER ]I: Task is running', "[TARGET_APPLY ]T: INSERT INTO notes VALUES ('was errored/suspended')"])(
  '%s is not news',
  (line) => {
    expect(readLine(line)).toBeUndefined();
  },
);
