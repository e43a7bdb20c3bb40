import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isNode, LineCounter, parseDocument } from 'yaml';
import { z } from 'zod';
import type { Config } from '../dms/migration.ts';
import { Refusal } from '../dms/refusal.ts';
import type { Snapshot } from '../dms/snapshot.ts';
import { MINUTE } from '../dms/units.ts';
import { messageOf } from '../ports.ts';
import { alertsSchema } from './alerts.ts';
import { configFile } from './file.ts';
import { firstConfig, SCHEMA_FILE } from './first-config.ts';
import { duration, globs, listOf, optionalSection, section, shaped } from './schema.ts';
import { toText } from './text.ts';

const migration = section({
  channel: shaped(/^[CG][A-Z0-9]{2,}$/, "a channel's id, such as C0123456789, not its name"),
  tasks: globs,
  tags: optionalSection(z.record(z.string(), z.coerce.string(), 'expected tag keys and values')),
  reverse: globs,
  operators: listOf(shaped(/^[UWS][A-Z0-9]{2,}$/, 'the id of a user (U…) or of a user group (S…)')),
  twoPerson: z.boolean('expected true or false').default(true),
  endpointChanges: z.boolean('expected true or false').default(false),
  approveWithin: duration.default(10 * MINUTE),
  region: shaped(/^[a-z]{2,4}(-[a-z]+)+-\d+$/, 'an AWS region, such as eu-west-1').optional(),
  role: shaped(/^arn:[\w-]+:iam::\d{12}:role\/.+$/, "an IAM role's ARN").optional(),
  logRetention: duration.optional(),
  alerts: alertsSchema,
}).refine(({ tasks, tags }) => tasks.length + Object.keys(tags).length > 0, {
  path: ['tasks'],
  error: 'expected at least one task name or glob, or `tags`',
  when: ({ value }) => z.object({ tasks: z.array(z.unknown()), tags: z.object({}) }).safeParse(value).success,
});

const schema = section({
  command: shaped(/^\/[a-z0-9_-]{1,31}$/, 'a slash command, such as /dms').default('/dms'),
  readOnly: z.boolean('expected true or false').default(false),
  poll: z.string('expected a cron expression in quotes').default('* * * * *'),
  migrations: z
    .record(z.string(), migration, 'expected at least one migration, by name')
    .refine((migrations) => Object.keys(migrations).length > 0, 'expected at least one migration, by name'),
});

export function parseConfig(text: string, file: string): Config {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { merge: true, lineCounter });
  const [syntax] = document.errors;
  if (syntax) throw new Refusal(`${file} is not valid YAML: ${syntax.message}`);

  const { data, error } = schema.safeParse(document.toJS() ?? {});
  if (error) {
    const lineOf = (path: PropertyKey[]): string => {
      const node = document.getIn(path, true);
      if (isNode(node) && node.range) return ` (line ${lineCounter.linePos(node.range[0]).line})`;
      return path.length > 0 ? lineOf(path.slice(0, -1)) : '';
    };
    const problems = error.issues.map((issue) => {
      const place = issue.code === 'unrecognized_keys' ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
      return `  ${z.core.toDotPath(issue.path) || 'top level'}: ${issue.message}${lineOf(place)}`;
    });
    throw new Refusal([`${file} needs mending:`, ...problems].join('\n'));
  }
  const tagged = Object.values(data.migrations).some(({ tags }) => Object.keys(tags).length > 0);
  const migrations = Object.entries(data.migrations).map(([name, { region, role, ...rest }]) => ({
    name,
    account: { region, role, tagged },
    ...rest,
  }));
  return { ...data, migrations };
}

export const configJsonSchema = () =>
  z.toJSONSchema(schema, { io: 'input', target: 'draft-7', unrepresentable: 'any' });

export function loadConfig(file = configFile()): Config {
  let text: string;
  try {
    text = toText(readFileSync(file));
  } catch (error) {
    throw new Refusal(`Cannot read the config: ${messageOf(error)}. DMSBOT_CONFIG names the file.`);
  }
  const config = parseConfig(text, file);
  // Whatever else it is set to, the switch errs on the side of on.
  return { ...config, readOnly: config.readOnly || !/^(|0|false)$/i.test(process.env.DMSBOT_READ_ONLY ?? '') };
}

/** Never overwrites a config. The schema beside it gives editors completion. */
export function createConfig(snapshots: Snapshot[], channel: string): { file: string; migrations: string[] } {
  const file = configFile();
  if (existsSync(file)) throw new Refusal(`${file} is there already, and was left as it is.`);
  const { text, migrations } = firstConfig(snapshots, channel);
  parseConfig(text, file);
  writeFileSync(join(dirname(file), SCHEMA_FILE), `${JSON.stringify(configJsonSchema(), null, 2)}\n`);
  writeFileSync(file, text, { flag: 'wx' });
  return { file, migrations };
}
