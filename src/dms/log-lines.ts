import { type LogFinding, type Loss, signatureOf } from './log-signatures.ts';
import { mask } from './mask.ts';

/** All that may leave the AWS edge of one line of a task's log. */
export interface LogLine {
  id: LogFinding['id'];
  loss?: Loss;
  level?: string;
  component?: string;
  /** As `schema.table`, where the line gives both. */
  table?: string;
  column?: string;
  lobBytes?: number;
  /** Masked. */
  text: string;
}

// The thread and the time may be missing, and pasted lines lose the component's padding.
const PREFIX = /^[^[]{0,60}\[([A-Z_]{2,20}) *\] ?([A-Z]): */;
const SOURCE_FILE = /\(\w+\.(?:c|cpp):\d+\)\s*$/;
const unknownByLevel: Record<string, LogLine['id']> = { E: 'error', W: 'warning' };

/** Undefined for a line that is neither known, an error nor a warning. */
export function readLine(line: string): LogLine | undefined {
  const [prefix = '', component, level] = PREFIX.exec(line) ?? [];
  const message = line.slice(prefix.length);
  // Debug lines quote whole rows and statements, which can hold any phrase.
  const signature = level === 'T' || level === 'V' ? undefined : signatureOf(message);
  const id = signature?.id ?? unknownByLevel[level ?? ''];
  if (!id) return undefined;
  // Names are taken from the masked text, so that a value which looks like one stays hidden.
  const text = mask(message.replace(SOURCE_FILE, ''));
  const lobBytes = /actual length: (\d+) bytes/.exec(text)?.[1];
  return {
    id,
    loss: signature?.loss,
    level,
    component,
    table: /[Tt]able(?: definition)? '(\S+)'/.exec(text)?.[1]?.replace("'.'", '.'),
    column: /[Cc]olumn '([^']+)'/.exec(text)?.[1],
    lobBytes: lobBytes ? Number(lobBytes) : undefined,
    text,
  };
}

const MOST_NAMES = 20;
const MOST_UNKNOWN_KINDS = 20;

const including = (names: string[] | undefined, name: string | undefined) =>
  name && !names?.includes(name) ? [...(names ?? []), name].slice(0, MOST_NAMES) : names;

/** Counts a line in with the findings so far. Lines must come oldest first. */
export function tally(findings: readonly LogFinding[], line: LogLine, at: number): LogFinding[] {
  const kinds = findings.filter(({ id }) => id === line.id);
  const isKnown = line.id !== 'error' && line.id !== 'warning';
  const same =
    kinds.find(({ sample }) => isKnown || sample === line.text) ??
    (kinds.length >= MOST_UNKNOWN_KINDS ? kinds.at(-1) : undefined);
  const old = same ?? { id: line.id, count: 0, firstAt: at, lastAt: at, sample: line.text, component: line.component };
  const counted: LogFinding = {
    ...old,
    count: old.count + 1,
    lastAt: at,
    tables: including(same?.tables, line.table),
    columns: including(same?.columns, line.column),
    lobBytes: Math.max(same?.lobBytes ?? 0, line.lobBytes ?? 0) || undefined,
  };
  return same ? findings.map((finding) => (finding === same ? counted : finding)) : [...findings, counted];
}
