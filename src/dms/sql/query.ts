import type { TopicName } from './topics.ts';

/** The parts of a query that depend on the task, already quoted. */
export interface Subject {
  /** A condition that holds when this column names one of the task's schemas. */
  inScope(column: string): string;
  controlTable(name: string): string;
}

export type Queries = Partial<Record<TopicName, (subject: Subject) => string>>;

/** DMS makes these tables alike on every relational target. The counts leave out statements and keys, which are row data. */
export const controlQueries = (column: (name: string) => string): Queries => ({
  exceptions: ({ controlTable }) => `
SELECT ${column('TABLE_OWNER')}, ${column('TABLE_NAME')}, COUNT(*) AS errors, MAX(${column('ERROR_TIME')}) AS latest
FROM ${controlTable('awsdms_apply_exceptions')}
GROUP BY ${column('TABLE_OWNER')}, ${column('TABLE_NAME')}
ORDER BY errors DESC;`,
  validation: ({ controlTable }) => `
SELECT ${column('TABLE_OWNER')}, ${column('TABLE_NAME')}, ${column('FAILURE_TYPE')}, COUNT(*) AS failures
FROM ${controlTable('awsdms_validation_failures_v1')}
GROUP BY ${column('TABLE_OWNER')}, ${column('TABLE_NAME')}, ${column('FAILURE_TYPE')}
ORDER BY failures DESC;`,
});
