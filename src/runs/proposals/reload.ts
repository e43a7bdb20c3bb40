import { matcher } from '../../dms/migration.ts';
import { phaseInWords } from '../../dms/phase.ts';
import { didYouMean, Refusal } from '../../dms/refusal.ts';
import { inForce } from '../../dms/settings/values.ts';
import { need, type Snapshot } from '../../dms/snapshot.ts';
import { fullName, inState, type Table } from '../../dms/tables.ts';
import { hasLoad, isRunning } from '../../dms/task.ts';
import { count, plural, some } from '../../dms/units.ts';
import { present } from '../../view/view.ts';
import { prepEffect } from '../hazards.ts';
import { BATCH } from '../steps/reload.ts';
import type { Proposal } from './proposal.ts';

/** The Run stores their names. */
const MOST_TABLES = 1000;
const MOST_SHOWN = 20;

/** As typed, and failing that in any letter case: two tables can differ in case alone. */
function named(tables: Table[], word: string): Table[] {
  if (/[*%]/.test(word)) {
    const fits = matcher([word.replaceAll('%', '*')]);
    const found = tables.filter((table) => fits(fullName(table)) || fits(table.name));
    if (found.length > 0) return found;
  }
  const spelt = (fold: (name: string) => string) =>
    tables.filter((table) => [fullName(table), table.name].some((name) => fold(name) === fold(word)));
  const exact = spelt(String);
  const found = exact.length > 0 ? exact : spelt((name) => name.toLowerCase());
  if (found.length > 1) throw new Refusal(`Which table? \`${word}\` could be ${some(found.map(fullName))}.`);
  if (found.length > 0) return found;
  throw new Refusal(
    `The task has no table \`${word}\`. ${didYouMean(word, tables.map(fullName), 'Write it as schema.table.')}`,
  );
}

const failsValidation = ({ validation }: Table) =>
  Boolean(
    validation && (validation.failed + validation.suspended > 0 || /error|mismatch|suspend/.test(validation.state)),
  );

function choose(snapshot: Snapshot, words: string[], validateOnly: boolean): Table[] {
  const { name } = snapshot.task;
  const all = need(snapshot, 'tables');
  const errored = validateOnly ? all.filter(failsValidation) : inState(all, 'errored');
  const picked = words.flatMap((word) => (word.toLowerCase() === 'errored' ? errored : named(all, word)));
  const tables = words.length > 0 ? [...new Set(picked)] : all;
  if (tables.length === 0)
    throw new Refusal(`${name} has no ${words.length > 0 ? 'errored ' : ''}tables, so there is nothing to do.`);
  if (tables.length > MOST_TABLES)
    throw new Refusal(
      `That is ${plural(tables.length, 'table')}, and one Run takes ${count(MOST_TABLES)}. Name fewer, as in \`sales.*\`.`,
    );
  const busy = inState(tables, 'queued', 'loading').map(fullName);
  if (busy.length > 0)
    throw new Refusal(
      `${some(busy)} of ${name} ${busy.length > 1 ? 'are' : 'is'} loading already. Wait, or name the others.`,
    );
  return tables;
}

export function proposeReload(snapshot: Snapshot, words: string[], validateOnly: boolean): Proposal {
  const { task } = snapshot;
  const settings = need(snapshot, 'settings');
  if (!isRunning(task))
    throw new Refusal(
      `${task.name} is ${phaseInWords(task)}. DMS does this only on a running task, so resume it first.`,
    );
  if (!hasLoad(task))
    throw new Refusal(`${task.name} is a cdc task, and DMS reloads and revalidates only on one that loads.`);
  if (validateOnly && !inForce(settings, 'EnableValidation'))
    throw new Refusal(`Validation is off on ${task.name}. Turn it on with \`set ${task.name} EnableValidation=on\`.`);
  if (!validateOnly && inForce(settings, 'ValidationOnly'))
    throw new Refusal(`${task.name} only validates, and loads nothing. Use \`reload ${task.name} validate\`.`);

  const chosen = choose(snapshot, words, validateOnly);
  const names = chosen.map(fullName);
  const which = `${names.length === 1 ? names[0] : plural(names.length, 'table')} of ${task.name}`;
  const reload = {
    kind: 'reload',
    validateOnly,
    tables: chosen.map(({ schema, name }) => ({ schema, name })),
    after: need(snapshot, 'tables').reduce((newest, { loadStartedAt = 0 }) => Math.max(newest, loadStartedAt), 0),
  } as const;
  const facts = present<[string, string]>([
    names.length > 1 && ['Tables', some(names, MOST_SHOWN)],
    names.length > BATCH && ['Sent in', `${Math.ceil(names.length / BATCH)} batches, as DMS takes ${BATCH} at a time`],
  ]);
  if (validateOnly)
    return {
      title: `Revalidate ${which}`,
      steps: [reload],
      facts: [...facts, ['Effect', 'rows are compared again; none is changed']],
    };

  const rows = chosen.reduce((total, table) => total + table.rows, 0);
  return {
    title: `Reload ${which}`,
    steps: [reload, { kind: 'follow-reload' }],
    mayLoad: names,
    confirmWith: task.name,
    risks: [`${which} will load from row 0 (${count(rows)} rows last time). ${prepEffect(snapshot)}`],
    facts: [
      ...facts,
      ['Mind', 'DMS reuses the table definition that it has, so a reload can fail after DDL on the source'],
    ],
  };
}
