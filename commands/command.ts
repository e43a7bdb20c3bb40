import type { z } from 'zod';
import type { Migration } from '../src/dms/migration.ts';
import { Refusal } from '../src/dms/refusal.ts';
import type { PartName, Snapshot } from '../src/dms/snapshot.ts';
import type { Task } from '../src/dms/task.ts';
import type { Chat, CollectOptions, Dms } from '../src/ports.ts';
import type { Desk } from '../src/runs/desk.ts';
import type { Request } from '../src/runs/proposals/proposal.ts';
import type { View } from '../src/view/view.ts';
import type { Scope } from './scope.ts';

/** What a command has in Slack and in a terminal alike. */
export interface Context {
  dms: Dms;
  /** The tasks that the asker may see. */
  scope(): Promise<Scope>;
  /** What is typed before a verb: `/dms` or `dmsbot`. */
  prefix: string;
  commands: Description[];
}

export interface ChannelContext extends Context {
  request: Request & { channel: string; fields?: Record<string, string> };
  /** Of every channel. */
  migrations: Migration[];
  chat: Chat;
  runs: Desk;
}

export interface Reply {
  /** What `--json` prints. */
  data: unknown;
  view: View;
  /** In Slack: the channel by default; `nobody` when a Run's own message says it. */
  to?: 'channel' | 'asker' | 'nobody';
}

export interface Description {
  name: string;
  usage: string;
  summary: string;
  details?: string;
  examples: string[];
  who: 'anyone' | 'operators';
  /** Reached by a button only, and left out of help. */
  buttonOnly?: boolean;
}

export interface Command<C extends Context> extends Description {
  run(words: string[], context: C): Promise<Reply>;
}

interface Definition<C, Args> extends Description {
  /** Parses the words that follow the verb. */
  args: z.ZodType<Args>;
  run(args: Args, context: C): Promise<Reply>;
}

const define =
  <C extends Context>() =>
  <Args>({ args, run, ...description }: Definition<C, Args>): Command<C> => ({
    ...description,
    async run(words, context) {
      const parsed = args.safeParse(words);
      if (parsed.success) return run(parsed.data, context);
      const { name, usage, examples } = description;
      const example = examples.at(-1) ? `, as in \`${context.prefix} ${examples.at(-1)}\`` : '';
      throw new Refusal(
        `That is not how ${name} is written. Type \`${`${context.prefix} ${name} ${usage}`.trim()}\`${example}.`,
      );
    },
  });

/** A command that needs only AWS, and so works in a terminal too. */
export const readCommand = define<Context>();
export const channelCommand = define<ChannelContext>();

export const typed = (words: string[]): string => words.map((word) => (/\s/.test(word) ? `"${word}"` : word)).join(' ');

export async function snapshotOf(
  { dms }: Context,
  task: Task,
  parts: readonly PartName[],
  options?: CollectOptions,
): Promise<Snapshot> {
  const [snapshot] = await dms.collect([task], parts, options);
  if (!snapshot) throw new Error(`No snapshot was collected for ${task.name}`);
  return snapshot;
}
