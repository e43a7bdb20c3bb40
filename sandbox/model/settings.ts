export type Json = Record<string, unknown>;

const isSection = (value: unknown): value is Json =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** As DMS merges them: a key that is left out keeps its value. */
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
