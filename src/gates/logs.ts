import { signatures } from '../dms/log-signatures.ts';
import { unrepaired } from '../dms/loss.ts';
import { inForce, LOG_COMPONENTS } from '../dms/settings/values.ts';
import type { PartValues, Snapshot } from '../dms/snapshot.ts';
import { duration, plural, some } from '../dms/units.ts';
import { fail, type Gate, marking, unknown, withPart } from './gate.ts';

/** Under IGNORE_RECORD a row is dropped with no log line. That is DMS's default for deletes, which lose nothing new. */
const POLICIES = ['DataErrorPolicy', 'DataTruncationErrorPolicy', 'ApplyErrorInsertPolicy', 'ApplyErrorUpdatePolicy'];

/** These report a cut value or a skipped row as a warning. */
const COMPONENTS = ['SOURCE_UNLOAD', 'SOURCE_CAPTURE', 'TARGET_LOAD', 'TARGET_APPLY'];

function isClean(snapshot: Snapshot, { findings, since, complete }: PartValues['logs']) {
  const { task, tables } = snapshot;
  const unread = since - (task.loadStartedAt ?? task.freshStartedAt ?? task.startedAt ?? 0);
  return [
    ...unrepaired(findings, task, tables.value).map(({ id, count, lastAt, tables: named = [] }) => {
      const loss = signatures.find((signature) => signature.id === id)?.loss ?? 'loss of data';
      return fail(
        snapshot,
        `logged-${id}`,
        `logged ${plural(count, loss)}${named.length > 0 ? ` in ${some(named)}` : ''}`,
        `See \`logs ${task.name}\`; mend the cause and reload.`,
        { marks: { count, lastAt, ...marking(named).marks } },
      );
    }),
    !complete &&
      unknown(snapshot, 'log-partial', 'has more log than one scan could read', 'Ask again in a few minutes.'),
    complete &&
      unread > 0 &&
      unknown(
        snapshot,
        'log-expired',
        `has no log for the first ${duration(unread)} since its load began`,
        'Check awsdms_apply_exceptions and LOB lengths on the target, then waive G7.',
      ),
  ];
}

export const logs: Gate = {
  id: 'G7',
  name: 'Logs',
  parts: ['logs', 'settings', 'tables'],
  check: ({ forward }) =>
    forward.flatMap((snapshot) => [
      ...withPart(snapshot, 'logs', (logs) => isClean(snapshot, logs)),
      ...withPart(snapshot, 'settings', (settings) => {
        const silent = POLICIES.filter((name) => inForce(settings, name) === 'IGNORE_RECORD');
        const muted = COMPONENTS.filter((name) => settings[`${LOG_COMPONENTS}.${name}`] === 'LOGGER_SEVERITY_ERROR');
        const yourself = 'Compare the tables yourself, then waive G7.';
        return [
          muted.length > 0 &&
            unknown(
              snapshot,
              'warnings-unlogged',
              `logs no warnings from ${some(muted)}, so a cut value would not show`,
              yourself,
              marking(muted),
            ),
          silent.length > 0 &&
            unknown(
              snapshot,
              'errors-unlogged',
              `drops failed rows without logging them, because of ${some(silent)}`,
              yourself,
              marking(silent),
            ),
        ];
      }),
    ]),
};
