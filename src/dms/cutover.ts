import { DAY, HOUR, MINUTE, SECOND } from './units.ts';

export const gateIds = ['G1', 'G2', 'G3', 'G4', 'G5', 'G6', 'G7', 'G8', 'G9', 'G10', 'G11', 'G12', 'G13'] as const;
export type GateId = (typeof gateIds)[number];

/** A migration's `cutover` section. Times are in milliseconds, and shares run from 0 to 1. */
export interface CutoverConfig {
  lag: number;
  lagFor: number;
  /** The lag that a drained task may still show. */
  idleLag: number;
  stableFor: number;
  quietFor: number;
  freeDisk: number;
  cpu: number;
  abortAfter: number;
  waiverLasts: number;
  /** A glob for the name of each task's marker table. */
  markerTable: string;
  /** By default, the one that fits the endpoints. */
  runbook?: string;
}

export const defaultCutover: CutoverConfig = {
  lag: 30 * SECOND,
  lagFor: 15 * MINUTE,
  idleLag: 5 * SECOND,
  stableFor: 30 * MINUTE,
  quietFor: MINUTE,
  freeDisk: 0.2,
  cpu: 0.8,
  abortAfter: HOUR,
  waiverLasts: DAY,
  markerTable: 'dmsbot_marker*',
};

/** A forward task that a cutover has stopped. If it ran again, it would write old data over the live database. */
export interface Seal {
  at: number;
  run: string;
  migration: string;
}

/** Each thing that is wrong, by a lasting name, with how bad it is. */
export type Marks = Record<string, number>;

export interface Waiver {
  id: string;
  gate: GateId;
  reason: string;
  askedBy: string;
  approvedBy: string;
  until: number;
  /** What its preview showed, by task and fault. Anything else, or anything worse, is not waived. */
  covers: Record<string, Marks>;
}

/** A task as it was when a cutover began. */
export interface KnownTask {
  arn: string;
  name: string;
  /** Absent where its table statistics could not be read. */
  tables?: string[];
  /** The rows that it had carried by then: for a reverse task, those of its trial run. */
  carried?: number;
}
