export interface Point {
  at: number;
  value: number;
}

/** Oldest first, one point a minute, with gaps where CloudWatch has none. */
export type Series = Point[];

interface Metric {
  name: string;
  /** Those of a `database` are in the Snapshot's `databases` part, for an endpoint that is on RDS. */
  of: 'task' | 'instance' | 'database';
  /** Serverless publishes only some of the task metrics, and one of its own. */
  serverless?: 'too' | 'only';
}

/** Lags and latencies are in seconds, rates in rows a second, and sizes in bytes, unless a comment says otherwise. */
export const metrics = {
  sourceLag: { name: 'CDCLatencySource', of: 'task', serverless: 'too' },
  targetLag: { name: 'CDCLatencyTarget', of: 'task', serverless: 'too' },
  backlog: { name: 'CDCIncomingChanges', of: 'task', serverless: 'too' },
  readRate: { name: 'CDCThroughputRowsSource', of: 'task', serverless: 'too' },
  applyRate: { name: 'CDCThroughputRowsTarget', of: 'task', serverless: 'too' },
  loadRate: { name: 'FullLoadThroughputRowsTarget', of: 'task', serverless: 'too' },
  /** KB a second. */
  loadBandwidth: { name: 'FullLoadThroughputBandwidthTarget', of: 'task', serverless: 'too' },
  inMemoryForSource: { name: 'CDCChangesMemorySource', of: 'task' },
  onDiskForSource: { name: 'CDCChangesDiskSource', of: 'task' },
  inMemoryForTarget: { name: 'CDCChangesMemoryTarget', of: 'task' },
  onDiskForTarget: { name: 'CDCChangesDiskTarget', of: 'task' },
  /** 100 for each core. */
  taskCpu: { name: 'CPUUtilization', of: 'task' },
  /** MB. */
  taskMemory: { name: 'MemoryUsage', of: 'task' },
  validationFailed: { name: 'ValidationFailedOverallCount', of: 'task' },
  validationSuspended: { name: 'ValidationSuspendedOverallCount', of: 'task' },
  validationPending: { name: 'ValidationPendingOverallCount', of: 'task' },
  /** Rows a minute. */
  validationRate: { name: 'ValidationAttemptedRecordCount', of: 'task' },
  capacityUsed: { name: 'CapacityUtilization', of: 'task', serverless: 'only' },

  instanceCpu: { name: 'CPUUtilization', of: 'instance' },
  freeMemory: { name: 'FreeableMemory', of: 'instance' },
  swap: { name: 'SwapUsage', of: 'instance' },
  freeDisk: { name: 'FreeStorageSpace', of: 'instance' },
  diskQueue: { name: 'DiskQueueDepth', of: 'instance' },
  /** Bytes a second. */
  networkIn: { name: 'NetworkReceiveThroughput', of: 'instance' },

  databaseCpu: { name: 'CPUUtilization', of: 'database' },
  databaseFreeMemory: { name: 'FreeableMemory', of: 'database' },
  databaseFreeDisk: { name: 'FreeStorageSpace', of: 'database' },
  readLatency: { name: 'ReadLatency', of: 'database' },
  writeLatency: { name: 'WriteLatency', of: 'database' },
  /** The WAL that the most backward slot holds. */
  slotLag: { name: 'OldestReplicationSlotLag', of: 'database' },
  slotSpill: { name: 'ReplicationSlotDiskUsage', of: 'database' },
  /** -1 while the replica is not replicating. */
  replicaLag: { name: 'ReplicaLag', of: 'database' },
  binlogReplicaLag: { name: 'AuroraBinlogReplicaLag', of: 'database' },
} as const satisfies Record<string, Metric>;

export type MetricName = keyof typeof metrics;

/** A name is absent when it was not asked for, or CloudWatch would not give it. */
export type Metrics = Partial<Record<MetricName, Series>>;

export const allMetrics = Object.keys(metrics) as MetricName[];
export const latencyMetrics: MetricName[] = ['sourceLag', 'targetLag'];

/** Every place where a change can wait inside DMS. Serverless publishes only the first. */
export const backlogMetrics: MetricName[] = [
  'backlog',
  'inMemoryForSource',
  'onDiskForSource',
  'inMemoryForTarget',
  'onDiskForTarget',
];

/** Whether DMS publishes it for this kind of task. */
export function isPublished(name: MetricName, serverless: boolean): boolean {
  const metric: Metric = metrics[name];
  if (metric.of === 'database') return false;
  return serverless ? metric.serverless !== undefined : metric.serverless !== 'only';
}
