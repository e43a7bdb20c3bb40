import type { LogFinding } from '../dms/log-signatures.ts';
import type { ChangeRecord, Gap } from './change-record.ts';
import type { Drift } from './drift.ts';
import type { LapseTimes } from './lapses.ts';

/** Every line from `since` up to `cursor` has been counted, once. */
export interface LogTally {
  since: number;
  cursor: number;
  findings: LogFinding[];
}

/** A task's log, as far as it was scanned. */
export interface LogScan {
  findings: LogFinding[];
  since: number;
  /** False when the scan ended before the present. */
  complete: boolean;
  /** The part that no late line can change, for the next scan to go on from. */
  settled?: LogTally;
  /** The end of a run of the task that left no line in the log. */
  unloggedAt?: number;
}

/** A task's part in its migration, which can be told only beside the other tasks. */
export interface Role {
  direction: 'forward' | 'reverse' | 'validation-only';
  /** The direction is the likeliest one, and the config has not settled it. */
  isGuess: boolean;
  /** A reverse task that is not running, and that no cutover has started. */
  isOffDuty: boolean;
  /** A reverse task before any cutover, which carries nothing that anyone needs yet. */
  isOnTrial?: boolean;
}

/** A table whose changes stopped at a DDL, while other tables' went on. */
export interface QuietTable {
  name: string;
  /** Its inserts, updates and deletes up to then. */
  changes: number;
  /** When a tick first saw the DDL. */
  ddlAt: number;
}

/** What the ticks have seen of a task. */
export interface Watched {
  /** When the first tick saw it. Nothing is known of the time before. */
  since: number;
  /** When a tick first saw it in its present phase. */
  phaseSince?: number;
  /** Starts after the first one seen, oldest first, for a day. DMS restarts a task by itself after some errors. */
  restarts: { at: number; byRun: boolean }[];
  /** `gone` names tables that were listed once and no longer are, until the task is loaded afresh. */
  tables?: {
    at: number;
    count: number;
    gone: string[];
    /** Every reading since then has shown the same rows loaded. */
    stillSince?: number;
    /** The rows that failed validation, and the first few of their tables. */
    mismatched?: { rows: number; names: string[] };
    quiet?: QuietTable[];
    /** When the earliest of their last loads began. */
    oldestLoad?: number;
  };
  log?: LogTally;
  /** The loss in the whole log that no reload has repaired. */
  loss?: LogFinding[];
  lapses?: LapseTimes;
  role?: Role;
  drift?: Drift;
  restartedOutside?: Gap;
  reloadedOutsideAt?: number;
  movedOutside?: Gap;
  /** The first few tables that have run under other mappings or endpoints since their load, and the start that added the last. */
  outdated?: { tables: string[]; at: number };
  /** How long its source keeps its change log, as the database itself last said. */
  logRetention?: number;
  ranWith?: ChangeRecord['ranWith'];
}

/** The bot's own record of a task. */
export interface History extends ChangeRecord {
  /** Approved Runs that have not ended. One that `onlyLocks` the task has no step that stops it. */
  runs: { id: string; title: string; conductsStops: boolean; exclusive?: boolean; onlyLocks?: boolean }[];
  /** A cutover took it as a reverse task, which it stays when the forward tasks are reloaded or deleted. */
  isWayBack?: boolean;
  seal?: Seal;
  /** When a rollback last lifted its seal. */
  unsealedAt?: number;
  /** Absent until a tick has seen the task. */
  watched?: Watched;
}

/** A forward task that a cutover has stopped. If it ran again, it would write old data over the live database. */
export interface Seal {
  at: number;
  run: string;
  migration: string;
  /** No cutover set this seal: the task was retired, and these tasks took over its tables. */
  replacedBy?: string[];
}

/** An alert of an open incident that bears on the task. */
export interface OpenAlert {
  level: 'warning' | 'critical';
  /** "orders-1 is 7m behind" */
  headline: string;
  /** That of the trouble which says the same, if there is one. */
  code?: string;
}
