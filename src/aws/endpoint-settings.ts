import type { Endpoint as RawEndpoint } from '@aws-sdk/client-database-migration-service';
import type { Endpoint } from '../dms/endpoint.ts';
import {
  type EndpointSetting,
  endpointSettingsFor,
  type Side,
  typedSettings,
} from '../dms/settings/endpoint-catalogue.ts';
import type { Value } from '../dms/settings/setting.ts';
import type { Settings } from '../dms/settings/values.ts';
import { ServiceError } from '../ports.ts';

/** Off and on, for the attributes that the DMS guide does not write as false and true. */
const switchWords: Record<string, [string, string]> = {
  useLogminerReader: ['N', 'Y'],
  useBfile: ['N', 'Y'],
  useDirectPathFullLoad: ['N', 'Y'],
  archivedLogsOnly: ['N', 'Y'],
  multiSubnetFailover: ['No', 'Yes'],
};

/** `name=value;name=value`, by lower-case name. It can hold a password, so it must not leave this edge. */
function connectionAttributes(text = ''): Map<string, string> {
  const pairs = text.split(';').map((pair) => /^([^=]*)=(.*)$/s.exec(pair) ?? []);
  return new Map(
    pairs.flatMap(([, name, value]) => (name && value ? [[name.trim().toLowerCase(), value.trim()]] : [])),
  );
}

/** Undefined for what is not a value of this setting: a stray secret must not pass for one. */
function typed({ default: usual, choices }: EndpointSetting, raw: unknown): Value | undefined {
  const text = String(raw ?? '');
  if (typeof usual === 'number') return /^\d+$/.test(text) ? Number(text) : undefined;
  if (typeof usual === 'boolean')
    return /^(y|yes|true)$/i.test(text) || (/^(n|no|false)$/i.test(text) ? false : undefined);
  if (choices) return choices.find((choice) => choice === text.toLowerCase().replaceAll('_', '-'));
  return /^[\w$]{1,63}$/.test(text) ? text : undefined;
}

/** A connect script can hold semicolons of its own, so the text is edited in place and never rebuilt. */
function withAttribute(text: string, name: string, value: Value): string {
  const word = typeof value === 'boolean' ? (switchWords[name] ?? ['false', 'true'])[Number(value)] : value;
  // The API's `test-decoding` is the plugin `test_decoding`.
  const pair = `${name}=${word === 'test-decoding' ? 'test_decoding' : word}`;
  const old = new RegExp(`(?<=^|;)\\s*${name}\\s*=[^;]*`, 'gi');
  return text.match(old) ? text.replace(old, () => pair) : [text.replace(/;\s*$/, ''), pair].filter(Boolean).join(';');
}

/** Which of an attribute and its typed member wins is not documented, so one that is there has to change too. */
const livesInAttributes = ({ member, path }: EndpointSetting, raw: RawEndpoint) =>
  !member || connectionAttributes(raw.ExtraConnectionAttributes).has(path.toLowerCase());

const holdsSecret = (raw: RawEndpoint) =>
  /pass(word|wd|phrase)|pwd|secret\w*key|token|credential|identified\s+by/i.test(raw.ExtraConnectionAttributes ?? '');

const blockOf = (engine: string) => Object.entries(typedSettings).find(([name]) => name === engine)?.[1];

/** The members of a ModifyEndpoint request that make this change, and no others: nothing else is echoed. */
export function endpointChange(raw: RawEndpoint, side: Side, engine: string, change: Settings) {
  const members: Settings = {};
  let attributes: string | undefined;
  for (const setting of endpointSettingsFor(side, engine)) {
    const value = change[setting.path];
    if (value === undefined) continue;
    if (setting.member) members[setting.member] = value;
    if (!livesInAttributes(setting, raw)) continue;
    if (holdsSecret(raw)) throw new ServiceError('Its connection attributes hold a credential.', 'refused');
    attributes = withAttribute(attributes ?? raw.ExtraConnectionAttributes ?? '', setting.path, value);
  }
  const block = Object.keys(members).length > 0 && blockOf(engine);
  return { ExtraConnectionAttributes: attributes, ...(block && { [block]: members }) };
}

export function readEndpointSettings(
  raw: RawEndpoint,
  side: Side,
  engine: string,
): Pick<Endpoint, 'settings' | 'besideSecret' | 'usesAsm' | 'skipsForeignKeys'> {
  const block = blockOf(engine);
  const members = new Map<string, unknown>(Object.entries((block && raw[block]) ?? {}));
  const attributes = connectionAttributes(raw.ExtraConnectionAttributes);
  const settings = endpointSettingsFor(side, engine).flatMap((setting) => {
    const value =
      typed(setting, attributes.get(setting.path.toLowerCase())) ?? typed(setting, members.get(setting.member ?? ''));
    return value === undefined ? [] : [[setting.path, value] as const];
  });
  return {
    settings: Object.fromEntries(settings),
    besideSecret: holdsSecret(raw)
      ? endpointSettingsFor(side, engine).flatMap((setting) => (livesInAttributes(setting, raw) ? setting.path : []))
      : undefined,
    usesAsm: attributes.has('asm_server') || Boolean(members.get('AsmServer')),
    skipsForeignKeys: /foreign_key_checks\s*=\s*0|session_replication_role\s*(=|to)\s*'?replica/i.test(
      `${raw.ExtraConnectionAttributes} ${members.get('AfterConnectScript')}`,
    ),
  };
}
