import { z } from 'zod';

const time = z.number();
const plannedStop = z.literal([1, 2]);
const settings = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]));

const action = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('stop') }),
  z.object({ kind: z.literal('modify'), settings }),
  z.object({ kind: z.literal('first-start') }),
  z.object({ kind: z.literal('resume') }),
  z.object({ kind: z.literal('bring-back') }),
  z.object({ kind: z.literal('reach-stop'), stop: plannedStop }),
  z.object({ kind: z.literal('pass-stop'), stop: plannedStop }),
]);

const question = z.object({
  /** Names the situation, so that a Done given for one stop cannot pass another. */
  key: z.string(),
  title: z.string(),
  lines: z.array(z.string()),
  /** Follows "Done: " on the button. */
  button: z.string(),
  risky: z.boolean(),
});

/** One step's record for one task. */
const outcome = z.object({
  since: time,
  result: z.enum(['done', 'skipped', 'failed']).optional(),
  note: z.string().optional(),
  progress: z.number().optional(),
  /** The intent to write, stored before the call. Until `accepted`, nobody knows whether DMS got it. */
  sent: z.object({ at: time, accepted: z.boolean(), startedAt: time.optional() }).optional(),
  refused: z.object({ since: time, last: time }).optional(),
  question: question.optional(),
  answered: z.array(z.string()),
  alarm: z.string().optional(),
});

const step = z.object({ action, tasks: z.array(z.string()), outcomes: z.record(z.string(), outcome) });

const runTask = z.object({
  arn: z.string(),
  name: z.string(),
  account: z.object({ region: z.string().optional(), role: z.string().optional() }),
  /** A digest of each thing that the preview was based on. */
  fingerprint: z.record(z.string(), z.string()),
  /** The tables that the preview said would be loaded. */
  mayLoad: z.union([z.literal('any'), z.array(z.string())]),
  /** The planned stop that the preview said would be passed. */
  mayPass: z.string().optional(),
  wasRunning: z.boolean(),
  /** The newest state seen. `changedAt` is DMS's time of the last start or stop; `at` is ours. */
  seen: z.object({ status: z.string(), words: z.string(), changedAt: time, at: time }),
});

const event = z.object({
  at: time,
  what: z.enum(['asked', 'approved', 'sent', 'step', 'question', 'answered', 'paused', 'cancelled', 'alarm', 'ended']),
  by: z.string().optional(),
  text: z.string(),
  /** Still to be posted in the thread. An edit notifies nobody, so what needs a person is said there too. */
  announce: z.boolean().optional(),
});

export const runSchema = z.object({
  id: z.string(),
  /** "Stop orders-1" */
  title: z.string(),
  /** As typed, so that it can be previewed again. */
  command: z.string(),
  migration: z.string(),
  channel: z.string(),
  logRetention: z.number().optional(),
  askedBy: z.string(),
  expiresAt: time,
  preview: z.object({
    risks: z.array(z.string()),
    changes: z.array(z.object({ name: z.string(), from: z.string(), to: z.string(), note: z.string().optional() })),
    facts: z.array(z.tuple([z.string(), z.string()])),
    /** What the approver must type. */
    confirmWith: z.string().optional(),
  }),
  twoPerson: z.boolean(),
  /** A stop needs one operator only, and pauses the other Runs of its tasks. */
  isStop: z.boolean(),

  tasks: z.array(runTask),
  steps: z.array(step),
  /** These follow `steps`, for the tasks that failed or were cancelled. */
  onAbort: z.array(step),
  cursor: z.number(),

  state: z.enum(['proposed', 'approved', 'acting', 'waiting', 'done', 'failed', 'cancelled', 'expired', 'outdated']),
  /** What holds the whole Run up, or why it ended as it did. */
  note: z.string().optional(),
  blindSince: time.optional(),
  pausedBy: z.string().optional(),
  cancelledAtStep: z.number().optional(),
  events: z.array(event),

  lease: z.object({ owner: z.string(), until: time, relieveAt: time }).optional(),
  message: z.object({ id: z.string(), digest: z.string() }).optional(),
});

export type Run = z.infer<typeof runSchema>;
export type RunTask = z.infer<typeof runTask>;
export type RunEvent = z.infer<typeof event>;
export type Step = z.infer<typeof step>;
export type Action = z.infer<typeof action>;
export type Outcome = z.infer<typeof outcome>;
export type Question = z.infer<typeof question>;

export const isUnderWay = ({ state }: Run): boolean => ['approved', 'acting', 'waiting'].includes(state);
export const hasEnded = (run: Run): boolean => run.state !== 'proposed' && !isUnderWay(run);
export const holdsLocks = ({ state }: Run): boolean => state === 'approved' || state === 'acting';

export const needsSecondPerson = (run: Run, risky: boolean): boolean => risky && run.twoPerson && !run.isStop;

export const allSteps = (run: Run): Step[] => [...run.steps, ...run.onAbort];
export const currentStep = (run: Run): Step | undefined => allSteps(run)[run.cursor];
export const isAborting = (run: Run): boolean => run.cursor >= run.steps.length;

export const failureOf = (run: Run, arn: string): Outcome | undefined =>
  run.steps.map((step) => step.outcomes[arn]).find((outcome) => outcome?.result === 'failed');

/** The tasks that the current step has still to finish with. A task that fails leaves the plan and joins `onAbort`. */
export function pendingTasks(run: Run): RunTask[] {
  const step = currentStep(run);
  if (!step) return [];
  const takesPart = (arn: string) =>
    isAborting(run) ? failureOf(run, arn) || run.cancelledAtStep !== undefined : !failureOf(run, arn);
  const covered = new Set(step.tasks);
  return run.tasks.filter(({ arn }) => covered.has(arn) && !step.outcomes[arn]?.result && takesPart(arn));
}

export const openQuestions = (run: Run): (Question & { arn: string })[] =>
  isUnderWay(run)
    ? Object.entries(currentStep(run)?.outcomes ?? {}).flatMap(([arn, { question, result }]) =>
        question && !result ? [{ ...question, arn }] : [],
      )
    : [];
