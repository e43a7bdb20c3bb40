import type { PartName, Snapshot } from '../dms/snapshot.ts';
import { SECOND } from '../dms/units.ts';
import type { Write } from '../ports.ts';
import type { Action, Outcome, Question, Run, RunTask } from './run.ts';

/** Describe can lag behind the truth for this long. */
export const STALE_FOR = 120 * SECOND;

/** All that a step knows when it decides about one task. */
export interface Look<A extends Action = Action> {
  action: A;
  snapshot: Snapshot;
  outcome: Outcome;
  subject: RunTask;
  run: Run;
}

export type Move =
  | { do: 'finish' | 'skip'; note?: string; alarm?: string }
  | { do: 'fail'; note: string }
  /** Look again in seconds, holding the task's lock. */
  | { do: 'poll'; note: string }
  /** Look again at the next tick, with no lock. `afresh` forgets a write that has had its effect. */
  | { do: 'watch'; note: string; progress?: number; alarm?: string; afresh?: boolean }
  | { do: 'ask'; question: Question }
  | { do: 'send'; write: Write };

/** A step decides and the engine acts, so every step is a pure function. */
export interface StepKind<A extends Action> {
  label(action: A): string;
  /** What it needs to see besides the task, given how far it has got. */
  parts(outcome: Outcome | undefined): PartName[];
  decide(look: Look<A>): Move;
}

export type ActionOf<Kind> = Extract<Action, { kind: Kind }>;

/** Nothing once a person has answered this very question. */
export const ask = ({ outcome }: Look, question: Question): Move | undefined =>
  outcome.answered.includes(question.key) ? undefined : { do: 'ask', question };

/** Whether a Describe that does not show the step's write, or the step before it, may merely be late. */
export const mayBeStale = ({ snapshot, outcome }: Look): boolean =>
  snapshot.at - (outcome.sent?.at ?? outcome.since) < STALE_FOR;

/** True while a write is known to be on its way, or could be. After that, one with no outcome may be sent again. */
export const isAwaited = (look: Look): boolean =>
  Boolean(look.outcome.sent && (look.outcome.sent.accepted || mayBeStale(look)));
