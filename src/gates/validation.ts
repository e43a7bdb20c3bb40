import { inForce } from '../dms/settings/values.ts';
import type { Snapshot } from '../dms/snapshot.ts';
import { fullName, type Table } from '../dms/tables.ts';
import { hasCdc, isRunning, neverRan } from '../dms/task.ts';
import { some } from '../dms/units.ts';
import { present } from '../view/view.ts';
import { markerTest } from './counters.ts';
import { type Evidence, fail, type Gate, marking, unknown, withPart } from './gate.ts';
import { type Routes, routesOf, share, speaksFor, tablesKept } from './same-rows.ts';

const CANNOT_VALIDATE = ['mongodb', 'documentdb', 'dynamodb', 'kafka', 'kinesis', 'opensearch', 'neptune', 'redis'];
const YOURSELF = 'Compare them yourself, then waive G6.';
const FAILURES = 'Look in awsdms_validation_failures_v1 on the target; mend or reload them.';

const faults = {
  'validation-mismatched': [fail, 'has rows that differ in', FAILURES],
  'validation-suspended': [fail, 'has rows that validation gave up on in', FAILURES],
  'validation-error': [fail, 'could not validate', FAILURES],
  'validation-keyless': [unknown, 'has no key that DMS could validate by in', YOURSELF],
  'validation-off': [unknown, 'does not validate', 'Set `EnableValidation=on`, or run a validation-only task.'],
  'validation-unfinished': [unknown, 'has not finished validating', 'Wait for it.'],
  'validation-pending': [fail, 'still has rows to validate in', 'Wait for it.'],
} as const;
type Fault = keyof typeof faults;

const byState: Record<string, Fault> = {
  'mismatched records': 'validation-mismatched',
  'suspended records': 'validation-suspended',
  'no primary key': 'validation-keyless',
  'table error': 'validation-error',
  error: 'validation-error',
};

/** What is wrong with a table, and by how many rows. A state that is not known to be good is a fault. */
function faultOf(validation: Table['validation']): [Fault, number] | undefined {
  if (!validation) return ['validation-off', 1];
  const { state, pending, failed, suspended } = validation;
  if (failed > 0) return ['validation-mismatched', failed];
  if (suspended > 0) return ['validation-suspended', suspended];
  if (state !== 'validated' && state !== 'pending records') return [byState[state] ?? 'validation-unfinished', 1];
  return pending > 0 || state === 'pending records' ? ['validation-pending', Math.max(1, pending)] : undefined;
}

/** One that has stopped, or that compared the tables only once, speaks for the past. */
const isValidating = ({ task }: Snapshot) => isRunning(task) && hasCdc(task);

/** What a validation-only task says of a table. It no longer compares one that it has suspended. */
const wordOf = (table: Table | undefined) => (table?.state === 'errored' ? undefined : table?.validation);

/** A difference on the target stands, whoever found it and though they have stopped, until the table is loaded again. */
function differenceIn({ snapshot, tables }: Routes, route: string, { loadStartedAt = 0 }: Table) {
  const { validation } = tables.get(route) ?? {};
  const isOutdated = !isRunning(snapshot.task) && loadStartedAt > (snapshot.task.stoppedAt ?? Infinity);
  return validation?.failed && !isOutdated ? [validation] : [];
}

const hidesLobs = (snapshot: Snapshot) =>
  withPart(snapshot, 'settings', (settings) => {
    const partial = ['SkipLobColumns', 'ValidationPartialLobSize'].filter((name) => inForce(settings, name));
    return [
      partial.length > 0 &&
        unknown(
          snapshot,
          'validation-skips-lobs',
          `would not notice a cut LOB, because of ${partial.join(' and ')}`,
          'Compare the longest LOBs on both sides, then waive G6.',
          marking(partial),
        ),
    ];
  });

function validated(snapshot: Snapshot, tables: Table[], validators: Routes[], { freeze, limits }: Evidence) {
  const { settings, endpoints } = snapshot;
  const engine = [endpoints.value?.source.engine, endpoints.value?.target.engine].find((each = '') =>
    CANNOT_VALIDATE.includes(each),
  );
  if (engine && tables.length > 0) {
    const problem = `cannot be validated: DMS has no validation for ${engine}`;
    return [unknown(snapshot, 'validation-unsupported', problem, YOURSELF, marking(tables.map(fullName)))];
  }

  // Statistics keep their last validation state after validation is turned off.
  const itself = routesOf(snapshot);
  const isOff = settings.value && !inForce(settings.value, 'EnableValidation');
  const onTarget = validators.filter((other) => share('target', other, itself));
  const witnesses = onTarget.filter((other) => isValidating(other.snapshot) && speaksFor(other, itself));
  const isMarker = markerTest(limits.markerTable);
  const found = tables
    .filter((table) => !isMarker(table))
    .flatMap((table) => {
      const route = itself.routeOf(table);
      const states = present([!isOff && table.validation, ...witnesses.map(({ tables }) => wordOf(tables.get(route)))]);
      const differences = onTarget.flatMap((other) => differenceIn(other, route, table));
      return [...(states.length > 0 ? states : [undefined]), ...differences].map((state) => ({
        name: fullName(table),
        fault: faultOf(state),
      }));
    });

  // Rows are always pending under load. Once the tasks are stopped, only a difference is news.
  const counts = (id: string) =>
    freeze?.handover ? id === 'validation-mismatched' : freeze !== undefined || id !== 'validation-pending';
  return [
    ...Object.entries(faults).map(([id, [block, problem, action]]) => {
      const sizes = new Map<string, number>();
      for (const { name, fault } of found)
        if (fault?.[0] === id) sizes.set(name, Math.max(fault[1], sizes.get(name) ?? 0));
      const marks = Object.fromEntries(sizes);
      const names = Object.keys(marks);
      return names.length > 0 && counts(id) && block(snapshot, id, `${problem} ${some(names)}`, action, { marks });
    }),
    ...(isOff ? [] : hidesLobs(snapshot)),
  ];
}

export const validation: Gate = {
  id: 'G6',
  name: 'Validation',
  parts: ['tables', 'settings', 'endpoints', 'mappings'],
  check(evidence) {
    const validators = evidence.validators.map(routesOf);
    const kept = tablesKept(evidence);
    return [
      ...evidence.forward.flatMap((snapshot) =>
        withPart(snapshot, 'tables', () => validated(snapshot, kept(snapshot), validators, evidence)),
      ),
      ...evidence.validators
        .filter(({ task }) => !neverRan(task))
        .flatMap((snapshot) => withPart(snapshot, 'tables', () => (isValidating(snapshot) ? hidesLobs(snapshot) : []))),
    ];
  },
  notes: ({ validators }) =>
    validators.map(
      (each) => !isValidating(each) && `${each.task.name} is not validating changes now, so it vouches for no table.`,
    ),
};
