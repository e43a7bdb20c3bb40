import { includes, type Mappings, renamer, selector } from './mappings.ts';
import { fullName, type TableName } from './tables.ts';

export interface Writer {
  mappings: Mappings;
  /** The TargetSchema setting, which overrides every schema name. */
  targetSchema?: string;
  /** The source tables, once DMS has listed them. Before a first start there are only the patterns. */
  tables?: TableName[];
}

const isPattern = (table: TableName) => fullName(table).includes('%');

/** Names that fit both patterns, if any do: `ord%` and `%s` meet in `ord%%s`. */
const meetings = (a: string, b: string) => (a.includes('%') && b.includes('%') ? [a, b, a + b, b + a] : [a, b]);

function possibleTables(a: Writer, b: Writer): TableName[] {
  const [ours = [], theirs = []] = [a, b].map(({ mappings }) =>
    includes(mappings).map(({ schema, name }) => ({ schema, name: name.replaceAll('[_]', '_') })),
  );
  const meeting = ours
    .filter(isPattern)
    .flatMap((one) =>
      theirs
        .filter(isPattern)
        .flatMap((other) =>
          meetings(one.schema, other.schema).flatMap((schema) =>
            meetings(one.name, other.name).map((name) => ({ schema, name })),
          ),
        ),
    );
  return [...(a.tables ?? []), ...(b.tables ?? []), ...ours, ...theirs, ...meeting];
}

/** The target tables that two tasks on one target database both write, or may: a name can hold a wildcard. */
export function sharedTables(a: Writer, b: Writer): string[] {
  const possible = possibleTables(a, b);
  // One task's rename can land on what the other selects by that very name, in either letter case.
  const landed = [a, b]
    .flatMap((writer) => possible.map(renamer(writer.mappings)))
    .flatMap((table) => [table, { schema: table.schema.toUpperCase(), name: table.name.toUpperCase() }]);
  const written = ({ mappings, tables, targetSchema }: Writer) =>
    (tables ?? [...possible, ...landed].filter(selector(mappings)))
      .map(renamer(mappings))
      .map(({ schema, name }) => fullName({ schema: targetSchema || schema, name }).toLowerCase());
  const theirs = new Set(written(b));
  return [...new Set(written(a))].filter((name) => theirs.has(name));
}
