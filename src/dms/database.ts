import type { Metrics } from './metrics.ts';
import type { Side } from './settings/endpoint-catalogue.ts';

export const sides: readonly Side[] = ['source', 'target'];

/** The RDS, Aurora or DocumentDB database behind an endpoint. */
export interface Database {
  id: string;
  /** RDS's own name for it, such as `aurora-postgresql`. */
  engine: string;
  engineVersion?: string;
  class?: string;
  status: string;
  cluster: boolean;
  /** For a cluster: it has an instance in a second zone. */
  multiAz: boolean;
  /** 0 when automated backups are off. */
  backupDays: number;
  /** Changes that are asked for and not yet in force, by RDS's names for them, such as `MultiAZ`. */
  pending: string[];
  /** It is a read replica, or a cluster's reader. */
  replica: boolean;
  /** Absent for a cluster, whose storage grows by itself. */
  storageBytes?: number;
  /** In UTC, as `sun:05:00-sun:06:00`. */
  maintenanceWindow?: string;
  /** Those that were asked for, of the instance that the endpoint reaches. */
  metrics: Metrics;
}

/** A side is absent when its host is not an RDS address, or when `unknown` says why it could not be read. */
export interface Databases extends Partial<Record<Side, Database>> {
  unknown: string[];
}

export interface AwsHost {
  region: string;
  kind: 'instance' | 'cluster' | 'proxy' | 'redshift';
}

/** What an AWS database's address gives away. */
export function awsHost(server: string | undefined): AwsHost | undefined {
  const [, label = '', region, service] =
    /\.([\w-]+)\.([a-z]+(?:-[a-z]+)+-\d+)\.(rds|docdb|redshift(?:-serverless)?)\.amazonaws\.com\.?$/.exec(
      server?.toLowerCase() ?? '',
    ) ?? [];
  if (!region) return undefined;
  if (service?.startsWith('redshift')) return { region, kind: 'redshift' };
  if (label.startsWith('proxy-')) return { region, kind: 'proxy' };
  return { region, kind: label.startsWith('cluster-') ? 'cluster' : 'instance' };
}
