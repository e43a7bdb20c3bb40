import * as z from 'zod';
import type { Snapshot } from '../dms/snapshot.ts';

const bound = z.union([z.string(), z.number()]).transform(String).optional();
const filtersSchema = z.array(
  z.object({
    'column-name': z.string(),
    'filter-conditions': z.array(
      z.object({ 'filter-operator': z.string(), value: bound, 'start-value': bound, 'end-value': bound }),
    ),
  }),
);
type Condition = z.infer<typeof filtersSchema>[number]['filter-conditions'][number];

/** Both ends are included, and an absent one is open. */
interface Range {
  from?: string;
  to?: string;
}

function rangeOf({ 'filter-operator': operator, value, ...ends }: Condition): Range[] {
  if (operator === 'between') return [{ from: ends['start-value'], to: ends['end-value'] }];
  if (operator === 'gte') return [{ from: value }];
  return operator === 'lte' || operator === 'ste' ? [{ to: value }] : [];
}

const isWhole = (text: string) => /^-?\d+$/.test(text);

function compare(a: string, b: string): number {
  if (isWhole(a) && isWhole(b)) return Number(BigInt(a) - BigInt(b));
  return Number.isNaN(Number(a) - Number(b)) ? Number(a > b) - Number(a < b) : Number(a) - Number(b);
}

/** Only whole numbers have a next value. Two dates a day apart leave out that day's timestamps. */
const follows = (to: string, from: string) => compare(from, to) <= (isWhole(to) && isWhole(from) ? 1 : 0);

function gapsIn(ranges: Range[]): string[] {
  const [first, ...rest] = ranges.toSorted(({ from: a }, { from: b }) =>
    a === undefined || b === undefined ? Number(b === undefined) - Number(a === undefined) : compare(a, b),
  );
  const gaps: string[] = [];
  let reached = first?.to;
  for (const { from, to } of rest) {
    if (reached === undefined) break;
    if (from !== undefined && !follows(reached, from)) gaps.push(`between ${reached} and ${from}`);
    if (to === undefined || compare(to, reached) > 0) reached = to;
  }
  return reached === undefined ? gaps : [...gaps, `above ${reached}`];
}

/** Where a table is split by ranges of a column, the values that no range takes. One range alone is a choice. */
export function rangeGaps(snapshots: Snapshot[]): string[] {
  const splits = new Map<string, { column: string; ranges: Range[] }>();
  for (const { mappings, endpoints } of snapshots) {
    const { server, database } = endpoints.value?.source ?? {};
    for (const { 'object-locator': table, filters } of mappings.value?.rules ?? []) {
      for (const filter of filtersSchema.safeParse(filters).data ?? []) {
        const column = `${table?.['schema-name']}.${table?.['table-name']}.${filter['column-name']}`;
        const key = `${server} ${database} ${column}`;
        const ranges = [...(splits.get(key)?.ranges ?? []), ...filter['filter-conditions'].flatMap(rangeOf)];
        splits.set(key, { column, ranges });
      }
    }
  }
  return [...splits.values()]
    .filter(({ ranges }) => new Set(ranges.map((range) => JSON.stringify(range))).size > 1)
    .flatMap(({ column, ranges }) => gapsIn(ranges).map((gap) => `${column} ${gap}`));
}
