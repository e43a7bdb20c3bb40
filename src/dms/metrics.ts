export interface Point {
  at: number;
  value: number;
}

/** Oldest first, one point a minute, with gaps where CloudWatch has none. */
export type Series = Point[];

interface Metric {
  name: string;
  of: 'task' | 'instance';
  /** Serverless publishes only some of the task metrics, and one of its own. */
  serverless?: 'too' | 'only';
}

export const metrics = {
  sourceLag: { name: 'CDCLatencySource', of: 'task', serverless: 'too' },
  targetLag: { name: 'CDCLatencyTarget', of: 'task', serverless: 'too' },
  backlog: { name: 'CDCIncomingChanges', of: 'task', serverless: 'too' },
  readRate: { name: 'CDCThroughputRowsSource', of: 'task', serverless: 'too' },
  applyRate: { name: 'CDCThroughputRowsTarget', of: 'task', serverless: 'too' },
  loadRate: { name: 'FullLoadThroughputRowsTarget', of: 'task', serverless: 'too' },
  onDiskForTarget: { name: 'CDCChangesDiskTarget', of: 'task' },
  capacityUsed: { name: 'CapacityUtilization', of: 'task', serverless: 'only' },
  instanceCpu: { name: 'CPUUtilization', of: 'instance' },
  freeMemory: { name: 'FreeableMemory', of: 'instance' },
  swap: { name: 'SwapUsage', of: 'instance' },
  freeDisk: { name: 'FreeStorageSpace', of: 'instance' },
} as const satisfies Record<string, Metric>;

export type MetricName = keyof typeof metrics;

/** A name is absent when it was not asked for, or CloudWatch would not give it. */
export type Metrics = Partial<Record<MetricName, Series>>;

export const allMetrics = Object.keys(metrics) as MetricName[];
export const latencyMetrics: MetricName[] = ['sourceLag', 'targetLag'];

export function isPublished(name: MetricName, serverless: boolean): boolean {
  const metric: Metric = metrics[name];
  return serverless ? metric.serverless !== undefined : metric.serverless !== 'only';
}
