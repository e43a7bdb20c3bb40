import { readFileSync } from 'node:fs';
import parseDuration from 'parse-duration';
import { parseDocument } from 'yaml';
import { z } from 'zod';
import type { Migration } from '../dms/migration.ts';
import { didYouMean, Refusal } from '../dms/refusal.ts';
import { defaultLatencyLimits } from '../dms/thresholds.ts';
import { MINUTE } from '../dms/units.ts';
import { messageOf } from '../ports.ts';

export interface Config {
  /** The slash command, as replies should spell it. */
  command: string;
  poll: string;
  migrations: Migration[];
}

const shaped = (pattern: RegExp, expected: string) =>
  z.string(`expected ${expected}`).regex(pattern, `expected ${expected}`);

// parse-duration reads a bare number as milliseconds and skips what it does not know; neither may pass here.
const duration = shaped(
  /^(\d+(\.\d+)? ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?) ?)+$/i,
  'a duration with a unit, such as 90s, 5m, 120h or 7d',
).transform((text) => Number(parseDuration(text)));

/** Takes one value or a list of them, and a key left empty as none. */
const listOf = (item: z.ZodString) =>
  z.preprocess((value) => (typeof value === 'string' ? [value] : (value ?? [])), z.array(item, 'expected a list'));

/** A misspelt key is an error: `twoperson: true` must not pass for a safeguard. */
const section = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, {
    error(issue) {
      if (issue.code !== 'unrecognized_keys') return 'expected keys and values';
      const known = Object.keys(shape);
      return issue.keys
        .map((key) => `unknown key \`${key}\`. ${didYouMean(key, known, `The keys are ${known.join(', ')}.`)}`)
        .join(' ');
    },
  });

const optionalSection = <Schema extends z.ZodType>(schema: Schema) => z.preprocess((value) => value ?? {}, schema);

const globs = listOf(shaped(/^[\w*?[\]{},-]+$/, 'a task name or a glob, such as orders-*'));

const latency = section({
  warn: duration.default(defaultLatencyLimits.warn),
  critical: duration.default(defaultLatencyLimits.critical),
  for: duration.default(defaultLatencyLimits.for),
}).refine(({ warn, critical }) => warn <= critical, { path: ['warn'], error: 'must not be longer than critical' });

const migration = section({
  channel: shaped(/^[CG][A-Z0-9]{2,}$/, "a channel's id, such as C0123456789, not its name"),
  tasks: globs.refine((tasks) => tasks.length > 0, 'expected at least one task name or glob'),
  reverse: globs,
  operators: listOf(shaped(/^[UWS][A-Z0-9]{2,}$/, 'the id of a user (U…) or of a user group (S…)')),
  twoPerson: z.boolean('expected true or false').default(true),
  approveWithin: duration.default(10 * MINUTE),
  region: shaped(/^[a-z]{2,4}(-[a-z]+)+-\d+$/, 'an AWS region, such as eu-west-1').optional(),
  role: shaped(/^arn:[\w-]+:iam::\d{12}:role\/.+$/, "an IAM role's ARN").optional(),
  logRetention: duration.optional(),
  alerts: optionalSection(section({ latency: optionalSection(latency) })),
});

const schema = section({
  command: shaped(/^\/[a-z0-9_-]{1,31}$/, 'a slash command, such as /dms').default('/dms'),
  poll: z.string('expected a cron expression in quotes').default('* * * * *'),
  migrations: z
    .record(z.string(), migration, 'expected at least one migration, by name')
    .refine((migrations) => Object.keys(migrations).length > 0, 'expected at least one migration, by name'),
});

export function parseConfig(text: string, file: string): Config {
  const document = parseDocument(text, { merge: true });
  const [syntax] = document.errors;
  if (syntax) throw new Refusal(`${file} is not valid YAML: ${syntax.message}`);

  const { data, error } = schema.safeParse(document.toJS() ?? {});
  if (error) {
    const problems = error.issues.map(({ path, message }) => `  ${z.core.toDotPath(path) || 'top level'}: ${message}`);
    throw new Refusal([`${file} needs mending:`, ...problems].join('\n'));
  }
  const migrations = Object.entries(data.migrations).map(([name, { region, role, ...rest }]) => ({
    name,
    account: { region, role },
    ...rest,
  }));
  return { ...data, migrations };
}

export function loadConfig(file = process.env.DMSBOT_CONFIG || 'dmsbot.yml'): Config {
  let text: string;
  try {
    text = readFileSync(file, 'utf8');
  } catch (error) {
    throw new Refusal(`Cannot read the config: ${messageOf(error)}. DMSBOT_CONFIG names the file.`);
  }
  return parseConfig(text, file);
}

/** What is allowed and probably not meant. */
export const configWarnings = ({ migrations }: Config): string[] =>
  migrations
    .filter(({ twoPerson, operators }) => twoPerson && new Set(operators).size === 1 && !operators[0]?.startsWith('S'))
    .map(
      ({ name }) => `migrations.${name}: twoPerson is on with a single operator, so no risky change can be approved.`,
    );
