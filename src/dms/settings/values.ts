import { catalogue, findSetting, SEVERITY } from './catalogue.ts';
import { type Setting, shortName, type Value } from './setting.ts';

/** A task's settings by path, such as `FullLoadSettings.CommitRate`. Keys that the catalogue lacks are kept. */
export type Settings = Record<string, Value>;

/** Log severities are a list in DMS, in no fixed order. Here each is a setting: `Logging.LogComponents.SORTER`. */
export const LOG_COMPONENTS = 'Logging.LogComponents';

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

function leaves(value: unknown, path: string): [string, Value][] {
  if (path === LOG_COMPONENTS && Array.isArray(value)) {
    return value.filter(isObject).flatMap(({ Id, Severity }) => leaves(Severity, `${path}.${Id}`));
  }
  if (isObject(value))
    return Object.entries(value).flatMap(([key, each]) => leaves(each, path ? `${path}.${key}` : key));
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean' ? [[path, value]] : [];
}

/** DMS accepts "true" and "8" for true and 8, and people's files use both. */
function typed(value: Value, like: Value | undefined): Value {
  if (typeof value !== 'string' || typeof like === 'string') return value;
  if (/^(true|false)$/i.test(value)) return value.toLowerCase() === 'true';
  return typeof like === 'number' && /^-?\d+$/.test(value) ? Number(value) : value;
}

export function flatten(json: unknown): Settings {
  const entries = leaves(json, '').map(([path, value]): [string, Value] => {
    const setting = findSetting(path);
    // Describe adds a lower-case twin of one key; both land on the catalogue's spelling.
    return setting?.path.length === path.length
      ? [setting.path, typed(value, setting.default)]
      : [path, typed(value, undefined)];
  });
  return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}

export const isLogLevel = (path: string): boolean => path.startsWith(`${LOG_COMPONENTS}.`);

/** The paths of the components that log at a debug level. */
export const debugLogs = (settings: Settings): string[] =>
  Object.keys(settings).filter((path) => isLogLevel(path) && String(settings[path]).endsWith('DEBUG'));

/** The JSON that DMS merges into a task's settings. */
export function nest(settings: Settings): Record<string, unknown> {
  const sections: Record<string, Record<string, unknown>> = {};
  const top: Settings = {};
  const LogComponents: { Id: string; Severity: Value }[] = [];
  for (const [path, value] of Object.entries(settings)) {
    const [section = '', key] = path.split('.');
    if (isLogLevel(path)) LogComponents.push({ Id: shortName(path), Severity: value });
    else if (key === undefined) top[section] = value;
    else sections[section] = { ...sections[section], [key]: value };
  }
  if (LogComponents.length > 0) sections.Logging = { ...sections.Logging, LogComponents };
  return { ...top, ...sections };
}

/** The value in force, by short name or path: DMS leaves out sections that are at their defaults. */
export function inForce(settings: Settings, name: string): Value {
  const setting = findSetting(name);
  if (!setting) throw new Error(`${name} is not in the settings catalogue`);
  return settings[setting.path] ?? setting.default;
}

export interface Difference {
  path: string;
  from: Value;
  to: Value;
}

export const differences = (from: Settings, to: Settings): Difference[] =>
  catalogue
    .map(({ path }) => ({ path, from: inForce(from, path), to: inForce(to, path) }))
    .filter((difference) => difference.from !== difference.to);

export function inUnits(value: Value, unit: Setting['unit']): string {
  if (typeof value !== 'number') return value === '' ? '(empty)' : String(value).replace(SEVERITY, '');
  return [value.toLocaleString('en-US'), unit].filter(Boolean).join(' ');
}

export const showValue = (path: string, value: Value): string => inUnits(value, findSetting(path)?.unit);
