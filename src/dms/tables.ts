export interface TableName {
  schema: string;
  name: string;
}

export type TableState = 'queued' | 'loading' | 'loaded' | 'errored' | 'cancelled' | 'missing' | 'unknown';

export interface Table extends TableName {
  state: TableState;
  /** Rows read so far. DMS gives no expected total, and counts rows that never committed. */
  rows: number;
  /** Rows that failed to load. DMS counts them only for a DynamoDB target. */
  rejected?: number;
  /** Inserts, updates, deletes and DDL statements captured. */
  changes: number;
  /** The DDL statements among them. */
  ddls?: number;
  /** Those that the target must find a row for: updates and deletes. */
  rewrites?: number;
  loadStartedAt?: number;
  loadFinishedAt?: number;
  validation?: { state: string; pending: number; failed: number; suspended: number };
}

export const fullName = (table: TableName): string => `${table.schema}.${table.name}`;

export const inState = (tables: Table[], ...states: TableState[]): Table[] =>
  tables.filter((table) => states.includes(table.state));

/** The tables that a resume loads from row 0. It keeps finished tables and does not retry errored ones. */
export const unfinished = (tables: Table[]): Table[] => inState(tables, 'queued', 'loading', 'cancelled', 'unknown');
