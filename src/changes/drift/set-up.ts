// A task's set-up as flat values, and the differences between two.
import { omitBy, pickBy, union } from 'es-toolkit';
import type { Endpoint } from '../../dms/endpoint.ts';
import { findSetting } from '../../dms/settings/catalogue.ts';
import { endpointSettingsFor } from '../../dms/settings/endpoint-catalogue.ts';
import type { Value } from '../../dms/settings/setting.ts';
import type { Settings } from '../../dms/settings/values.ts';
import { startPointInWords } from '../../dms/start-point.ts';
import type { Watched } from '../../snapshot/history.ts';
import type { Snapshot } from '../../snapshot/snapshot.ts';
import { type Aspect, aspects, mappingsAspect, type SetUp } from '../../tracking/set-ups.ts';
import { GB } from '../../util/units.ts';

/** DMS fills these in at the first start, and again after a move. */
const DMS_OWN = /^Logging\.CloudWatchLog/;

/** Marks the settings of an endpoint that are known only by a digest. */
export const OTHER = 'other.';

/** The key of the last restart from outside the bot that loaded every table again. */
export const RELOAD = 'reload';

const given = (values: Record<string, Value | undefined>) => pickBy(values, (value) => value !== undefined) as Settings;

function endpointAspect(endpoint: Endpoint): Settings {
  const { arn, name, side, engine, server, port, database, secret, location, settings, otherSettings = {} } = endpoint;
  // The address of an endpoint that uses a secret is one that the config lent it.
  const address = secret ? { secret: secret.join() } : { server, port };
  return given({
    ...{ arn, name, engine, ...address, database, location },
    ...Object.fromEntries(
      endpointSettingsFor(side, engine).map(({ path, default: usual }) => [path, settings[path] ?? usual]),
    ),
    ...Object.fromEntries(Object.entries(otherSettings).map(([key, value]) => [OTHER + key, value])),
  });
}

/** Only the aspects that could be read. An instance's keys are DMS's names for its pending changes. */
export function setUpOf(
  { task, settings, mappings, endpoints, history, instance: { value: instance } }: Snapshot,
  watched: Pick<Watched, 'restartedOutside' | 'reloadedOutsideAt'> = history.value?.watched ?? {},
): SetUp {
  const { restartedOutside, reloadedOutsideAt } = watched;
  const all: SetUp = {
    task: given({
      name: task.name,
      type: task.migrationType,
      // A new load makes up for it.
      'start point': (task.loadStartedAt ?? 0) > (restartedOutside?.at ?? 0) ? undefined : restartedOutside?.detail,
      [RELOAD]: reloadedOutsideAt && startPointInWords(reloadedOutsideAt),
      capacity: task.capacity && `${task.capacity.min} to ${task.capacity.max} DCU`,
    }),
    // DMS may or may not show a setting that is at its default.
    settings:
      settings.value &&
      given(omitBy(settings.value, (value, path) => DMS_OWN.test(path) || findSetting(path)?.default === value)),
    mappings: mappings.value && mappingsAspect(task.arn, mappings.value),
    source: endpoints.value && endpointAspect(endpoints.value.source),
    target: endpoints.value && endpointAspect(endpoints.value.target),
    instance:
      instance &&
      given({
        arn: instance.arn,
        name: instance.name,
        ReplicationInstanceClass: instance.class,
        AllocatedStorage: instance.storageBytes && instance.storageBytes / GB,
        EngineVersion: instance.engineVersion,
        MultiAZ: instance.multiAz,
        SecurityGroups: instance.securityGroups?.join(', '),
        MaintenanceWindow: instance.maintenanceWindow?.toLowerCase(),
      }),
  };
  return pickBy(all, Boolean);
}

export interface SetUpField {
  aspect: Aspect;
  key: string;
}

export const valueIn = (setUp: SetUp, { aspect, key }: SetUpField): Value | undefined =>
  setUp[aspect]?.[key] ??
  (aspect === 'settings' && findSetting(key)?.path === key ? findSetting(key)?.default : undefined);

/** An aspect that either side lacks has none. */
export const differingFields = (a: SetUp, b: SetUp): SetUpField[] =>
  aspects.flatMap((aspect) => {
    const [one, other] = [a[aspect], b[aspect]];
    const keys = one && other ? union(Object.keys(one), Object.keys(other)) : [];
    return keys.filter((key) => one?.[key] !== other?.[key]).map((key) => ({ aspect, key }));
  });

/** `setUp`, with these fields as they are in `from`. */
export function withFields(setUp: SetUp, fields: SetUpField[], from: SetUp): SetUp {
  const next = { ...setUp };
  for (const { aspect, key } of fields) next[aspect] = given({ ...next[aspect], [key]: from[aspect]?.[key] });
  return next;
}
