import { z } from 'zod';
import type { TableName } from './tables.ts';
import { MB } from './units.ts';

export const MOST_MAPPINGS_BYTES = 2 * MB;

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
export type Rule = Mappings['rules'][number];

const wildcards: Record<string, string> = { '%': '.*', _: '.' };

/** `%` is any text, `_` any one character, and `[a-d]` or `[_]` a set. */
function pattern(locator: string | null | undefined, literal: boolean): (name: string) => boolean {
  if (literal) return (name) => name === locator;
  const source = (locator ?? '%')
    .replace(/%+/g, '%')
    .replace(/\[(?:\w-\w|[\w%[])+\]|[^a-zA-Z0-9]/g, (token) =>
      token.length > 1 ? token : (wildcards[token] ?? `\\${token}`),
    );
  const expression = new RegExp(`^${source}$`, 's');
  return (name) => expression.test(name);
}

/** The pattern that fits this name and no other. */
export const exactly = (name: string): string => name.replace(/[%_[]/g, '[$&]');

const isLiteral = (rule: Rule) => rule['rule-action'] === 'explicit' || rule['rule-type'] === 'table-settings';

function locates(rule: Rule): (table: TableName) => boolean {
  const literal = isLiteral(rule);
  const schema = pattern(rule['object-locator']?.['schema-name'], literal);
  const name = pattern(rule['object-locator']?.['table-name'], literal);
  return (table) => schema(table.schema) && name(table.name);
}

/** The one table that a rule is written for. A bare `_` is taken as meant, though it would fit any character. */
export function tableOf(rule: Rule): TableName | undefined {
  const [schema, name] = [rule['object-locator']?.['schema-name'], rule['object-locator']?.['table-name']].map(
    (part) => (isLiteral(rule) ? part : plainName(part ?? '%')),
  );
  return schema && name ? { schema, name } : undefined;
}

const plainName = (locator: string) =>
  /^(?:[^%[]|\[[%_[]\])*$/.test(locator) ? locator.replace(/\[(.)\]/g, '$1') : undefined;

const blanked = (name: string, at: number[]) =>
  at.reduce((text, index) => `${text.slice(0, index)}_${text.slice(index + 1)}`, name);

/**
 * The rules that apply to a table, in their order. A mapping can name ten thousand tables, so such rules are looked
 * up by name, with the places of their `_` blanked, and only the patterns are tried one by one.
 */
export function finder(rules: Rule[]): (table: TableName) => Rule[] {
  const entries = rules.map((rule, index) => ({ rule, index, applies: locates(rule) }));
  const patterns: typeof entries = [];
  const named = new Map<string, typeof entries>();
  const blanksByLength = new Map<number, Map<string, number[]>>();
  for (const entry of entries) {
    const locator = entry.rule['object-locator']?.['table-name'] ?? '%';
    const name = isLiteral(entry.rule) ? locator : plainName(locator);
    if (name === undefined) {
      patterns.push(entry);
      continue;
    }
    const blanks = [...name.matchAll(/_/g)].map(({ index }) => index);
    blanksByLength.set(name.length, (blanksByLength.get(name.length) ?? new Map()).set(String(blanks), blanks));
    named.set(name, [...(named.get(name) ?? []), entry]);
  }
  return (table) => {
    const blanks = blanksByLength.get(table.name.length);
    const names = blanks && new Set([...blanks.values()].map((at) => blanked(table.name, at)));
    const candidates = names
      ? [...patterns, ...[...names].flatMap((name) => named.get(name) ?? [])].sort((a, b) => a.index - b.index)
      : patterns;
    return candidates.filter(({ applies }) => applies(table)).map(({ rule }) => rule);
  };
}

export const selections = (mappings: Mappings, ...actions: string[]): Rule[] =>
  mappings.rules.filter((rule) => rule['rule-type'] === 'selection' && actions.includes(rule['rule-action'] ?? ''));

/** What the selection rules take in, wildcards and all. */
export const includes = (mappings: Mappings): TableName[] =>
  selections(mappings, 'include', 'explicit').map((rule) => ({
    schema: rule['object-locator']?.['schema-name'] ?? '%',
    name: rule['object-locator']?.['table-name'] ?? '%',
  }));

export function selector(mappings: Mappings): (table: TableName) => boolean {
  const included = finder(selections(mappings, 'include', 'explicit'));
  const excluded = finder(selections(mappings, 'exclude'));
  return (table) => included(table).length > 0 && excluded(table).length === 0;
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
