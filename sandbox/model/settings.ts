import * as z from 'zod';

export type Json = Record<string, unknown>;

const isSection = (value: unknown): value is Json =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** As DMS merges them: a key that is left out keeps its value. A list is replaced whole, which is the worse case. */
export function merged(settings: Json, change: Json): Json {
  const entries = Object.entries(change).map(([key, value]) => {
    const old = settings[key];
    return [key, isSection(old) && isSection(value) ? merged(old, value) : value];
  });
  return { ...settings, ...Object.fromEntries(entries) };
}

export function setting(settings: Json, section: string, key: string): string {
  const values = settings[section];
  return String(isSection(values) ? values[key] : undefined);
}

export const onlyLogLevels = (change: Json): boolean =>
  z.strictObject({ Logging: z.strictObject({ LogComponents: z.array(z.unknown()) }) }).safeParse(change).success;

const inclusion = z.object({
  'rule-action': z.literal('include'),
  'object-locator': z.object({ 'schema-name': z.string(), 'table-name': z.string() }),
});

/** By exact name or `%`, which is all that the model needs. */
export const selects = ({ rules }: Json, table: { schema: string; name: string }): boolean =>
  (Array.isArray(rules) ? rules : []).some((rule) => {
    const locator = inclusion.safeParse(rule).data?.['object-locator'];
    return (
      locator &&
      ['%', table.schema].includes(locator['schema-name']) &&
      ['%', table.name].includes(locator['table-name'])
    );
  });

/** The part of a new task's settings that the model acts on, and the oddities of a real Describe. */
export const defaultSettings: Json = {
  TargetMetadata: {
    TargetSchema: '',
    SupportLobs: true,
    FullLobMode: false,
    LobChunkSize: 64,
    LimitedSizeLobMode: true,
    LobMaxSize: 32,
    BatchApplyEnabled: false,
  },
  FullLoadSettings: {
    TargetTablePrepMode: 'DROP_AND_CREATE',
    StopTaskCachedChangesApplied: false,
    StopTaskCachedChangesNotApplied: false,
    MaxFullLoadSubTasks: 8,
    CommitRate: 10000,
  },
  Logging: {
    EnableLogging: false,
    CloudWatchLogGroup: null,
    CloudWatchLogStream: null,
    LogComponents: ['SOURCE_CAPTURE', 'TARGET_APPLY', 'SORTER'].map((Id) => ({
      Id,
      Severity: 'LOGGER_SEVERITY_DEFAULT',
    })),
  },
  ControlTablesSettings: { historyTimeslotInMinutes: 5, HistoryTimeslotInMinutes: 5 },
  BeforeImageSettings: null,
  LoopbackPreventionSettings: null,
};
