import { createHash } from 'node:crypto';
import type { Json } from './settings.ts';

export const GB = 1024 ** 3;

export interface Place {
  region: string;
  account: string;
}

export const HOME: Place = { region: 'eu-west-1', account: '111122223333' };

/** As in DMS, the last part says nothing about the name. */
export function arnOf({ region, account }: Place, type: string, name: string): string {
  const id = createHash('sha256')
    .update(`${region} ${account} ${type} ${name}`)
    .digest('hex')
    .slice(0, 26)
    .toUpperCase();
  return `arn:aws:dms:${region}:${account}:${type}:${id}`;
}

export const idOf = (arn: string): string => arn.split(':').at(-1) ?? '';

export interface Instance {
  arn: string;
  name: string;
  class: string;
  cpus: number;
  memoryGb: number;
  storageGb: number;
  /** Used by things that the model does not follow, such as debug logs. */
  otherDiskGb: number;
  otherMemoryGb: number;
  otherCpus: number;
  /** Members of the Describe reply, in place of the model's own. */
  described?: Json;
}

export interface Endpoint {
  arn: string;
  name: string;
  type: 'SOURCE' | 'TARGET';
  engine: string;
  server: string;
  described?: Json;
}

export interface Table {
  schema: string;
  name: string;
  rows: number;
  state: string;
  loadedRows: number;
  changes: number;
  /** How often it has been prepared on the target. More than once means that rows were erased. */
  loads: number;
  /** Its load ends in "Table error". */
  fails?: boolean;
  startedAt?: number;
  endedAt?: number;
  described?: Json;
}

/** Where real DMS is late, or its behaviour is not confirmed, the sandbox can play it either way. */
export interface Quirks {
  describeLag: number;
  /** Every third Describe is this much older still, so that a state can seem to go backwards. */
  describeJitter: number;
  metricDelay: number;
  /** Which stops happen when both flags are set. */
  stops: 'both' | 'first' | 'second';
  wrapsStopReason: boolean;
}

export const usualQuirks: Quirks = {
  describeLag: 4000,
  describeJitter: 0,
  metricDelay: 60_000,
  stops: 'both',
  wrapsStopReason: true,
};
