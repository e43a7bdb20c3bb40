import type { Endpoint as RawEndpoint } from '@aws-sdk/client-database-migration-service';
import type { Endpoint } from '../dms/endpoint.ts';
import {
  type EndpointSetting,
  endpointSettingsFor,
  type Side,
  typedSettings,
} from '../dms/settings/endpoint-catalogue.ts';
import type { Value } from '../dms/settings/setting.ts';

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

export function readEndpointSettings(
  raw: RawEndpoint,
  side: Side,
  engine: string,
): Pick<Endpoint, 'settings' | 'usesAsm' | 'skipsForeignKeys'> {
  const block = Object.entries(typedSettings).find(([name]) => name === engine)?.[1];
  const members = new Map<string, unknown>(Object.entries((block && raw[block]) ?? {}));
  const attributes = connectionAttributes(raw.ExtraConnectionAttributes);
  const settings = endpointSettingsFor(side, engine).flatMap((setting) => {
    const value =
      typed(setting, attributes.get(setting.path.toLowerCase())) ?? typed(setting, members.get(setting.member ?? ''));
    return value === undefined ? [] : [[setting.path, value] as const];
  });
  return {
    settings: Object.fromEntries(settings),
    usesAsm: attributes.has('asm_server') || Boolean(members.get('AsmServer')),
    skipsForeignKeys: /foreign_key_checks\s*=\s*0|session_replication_role\s*(=|to)\s*'?replica/i.test(
      `${raw.ExtraConnectionAttributes} ${members.get('AfterConnectScript')}`,
    ),
  };
}
