import { GB, KB, MB } from '../../dms/units.ts';
import { atLine, heading, quoted, type Result, type Row } from './read.ts';

const UNITS: Record<string, number> = { k: KB, m: MB, g: GB, t: 1024 * GB };

/** Groups of three, or of two and then three, as in India. */
const GROUPED = /^-?[1-9]\d{0,2}([,.'’_\s])(?:\d{2,3}\1)*\d{3}$/;

export const isGrouped = (text: string): boolean => GROUPED.test(text);

/** A column is written one way, so any value that shows its decimal mark settles `1.234` for all the others. */
export function decimalMark(values: string[]): '.' | ',' | undefined {
  for (const value of values) {
    const mark = /([.,])\d*(?:e[+-]?\d+)?$/i.exec(value)?.[1];
    if (!mark) continue;
    if (!isGrouped(value)) return mark === '.' ? '.' : ',';
    if (value.indexOf(mark) !== value.lastIndexOf(mark)) return mark === '.' ? ',' : '.';
  }
  return undefined;
}

/** Digits with at most a point and an exponent, or undefined if this is no number. */
export function plainNumber(text: string, mark: string | undefined): string | undefined {
  const [whole = '', fraction, extra] = mark ? text.split(mark) : [text];
  const digits = isGrouped(whole) ? whole.replace(/[^\d-]/g, '') : whole;
  const plain = fraction === undefined ? digits : `${digits || 0}.${fraction}`;
  return extra === undefined && /^[+-]?\d+(?:\.\d+)?(?:e[+-]?\d+)?$/i.test(plain) ? plain : undefined;
}

/** `size_mb` says its unit, and so does a heading that is the query's own `max(length(body))/1024`. */
function unitOf(name: string): number {
  const letter = /(?:^|_|max|size|total)([kmgt])(?:i?b|bytes|egs|igs|(?:ilo|ega|iga)bytes)(?:_|$)/.exec(
    heading(name),
  )?.[1];
  return UNITS[letter ?? ''] ?? [...name.matchAll(/\/\s*(\d+)/g)].reduce((unit, [, by]) => unit * Number(by), 1);
}

/**
 * A column of counts or sizes, with undefined for an empty cell. A size's unit can stand in the heading, as in
 * `size_mb`, or in the cell, as in `120 GB`.
 */
export function amounts<Role extends string>({ headings, rows }: Result<Role>, role: Role): (number | undefined)[] {
  const name = headings[role];
  if (name === undefined) return [];
  const columnUnit = unitOf(name);
  const cells = rows.map((row: Row<Role>) => {
    const cell: string = row[role];
    const suffix = /(?:([kmgt])i?b|bytes?|b)$/i.exec(cell);
    const unit = suffix ? (UNITS[suffix[1]?.toLowerCase() ?? ''] ?? 1) : columnUnit;
    return { line: row.line, cell, digits: suffix ? cell.slice(0, suffix.index).trim() : cell, unit };
  });
  const mark = decimalMark(cells.map(({ digits }) => digits));
  return cells.map(({ line, cell, digits, unit }) => {
    // PostgreSQL gives -1 rows for a table that it has not analysed.
    if (cell === '' || cell === '-1') return undefined;
    if (!mark && unit > 1 && digits.includes('.'))
      throw atLine(line, `the point in ${quoted(cell)} could mark decimals or thousands. Give whole bytes.`);
    const value = Number(plainNumber(digits, mark)) * unit;
    if (!(value >= 0 && value < 2 ** 64)) throw atLine(line, `${quoted(cell)} under ${quoted(name)} is not an amount.`);
    return Math.ceil(value);
  });
}
