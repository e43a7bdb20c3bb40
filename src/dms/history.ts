import type { LogFinding } from './log-signatures.ts';
import type { Task } from './task.ts';

/** What the Runs know about a task. */
export interface RunHistory {
  /** Approved Runs that have not ended. */
  runs: { id: string; title: string; conductsStops: boolean }[];
  /** The last stop that a Run sent, even if that Run has ended. `at` is from just before the call. */
  lastStop?: { run: string; by: string; at: number; resumesAt?: number };
  /** A cutover has stopped this task for good. */
  seal?: { run: string; at: number };
}

/** Every line from `since` up to `cursor` has been counted, once. */
export interface LogTally {
  since: number;
  cursor: number;
  findings: LogFinding[];
}

/** What the ticks have seen of a task. */
export interface Watched {
  /** When the first tick saw it. Nothing is known of the time before. */
  since: number;
  /** Starts after the first one seen, oldest first, for a day. DMS restarts a task by itself after some errors. */
  restarts: { at: number; byRun: boolean }[];
  /** Full names. `gone` holds those that were listed once and no longer are, until the task is loaded afresh. */
  tables?: { at: number; names: string[]; gone: string[] };
  log?: LogTally;
}

/** The bot's own record of a task. */
export interface History extends RunHistory {
  /** Absent until a tick has seen the task. */
  watched?: Watched;
  /** Tasks of the same account that were watched and no longer exist, until an operator dismisses the alert. */
  vanished?: { arn: string; name: string; at: number }[];
}

/** Whether the stop that the task is in, or came out of last, was sent by a Run. */
export const stoppedByRun = ({ startedAt = 0 }: Pick<Task, 'startedAt'>, { lastStop }: RunHistory): boolean =>
  lastStop !== undefined && lastStop.at >= startedAt;
