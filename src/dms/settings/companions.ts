// Settings that must move together. What the user gave always stands; the conflict rules judge the result.
import type { Endpoint } from '../endpoint.ts';
import { endpointSetting } from '../endpoint.ts';
import { findSetting } from './catalogue.ts';
import type { Value } from './setting.ts';
import { debugLogs, inForce, type Settings } from './values.ts';

/** When the first is changed, the second takes the value that this gives, if it gives one. */
type Pair = [
  changed: string,
  follows: string,
  value: (to: Value, before: (name: string) => Value | undefined) => Value | undefined,
];

const opposite = (to: Value) => !to;

const taskPairs: Pair[] = [
  ['FullLobMode', 'LimitedSizeLobMode', opposite],
  ['LimitedSizeLobMode', 'FullLobMode', opposite],
  ['EnableLogging', 'EnableLogContext', (on) => (on ? undefined : false)],
  ['EnableLogContext', 'EnableLogging', (on) => on || undefined],
  // Where validation compares as much of a LOB as is copied, it goes on doing so.
  [
    'LobMaxSize',
    'ValidationPartialLobSize',
    (to, before) => (before('ValidationPartialLobSize') === before('LobMaxSize') ? to : undefined),
  ],
];

const endpointPairs: Pair[] = [
  ['useBfile', 'useLogminerReader', opposite],
  ['useLogminerReader', 'useBfile', opposite],
  ['directPathNoLog', 'useDirectPathFullLoad', (on) => on || undefined],
  ['directPathParallelLoad', 'useDirectPathFullLoad', (on) => on || undefined],
  // A heartbeat with no explicit frequency has been seen to loop without pause.
  ['heartbeatEnable', 'heartbeatFrequency', (on, before) => (on ? before('heartbeatFrequency') : undefined)],
];

function completed(
  pairs: Pair[],
  wanted: Settings,
  before: (name: string) => Value | undefined,
  pathOf: (name: string) => string,
): Settings {
  const followers = pairs.flatMap(([changed, follows, valueFor]) => {
    const to = wanted[pathOf(changed)];
    const value = to === undefined || to === before(changed) ? undefined : valueFor(to, before);
    return value === undefined ? [] : [[pathOf(follows), value]];
  });
  return { ...Object.fromEntries(followers), ...wanted };
}

export function withCompanions(before: Settings, wanted: Settings): Settings {
  const readable = debugLogs(wanted).length > 0 ? { 'Logging.EnableLogging': true, ...wanted } : wanted;
  return completed(
    taskPairs,
    readable,
    (name) => inForce(before, name),
    (name) => findSetting(name)?.path ?? name,
  );
}

export const withEndpointCompanions = (endpoint: Endpoint, wanted: Settings): Settings =>
  completed(
    endpointPairs,
    wanted,
    (name) => endpointSetting(endpoint, name),
    (name) => name,
  );
