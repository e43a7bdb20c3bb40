// Key values stay text from the result to the mapping: a double would round any integer past 2^53.
import { decimalMark, isGrouped, plainNumber } from './numbers.ts';
import { atLine, quoted } from './read.ts';

export interface Key {
  line: number;
  value: string;
}

/** Only the database knows how text and UUIDs sort, so their order is taken on trust. */
export type KeyKind = 'integer' | 'decimal' | 'date' | 'text';

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const ISO_DATE = /^\d{4}-\d\d-\d\d(?:$|[ T]\d)/;
const LOCAL_DATE =
  /^(?:\d\d?([./-])\d\d?\1(?:\d\d|\d{4})|\d{4}([./])\d\d?\2\d\d?|\d\d?[- ][a-z]{3}[- ]\d{2,4})(?:$|\s)/i;

/** The forms of a date that can be read only one way. `31-JAN-26` is Oracle's, and takes its rule for the century. */
const PLAIN_DATES = [
  /^(?<day>\d\d?)[- ](?<month>[a-z]{3})[- ](?<year>\d\d|\d{4})(?<time> \d\d:\d\d(?::[\d.]+)?)?$/i,
  /^(?<day>\d\d)\.(?<month>\d\d)\.(?<year>\d{4})(?<time> \d\d:\d\d(?::[\d.]+)?)?$/,
  /^(?<year>\d{4})\/(?<month>\d\d?)\/(?<day>\d\d?)(?<time> \d\d:\d\d(?::[\d.]+)?)?$/,
];

function asIsoDate(value: string): string {
  const {
    day = '',
    month = '',
    year = '',
    time = '',
  } = PLAIN_DATES.map((form) => form.exec(value)).find(Boolean)?.groups ?? {};
  const number = Number(month) || MONTHS.indexOf(month.toLowerCase()) + 1;
  const century = year.length === 4 ? '' : Number(year) < 50 ? '20' : '19';
  return number >= 1 && number <= 12
    ? `${century}${year}-${String(number).padStart(2, '0')}-${day.padStart(2, '0')}${time}`
    : value;
}

function asNumbers(keys: Key[], pointsGroup: boolean): Key[] | undefined {
  const values = keys.map(({ value }) => value);
  const hasPoints = values.some((value) => value.includes('.'));
  const mark = decimalMark(values) ?? (hasPoints && !pointsGroup ? '.' : undefined);
  const numbers = keys.map(({ line, value }) => ({ line, value: plainNumber(value, mark) ?? '' }));
  if (numbers.some(({ value }) => value === '' || /^0\d/.test(value))) return undefined;
  const rounded = numbers.find(({ value }) => /e[+-]/i.test(value));
  if (rounded) {
    const fix = 'In SQL*Plus, `SET NUMWIDTH 40`; in a spreadsheet, keep the column as text.';
    throw atLine(rounded.line, `the key ${quoted(rounded.value)} has been rounded. ${fix}`);
  }
  return numbers.some(({ value }) => /e/i.test(value)) ? undefined : numbers;
}

const firstFall = <T>(keys: Key[], rank: (value: string) => T) =>
  keys.find(({ value }, index) => index > 0 && rank(value) < rank(keys[index - 1]?.value ?? value));

function inOrder(kind: KeyKind, keys: Key[], fall: Key | undefined) {
  if (!fall) return { kind, values: keys.map(({ value }) => value) };
  throw atLine(fall.line, `the key ${quoted(fall.value)} is below the one before it, so the ranges would overlap.`);
}

/**
 * Keys in ascending order, as DMS should be given them. `type` is the column's, where the result names it, and
 * `aCount` shows how the result writes thousands.
 */
export function readKeys(keys: Key[], type: string, aCount: string): { kind: KeyKind; values: string[] } {
  const asText = inOrder('text', keys, undefined);
  if (/char|text|uuid|uniqueidentifier|enum/i.test(type)) return asText;

  const dates = keys.map(({ line, value }) => ({ line, value: asIsoDate(value) }));
  if (dates.every(({ value }) => ISO_DATE.test(value)))
    return inOrder(
      'date',
      dates,
      firstFall(dates, (value) => value.slice(0, 10)),
    );
  const isDate = /date|timestamp/i.test(type);
  const first = dates.find(({ value }) => !ISO_DATE.test(value));
  if (first && (isDate || keys.every(({ value }) => LOCAL_DATE.test(value))))
    throw atLine(
      first.line,
      `the database may read the date ${quoted(first.value)} another way. Give it as YYYY-MM-DD.`,
    );

  const wholeType = /^(?:tiny|small|medium|big)?int(?:eger|\d)?\b/i.test(type);
  const numbers = asNumbers(keys, wholeType || (isGrouped(aCount) && aCount.includes('.')));
  if (!numbers) {
    const odd = keys.find(({ value }) => !/^-?\d+$/.test(value) && !isGrouped(value));
    if (wholeType && odd) throw atLine(odd.line, `the key ${quoted(odd.value)} is not a whole number.`);
    return asText;
  }
  // A spreadsheet or a data frame writes whole numbers as `5.0`.
  const tidy = numbers.map(({ line, value }) => ({ line, value: value.replace(/\.0+$/, '') }));
  const isWhole = (each: Key[]) => each.every(({ value }) => !value.includes('.'));
  const fall = isWhole(tidy) ? firstFall(tidy, BigInt) : firstFall(tidy, Number);
  // Digits in a text column sort as text: 10 comes before 9.
  if (fall && !type && !firstFall(keys, String)) return asText;
  const whole = wholeType ? isWhole(tidy) : !type && isWhole(numbers);
  return inOrder(whole ? 'integer' : 'decimal', tidy, fall);
}
