import * as z from 'zod';

export const driftLineSchema = z.object({ name: z.string(), from: z.string(), to: z.string() });

/** How a task differs from the set-up that it is meant to have, through changes that the bot did not make. */
export const driftSchema = z.object({
  /** When a tick last found it changed. */
  at: z.number(),
  /** Counts the times that there was more. */
  edits: z.number(),
  changes: z.array(driftLineSchema),
  /** The ways in which it can lose data. */
  risks: z.array(z.string()),
  /** Whether a `set` can put back all of it. */
  canUndo: z.boolean(),
});

export type Drift = z.infer<typeof driftSchema>;
