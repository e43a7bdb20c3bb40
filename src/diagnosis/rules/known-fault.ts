import { sides } from '../../dms/database.ts';
import { type Signature, type SignatureId, signatureById, signatureOf } from '../../dms/log-signatures.ts';
import { phase } from '../../dms/phase.ts';
import { MOST_LOB_KB } from '../../dms/sizing.ts';
import type { TopicName } from '../../dms/sql/topics.ts';
import { isRunning, neverRan } from '../../dms/task.ts';
import { count, KB, MINUTE, size, some } from '../../dms/units.ts';
import { present } from '../../view/view.ts';
import type { Case } from '../case.ts';
import type { Fix, Severity } from '../finding.ts';
import { ANY_SLOWNESS, type Rule, type Verdict } from '../rule.ts';
import { loggedInWords } from '../words.ts';

/** These have rules of their own, which weigh them against the metrics. */
const WEIGHED: SignatureId[] = [
  'swap-files-full',
  'disk-full',
  'stream-buffers-full',
  'batch-apply-fallback',
  'out-of-memory',
];
/** Once the task has failed, other rules say these better. */
const RESTATED: SignatureId[] = ['fatal-error', 'task-gave-up', 'task-crashed'];

const queries: Partial<Record<SignatureId, TopicName>> = {
  'source-binlog-purged': 'log',
  'source-replication-slot-lost': 'log',
  'source-replication-slot-busy': 'log',
  'source-archived-redo-log-missing': 'log',
  'source-transaction-log-truncated': 'log',
  'source-oplog-expired': 'log',
  'source-binlog-disabled': 'prerequisites',
  'source-logical-replication-disabled': 'prerequisites',
  'source-supplemental-logging-missing': 'prerequisites',
  'source-archivelog-disabled': 'prerequisites',
  'source-ms-cdc-disabled': 'prerequisites',
  'source-prerequisite-failed': 'prerequisites',
  'source-snapshot-too-old': 'undo',
  'target-foreign-key-blocks-truncate': 'constraints',
  'target-foreign-key-violation': 'constraints',
  'target-direct-path-blocked': 'indexes',
  'target-lock-conflict': 'locks',
  'lob-truncated': 'lobs',
  'lob-truncation-breaks-json': 'lobs',
  'lob-column-dropped-no-key': 'keys',
  'apply-error': 'exceptions',
  'changes-had-no-effect': 'exceptions',
  'validation-mismatch': 'validation',
};

function fixFor(id: SignatureId, { setting }: Case, { lobBytes = 0, component }: Partial<Sighting>): Fix | undefined {
  // The largest value that was cut is only the largest so far.
  const lobKb = Math.min(MOST_LOB_KB, 2 ** Math.ceil(Math.log2((lobBytes * 1.25) / KB)));
  const fixes: Partial<Record<SignatureId, Fix | false>> = {
    'lob-truncated': lobKb * KB >= lobBytes &&
      lobKb > Number(setting('LobMaxSize')) && {
        label: `Raise LobMaxSize to ${count(lobKb)} KB`,
        settings: { 'TargetMetadata.LobMaxSize': lobKb },
      },
    'lob-column-dropped': { label: 'Copy LOB columns', settings: { 'TargetMetadata.SupportLobs': true } },
    'source-snapshot-too-old': { label: 'Plan a split', verb: 'plan' },
    'query-timeout': {
      label: 'Allow queries an hour',
      side: component?.startsWith('TARGET') ? 'target' : 'source',
      settings: { executeTimeout: 3600 },
    },
    'target-direct-path-blocked': {
      label: 'Load by parallel direct path',
      side: 'target',
      settings: { directPathParallelLoad: true },
    },
  };
  return fixes[id] || undefined;
}

interface Sighting {
  signature: Signature;
  evidence: string[];
  at: number;
  /** It belongs to this run of the task, or what it lost is still lost. */
  stands: boolean;
  lobBytes?: number;
  component?: string;
}

function sightings({ snapshot: { logs, history, connections, at }, task }: Case): Sighting[] {
  const remembered = history.value?.watched?.log?.findings.filter(({ id }) => signatureById(id)?.loss) ?? [];
  const inLog = [...(logs.value?.findings ?? []), ...remembered].flatMap((finding): Sighting[] => {
    const signature = signatureById(finding.id);
    if (!signature) return [];
    const since = signature.loss || task.load?.errored ? task.freshStartedAt : task.startedAt;
    const evidence = present([
      `The log says: ${finding.sample}`,
      finding.tables && `Tables: ${some(finding.tables)}.`,
      finding.lobBytes && `The largest value was ${size(finding.lobBytes)}.`,
      loggedInWords(finding, at),
    ]);
    return [
      {
        signature,
        evidence,
        at: finding.firstAt,
        stands: finding.lastAt >= (since ?? 0),
        lobBytes: finding.lobBytes,
        component: finding.component,
      },
    ];
  });
  const said: [string, string | undefined, boolean][] = [
    ['DMS says', task.failure, phase(task) === 'failed'],
    ...sides.map((side): [string, string | undefined, boolean] => {
      const { status, failure } = connections.value?.[side] ?? {};
      return [`The ${side}'s connection test says`, failure, status === 'failed' && !isRunning(task)];
    }),
  ];
  const inMessages = said.flatMap(([who, text, stands]): Sighting[] => {
    const signature = stands ? signatureOf(text ?? '') : undefined;
    return signature ? [{ signature, evidence: [`${who}: ${text}`], at, stands }] : [];
  });
  const all = [...inLog, ...inMessages].filter(({ stands }) => stands).sort((a, b) => a.at - b.at);
  return all.filter(({ signature }, index) => all.findIndex((other) => other.signature === signature) === index);
}

/** A cause is as grave as the worst thing that it may have led to. */
function severityOf({ id }: Signature, { task, lag, target }: Case, hasLostData: boolean): Severity {
  if (id === 'changes-had-no-effect') return target.engine === 'mysql' ? 'info' : 'warning';
  return hasLostData || phase(task) === 'failed' || task.load?.errored || neverRan(task)
    ? 'critical'
    : (lag?.severity ?? 'warning');
}

function verdicts(facts: Case, role: Signature['role']): Verdict[] {
  const all = sightings(facts);
  const lostAt = all
    .filter(({ signature }) => signature.loss && signature.id !== 'changes-had-no-effect')
    .map(({ at }) => at);
  return all
    .filter(({ signature }) => signature.role === role && !WEIGHED.includes(signature.id))
    .filter(({ signature }) => !RESTATED.includes(signature.id) || phase(facts.task) !== 'failed')
    .filter(({ signature }) => signature.id !== 'table-suspended' || !facts.task.load?.errored)
    .map(({ signature, evidence, at, ...details }) => ({
      id: signature.id,
      severity: severityOf(
        signature,
        facts,
        lostAt.some((time) => Math.abs(time - at) <= MINUTE),
      ),
      confidence: 'certain',
      title: signature.meaning,
      evidence,
      advice: signature.advice,
      query: queries[signature.id],
      fix: fixFor(signature.id, facts, details),
    }));
}

const AFTERMATH = ['task-failed', 'tables-errored', 'out-of-memory', 'task-restarting', ...ANY_SLOWNESS];

export const knownFault: Rule = {
  id: 'known-fault',
  about:
    "The log, the failure message or a connection test matches a signature that names a cause. The finding takes the signature's id.",
  explains: [...AFTERMATH, 'known-consequence', 'target-blocked'],
  check: (facts) => verdicts(facts, undefined),
};

export const knownConsequence: Rule = {
  id: 'known-consequence',
  about: 'The same, for a signature that follows from an earlier error.',
  explains: AFTERMATH,
  check: (facts) => verdicts(facts, 'consequence'),
};
