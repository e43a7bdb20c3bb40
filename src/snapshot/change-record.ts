import * as z from 'zod';
import { startPointSchema } from '../dms/new-task.ts';
import { lapseChangeSchema } from './lapses.ts';

/** Digests of the selection rules that Runs have seen, or set, since the task's start at `startedAt`. */
export const ranWithSchema = z.object({ startedAt: z.number(), selections: z.array(z.string()) });

/** A moment after which the target may lack changes, with nothing in DMS to show it. Only a new load repairs that. */
export const gapSchema = z.object({
  id: z.enum(['restarted-from', 'loss-before-move', 'unread-before-move']),
  at: z.number(),
  detail: z.string(),
  /** The start point that a Run sent. */
  from: startPointSchema.optional(),
});
export type Gap = z.infer<typeof gapSchema>;

/** What Runs have left behind on a task. It outlives them. */
export const changeRecordSchema = z.object({
  /** The newest start or stop that a Run saw, by DMS's clock, and when it saw it. An older Describe is stale. */
  seen: z.object({ changedAt: z.number(), at: z.number() }).optional(),
  /** The last stop that a Run made. It is the present one if `at` is the task's `stoppedAt`. */
  stop: z
    .object({
      at: z.number(),
      run: z.string().optional(),
      title: z.string(),
      by: z.string(),
      until: z.number().optional(),
      /** When the Run took over a stop that the task was in already. */
      confirmedAt: z.number().optional(),
      /** When the Run failed on this task, which it was to have resumed. */
      failedAt: z.number().optional(),
    })
    .optional(),
  /** When a Run last sent a restart that loads every table again. */
  reloadedAt: z.number().optional(),
  /** The mappings took in more tables while this was the task's `startedAt`. Statistics will not list them yet. */
  addsTablesAfter: z.number().optional(),
  ranWith: ranWithSchema.optional(),
  gaps: z.array(gapSchema).optional(),
  /** When someone last said, with a waiver, that its tables are the same on both sides. */
  comparedAt: z.number().optional(),
  /** Oldest first. A tick can miss a setting that a Run changed and changed back. */
  lapseChanges: z.array(lapseChangeSchema).optional(),
});

export type ChangeRecord = z.infer<typeof changeRecordSchema>;
