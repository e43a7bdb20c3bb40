import type { Migration } from '../dms/migration.ts';

/** What is allowed and probably not meant. */
export const configWarnings = (migrations: Migration[]): string[] =>
  migrations
    .filter(({ twoPerson, operators }) => twoPerson && new Set(operators).size === 1 && !operators[0]?.startsWith('S'))
    .map(
      ({ name }) => `migrations.${name}: twoPerson is on with a single operator, so no risky change can be approved.`,
    );
