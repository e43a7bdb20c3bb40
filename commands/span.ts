import { Refusal } from '../src/dms/refusal.ts';
import { readDuration } from '../src/dms/times.ts';
import { duration, MINUTE } from '../src/dms/units.ts';

/** A length of time as typed, in milliseconds. */
export function spanOf(word: string, longest: number): number {
  const span = readDuration(word);
  if (span === undefined) throw new Refusal(`\`${word}\` is not a length of time. Give a unit, as in 30m, 2h or 1d.`);
  if (span < MINUTE || span > longest) throw new Refusal(`The time must be between 1m and ${duration(longest)}.`);
  return span;
}
