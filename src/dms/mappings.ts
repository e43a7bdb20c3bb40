import { z } from 'zod';
import type { TableName } from './tables.ts';

const text = z.string().nullish();

// Loose, because DMS and its console add keys that must survive a round trip.
const rule = z.looseObject({
  'rule-type': z.string(),
  'rule-id': z.union([z.string(), z.number()]).nullish(),
  'rule-action': text,
  'rule-target': text,
  'object-locator': z.looseObject({ 'schema-name': text, 'table-name': text }).nullish(),
  value: z.unknown().optional(),
  'old-value': z.unknown().optional(),
});

export const mappingsSchema = z.looseObject({ rules: z.array(rule) });
export type Mappings = z.infer<typeof mappingsSchema>;
type Rule = Mappings['rules'][number];

const wildcards: Record<string, string> = { '%': '.*', _: '.' };

/** `%` is any text, `_` any one character, and `[a-d]` or `[_]` a set. */
function pattern(locator: string | null | undefined, literal: boolean): (name: string) => boolean {
  if (literal) return (name) => name === locator;
  const source = (locator ?? '%')
    .replace(/%+/g, '%')
    .replace(/\[(?:\w-\w|[\w%])+\]|[^a-zA-Z0-9]/g, (token) =>
      token.length > 1 ? token : (wildcards[token] ?? `\\${token}`),
    );
  const expression = new RegExp(`^${source}$`, 's');
  return (name) => expression.test(name);
}

function locates(rule: Rule): (table: TableName) => boolean {
  const literal = rule['rule-action'] === 'explicit';
  const schema = pattern(rule['object-locator']?.['schema-name'], literal);
  const name = pattern(rule['object-locator']?.['table-name'], literal);
  return (table) => schema(table.schema) && name(table.name);
}

const selections = (mappings: Mappings, ...actions: string[]): Rule[] =>
  mappings.rules.filter((rule) => rule['rule-type'] === 'selection' && actions.includes(rule['rule-action'] ?? ''));

/** What the selection rules take in, wildcards and all. */
export const includes = (mappings: Mappings): TableName[] =>
  selections(mappings, 'include', 'explicit').map((rule) => ({
    schema: rule['object-locator']?.['schema-name'] ?? '%',
    name: rule['object-locator']?.['table-name'] ?? '%',
  }));

export function selector(mappings: Mappings): (table: TableName) => boolean {
  const included = selections(mappings, 'include', 'explicit').map(locates);
  const excluded = selections(mappings, 'exclude').map(locates);
  return (table) => included.some((test) => test(table)) && !excluded.some((test) => test(table));
}

const swapPrefix = (name: string, from: string, to: string) =>
  name.startsWith(from) ? to + name.slice(from.length) : name;
const swapSuffix = (name: string, from: string, to: string) =>
  name.endsWith(from) ? name.slice(0, name.length - from.length) + to : name;

const renames: Record<string, (name: string, value: string, old: string) => string> = {
  rename: (_, value) => value,
  'convert-lowercase': (name) => name.toLowerCase(),
  'convert-uppercase': (name) => name.toUpperCase(),
  'add-prefix': (name, value) => value + name,
  'add-suffix': (name, value) => name + value,
  'remove-prefix': (name, value) => swapPrefix(name, value, ''),
  'remove-suffix': (name, value) => swapSuffix(name, value, ''),
  'replace-prefix': (name, value, old) => swapPrefix(name, old, value),
  'replace-suffix': (name, value, old) => swapSuffix(name, old, value),
};

/** Where a source table lands. DMS applies one transformation to each object: the one with the lowest id. */
export function renamer(mappings: Mappings): (table: TableName) => TableName {
  const transformations = mappings.rules
    .filter((rule) => rule['rule-type'] === 'transformation')
    .sort((a, b) => Number(a['rule-id']) - Number(b['rule-id']))
    .flatMap((rule) => {
      const rename = renames[rule['rule-action'] ?? ''];
      return rename ? [{ rule, rename, applies: locates(rule) }] : [];
    });
  const renamed = (table: TableName, target: string, name: string) => {
    const found = transformations.find(({ rule, applies }) => rule['rule-target'] === target && applies(table));
    return found?.rename(name, String(found.rule.value ?? ''), String(found.rule['old-value'] ?? '')) ?? name;
  };
  return (table) => ({ schema: renamed(table, 'schema', table.schema), name: renamed(table, 'table', table.name) });
}
