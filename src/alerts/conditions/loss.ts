// Data that fails to arrive while the task looks well.

import { sum, uniq } from 'es-toolkit';
import { isByWording } from '../../dms/log-lines.ts';
import { OTHER_TABLES, signatureById } from '../../dms/log-signatures.ts';
import type { Task } from '../../dms/task.ts';
import { loadedAfreshAt, lossTrouble } from '../../signals/loss.ts';
import { stillLost } from '../../tracking/task-record.ts';
import { count, plural, some } from '../../util/units.ts';
import { present } from '../../view/view.ts';
import { type Alert, isActive } from '../alert.ts';
import type { Condition, ConditionResult } from './condition.ts';

const lossOf = (id: string) => signatureById(id)?.loss;

function listed({ count: total, names }: { count: number; names: string[] }): string {
  const shown = names.slice(0, 5);
  return total > shown.length ? `${shown.join(', ')} and ${count(total - shown.length)} more` : shown.join(', ');
}

export const suspendedTables: Condition = {
  kind: 'suspended-tables',
  check({ snapshot: { task }, record, isQuick }) {
    const { tables } = record;
    const errored = task.load?.errored ?? 0;
    const isRead = tables?.erroredThen === errored;
    // The statistics are read later in the same tick, and a message with the names is worth that wait.
    if (isQuick && !isRead) return 'unknown';
    const inLog = stillLost(record).flatMap(({ id, tables = [] }) => (lossOf(id) === 'suspended table' ? tables : []));
    const names = [...new Set([...(tables?.errored.names ?? []), ...inLog])].filter((name) => name !== OTHER_TABLES);
    const extent = Math.max(names.length, tables?.errored.count ?? 0, isRead ? 0 : errored);
    if (extent === 0) return 'clear';
    return {
      level: 'critical',
      says: `has ${plural(extent, 'suspended table')}`,
      extent,
      evidence: extent,
      lines: present([
        names.length > 0 && listed({ count: extent, names }),
        'Their changes do not reach the target. Fix the cause, then reload: a resume does not retry them.',
      ]),
      fix: { label: 'Reload', command: `reload ${task.name} errored` },
    };
  },
};

/** A restart puts the old log behind it, but repairs a loss only once it has loaded every table. */
function untilLoaded(task: Task, { level, lines = [], from }: Alert): ConditionResult {
  const { errored = 0, percent } = task.load ?? {};
  const isLoading = loadedAfreshAt(task) > (task.loadFinishedAt ?? 0) && percent !== 100;
  const isIncomplete = isLoading || errored > 0;
  if (loadedAfreshAt(task) < from || !isIncomplete) return 'clear';
  const note = 'It has been restarted, and has not yet loaded every table again.';
  return { level, says: 'may still lack what was lost', lines: uniq([note, ...lines]), easing: true, extent: 0 };
}

export const lossInLog: Condition = {
  kind: 'logged-loss',
  check({ snapshot: { task }, record }, last) {
    // Table statistics speak for the other two kinds, and know when they have ended.
    const lost = stillLost(record).filter(
      ({ id }) => lossOf(id) !== 'suspended table' && lossOf(id) !== 'validation failure',
    );
    const [first] = lost;
    const trouble = lossTrouble(lost);
    if (!first || !trouble) return last && isActive(last) ? untilLoaded(task, last) : 'clear';
    const described = lost.map(({ id, count: lines, sample, tables = [] }) => {
      const where = tables.length > 0 ? ` in ${some(tables, 3)}` : '';
      return `${signatureById(id)?.meaning}: ${plural(lines, 'log line')}${where}.${isByWording(id) ? ` It says: ${sample}` : ''}`;
    });
    return {
      level: trouble.level,
      says: trouble.says,
      extent: sum(lost.map(({ tables = [] }) => 1 + tables.length)),
      evidence: sum(lost.map((finding) => finding.count)),
      lines: present([...described.slice(0, 3), signatureById(first.id)?.advice]),
    };
  },
};

export const validation: Condition = {
  kind: 'validation',
  check({ record: { tables, name } }) {
    if (!tables) return 'unknown';
    const { mismatched } = tables;
    if (mismatched.count === 0) return 'clear';
    return {
      level: 'critical',
      says: `fails validation in ${plural(mismatched.count, 'table')}`,
      extent: mismatched.count,
      evidence: mismatched.rows,
      lines: [
        `Rows that differ: ${count(mismatched.rows)}, in ${listed(mismatched)}.`,
        `\`/dms sql ${name} validation\` gives the query that lists them.`,
      ],
    };
  },
};
