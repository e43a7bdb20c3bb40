import parseDuration from 'parse-duration';
import { clockTime } from './units.ts';

/** "Mon 4 Jan 05:00 UTC", for text that cannot be shown in each reader's own zone. */
export function timeAndDay(at: number): string {
  const [weekday, day, month] = new Date(at).toUTCString().replace(',', '').split(' ');
  return `${weekday} ${Number(day)} ${month} ${clockTime(at)} UTC`;
}

/** parse-duration reads a bare number as milliseconds and skips what it does not know; neither may pass here. */
export const DURATION = /^(\d+(\.\d+)? ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?) ?)+$/i;

export const readDuration = (text: string): number | undefined =>
  DURATION.test(text) ? Number(parseDuration(text)) : undefined;
