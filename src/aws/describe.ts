import type { Filter } from '@aws-sdk/client-database-migration-service';
import { call, isNotFound } from './errors.ts';

export type Page<T> = (request: {
  Marker?: string;
  Filters?: Filter[];
}) => Promise<[T[] | undefined, string | undefined]>;

export function allPages<T>(action: string, page: Page<T>, Filters?: Filter[]): Promise<T[]> {
  return call(action, async () => {
    const found: T[] = [];
    let Marker: string | undefined;
    do {
      const [items = [], next] = await page({ Marker, Filters });
      found.push(...items);
      Marker = next;
    } while (Marker);
    return found;
  });
}

/** DMS does not say how many values a filter takes. Past this many, it is as cheap to list everything. */
const MOST_FILTER_VALUES = 50;

/** Describes the resources with these ARNs, or all of them. It may give more than was asked for. */
export async function describe<T>(
  action: string,
  filter: string,
  arns: string[] | undefined,
  page: Page<T>,
): Promise<T[]> {
  const Values = arns && [...new Set(arns)];
  if (Values?.length === 0) return [];
  const Filters = Values && Values.length <= MOST_FILTER_VALUES ? [{ Name: filter, Values }] : undefined;
  try {
    return await allPages(action, page, Filters);
  } catch (error) {
    if (!isNotFound(error)) throw error;
    // A filter that matches nothing throws. Whether one that matches only in part does too is not documented.
    return Filters && Values?.length !== 1 ? describe(action, filter, undefined, page) : [];
  }
}
