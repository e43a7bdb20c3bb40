// Differences as a diff, with the ways in which they can lose data.
import { uniq } from 'es-toolkit';
import type { Mappings } from '../../dms/mappings.ts';
import { findSetting } from '../../dms/settings/catalogue.ts';
import { endpointSettingsFor, type Side } from '../../dms/settings/endpoint-catalogue.ts';
import { type Setting, shortName, type Value } from '../../dms/settings/setting.ts';
import { inUnits, isLogLevel } from '../../dms/settings/values.ts';
import { neverRan } from '../../dms/task.ts';
import type { Drift } from '../../snapshot/drift.ts';
import { lapsesIn } from '../../snapshot/lapses.ts';
import type { Snapshot } from '../../snapshot/snapshot.ts';
import type { SetUp } from '../../tracking/set-ups.ts';
import { type Maybe, present } from '../../view/view.ts';
import { mappingsChange } from '../proposals/set.ts';
import { differingFields, OTHER, RELOAD, type SetUpField, valueIn } from './set-up.ts';

interface Described {
  changes: Drift['changes'];
  risks: Maybe<string>[];
  /** What a `set` would change to put it back. */
  undoneBy?: 'task' | Side;
}

type Values = Record<'from' | 'to', Value | undefined>;

const line = (name: string, { from, to }: Values, unit?: Setting['unit']): Drift['changes'] => [
  { name, from: inUnits(from ?? 'none', unit), to: inUnits(to ?? 'none', unit) },
];

/** For a value that may be a secret or a row's. */
const hidden = (name: string, { from, to }: Values) =>
  line(name, { from: from === undefined ? from : 'a value', to: to === undefined ? to : 'another value' });

const riskOf = (setting: Setting, { from = setting.default, to = setting.default }: Values) => setting.risk?.(to, from);

function ofSetting(path: string, values: Values): Described {
  const setting = findSetting(path);
  if (setting?.path !== path) {
    const isText = !isLogLevel(path) && Object.values(values).some((value) => typeof value === 'string');
    return { changes: (isText ? hidden : line)(path, values), risks: [] };
  }
  const isLapse = lapsesIn({ [path]: values.to ?? setting.default }).includes(shortName(path));
  const blinds = shortName(path) === 'EnableValidation' && values.to === false;
  return {
    changes: line(shortName(path), values, setting.unit),
    risks: [
      riskOf(setting, values) ?? (isLapse && 'Rows that are skipped or cut would leave no line in the log.'),
      blinds && 'Validation is off, so rows that differ would go unnoticed.',
    ],
    undoneBy: setting.fixed ? undefined : 'task',
  };
}

/** The keys that say which database an endpoint reaches. */
const route = ['arn', 'engine', 'server', 'port', 'database', 'secret', 'location'];

const elsewhere: Record<Side, string> = {
  source: 'The task may now read another database, from a position that means nothing there.',
  target: 'The task may now write to another database, and the old target misses those changes.',
};

function ofEndpoint(side: Side, key: string, values: Values, found: SetUp): Described {
  const { name, engine } = found[side] ?? {};
  const label = `${key.replace(OTHER, '')} of ${name}`;
  const setting = endpointSettingsFor(side, String(engine)).find(({ path }) => path === key);
  if (setting)
    return {
      changes: line(label, values, setting.unit),
      risks: [riskOf(setting, values), setting.fixed && `Changes can be missed: ${setting.fixed}.`],
      undoneBy: setting.fixed ? undefined : side,
    };
  const changes = key === 'secret' || key.startsWith(OTHER) ? hidden(label, values) : line(label, values);
  return { changes, risks: [route.includes(key) && elsewhere[side]] };
}

function ofMappings(snapshot: Snapshot, expected: Mappings | undefined): Described {
  const [to, at] = [snapshot.mappings.value, snapshot.at];
  const change = to && expected && mappingsChange({ ...snapshot, mappings: { value: expected, at } }, to);
  // A rule's name and place mean nothing.
  return { changes: change?.diff ?? [], risks: change?.risks ?? [], undoneBy: 'task' };
}

/** Another instance or endpoint differs in everything, and its name says it all. */
const isWorthALine =
  (expected: SetUp, found: SetUp) =>
  ({ aspect, key }: SetUpField) =>
    aspect === 'mappings' ? key === 'digest' : expected[aspect]?.arn === found[aspect]?.arn || key === 'arn';

/** `mappings` are the expected ones, where they differ. */
export function describeDrift(snapshot: Snapshot, expected: SetUp, found: SetUp, mappings: Mappings | undefined) {
  function describe(field: SetUpField): Described {
    const { aspect, key } = field;
    const values = { from: valueIn(expected, field), to: valueIn(found, field) };
    if (aspect === 'mappings') return ofMappings(snapshot, mappings);
    if (aspect === 'settings') return ofSetting(key, values);
    if (key === 'start point' && values.to === undefined) return { changes: [], risks: [] };
    if (key === RELOAD)
      return {
        changes: line('Restarted to load every table', { ...values, from: values.from ?? 'never' }),
        risks: ['That restart began to load every table again, over whatever the target held.'],
      };
    if (aspect === 'task')
      return {
        changes: line(`The task's ${key}`, values),
        risks: [
          key === 'type' &&
            !neverRan(snapshot.task) &&
            'With another migration type, it may load again, or stop replicating.',
          key === 'start point' && 'From a new start point, changes may be skipped or applied twice.',
        ],
      };
    if (key === 'arn')
      return {
        changes: line(`The ${aspect}`, { from: expected[aspect]?.name, to: found[aspect]?.name }),
        risks: [aspect !== 'instance' && elsewhere[aspect]],
      };
    return aspect === 'instance'
      ? { changes: line(`${key} of ${found.instance?.name}`, values), risks: [] }
      : ofEndpoint(aspect, key, values, found);
  }

  const all = differingFields(expected, found)
    .filter(isWorthALine(expected, found))
    .map((field) => ({ field, ...describe(field) }))
    .filter(({ changes }) => changes.length > 0);
  const [undoneBy, ...others] = uniq(all.map(({ undoneBy }) => undoneBy));
  return {
    changes: all.flatMap(({ changes }) => changes),
    risks: uniq(present(all.flatMap(({ risks }) => risks))),
    /** The fields behind the risks, with the values that were found. */
    risky: all.flatMap(({ field, risks }) => (risks.some(Boolean) ? { ...field, to: valueIn(found, field) } : [])),
    undoneBy: others.length > 0 ? undefined : undoneBy,
  };
}
