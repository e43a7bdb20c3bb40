import bytes from 'bytes';
import parseDuration from 'parse-duration';
import { didYouMean, Refusal } from '../refusal.ts';
import { KB, MB, MINUTE, SECOND } from '../units.ts';
import { catalogue, findSetting } from './catalogue.ts';
import { type Setting, shortName, type Value } from './setting.ts';
import { type Settings, showValue } from './values.ts';

const switches = new Map([
  ...['true', 'on', 'yes'].map((word) => [word, true] as const),
  ...['false', 'off', 'no'].map((word) => [word, false] as const),
]);

// Both libraries skip what they do not understand, so each is shown only what it can read whole.
const size = (per: number) => (text: string) =>
  /^\d+(\.\d+)?[kmg]b?$/i.test(text) ? Number(bytes.parse(text.replace(/b?$/i, 'b'))) / per : Number.NaN;
const time = (per: number) => (text: string) =>
  /^(\d+(\.\d+)?(s|sec|m|min|h))+$/i.test(text) ? Number(parseDuration(text)) / per : Number.NaN;
const thousands = (text: string) => (/^\d+(\.\d+)?k$/i.test(text) ? Number(`${text.slice(0, -1)}e3`) : Number.NaN);

const withUnit = { KB: size(KB), MB: size(MB), s: time(SECOND), min: time(MINUTE) };

const LARGEST_INTEGER = 2 ** 31 - 1;

function readNumber({ path, unit, min = 0, max }: Setting, text: string): number {
  const plain = /^-?(\d+|\d{1,3}(,\d{3})+)$/.test(text);
  const value = plain ? Number(text.replaceAll(',', '')) : (unit ? withUnit[unit] : thousands)(text);
  if (Number.isInteger(value) && value >= min && value <= (max ?? LARGEST_INTEGER)) return value;
  const range = `from ${showValue(path, min)}${max === undefined ? ' up' : ` to ${showValue(path, max)}`}`;
  throw new Refusal(`${shortName(path)} takes a whole number ${range}, not \`${text}\`.`);
}

function readValue(setting: Setting, text: string): Value {
  const name = shortName(setting.path);
  if (typeof setting.default === 'number') return readNumber(setting, text);
  if (typeof setting.default === 'boolean') {
    const value = switches.get(text.toLowerCase());
    if (value === undefined) throw new Refusal(`${name} takes true or false, not \`${text}\`.`);
    return value;
  }
  if (!setting.choices) return text;
  const choice = text.toUpperCase().replaceAll('-', '_');
  if (setting.choices.includes(choice)) return choice;
  throw new Refusal(`${name} takes one of ${setting.choices.join(', ')}, not \`${text}\`.`);
}

/** Reads `Key=Value` words as people type them. */
export function readAssignments(words: string[]): Settings {
  const settings: Settings = {};
  for (const word of words) {
    const [, name = word, text] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
    const setting = findSetting(name);
    if (!setting) {
      const names = catalogue.map(({ path }) => shortName(path));
      throw new Refusal(
        `There is no setting \`${name}\`. ${didYouMean(shortName(name), names, 'Write each one as Key=Value.')}`,
      );
    }
    const key = shortName(setting.path);
    if (text === undefined) throw new Refusal(`${key} needs a value, as in \`${key}=${setting.default}\`.`);
    if (setting.fixed) throw new Refusal(`${key} cannot change: ${setting.fixed}.`);
    const value = readValue(setting, text);
    if ((settings[setting.path] ?? value) !== value) throw new Refusal(`${key} is given two different values.`);
    settings[setting.path] = value;
  }
  return settings;
}

export const writeAssignments = (settings: Settings): string =>
  Object.entries(settings)
    .map(([path, value]) => `${shortName(path)}=${/\s/.test(String(value)) ? `"${value}"` : value}`)
    .join(' ');
