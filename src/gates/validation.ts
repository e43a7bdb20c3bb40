import { sameDatabase } from '../dms/endpoint.ts';
import { inForce } from '../dms/settings/values.ts';
import type { Snapshot } from '../dms/snapshot.ts';
import { fullName, type Table } from '../dms/tables.ts';
import { hasCdc, isRunning } from '../dms/task.ts';
import { some } from '../dms/units.ts';
import { markerTest } from './counters.ts';
import { type Evidence, fail, type Gate, marking, unknown, withPart } from './gate.ts';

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

const witnessOf = (snapshot: Snapshot) => ({
  snapshot,
  filters: JSON.stringify(snapshot.mappings.value?.rules.flatMap(({ filters }) => filters ?? [])),
  states: new Map(snapshot.tables.value?.map((table) => [fullName(table), table.validation])),
});
type Witness = ReturnType<typeof witnessOf>;

/** Tasks that filter one table by range list it alike, so another task's word counts only for the same rows. */
function speaksFor(other: Witness, { snapshot, filters }: Witness): boolean {
  const [ours, theirs] = [snapshot.endpoints.value, other.snapshot.endpoints.value];
  const isSamePair =
    ours && theirs && sameDatabase(ours.source, theirs.source) && sameDatabase(ours.target, theirs.target);
  return Boolean(isSamePair) && ['[]', filters].includes(other.filters);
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

function validated(snapshot: Snapshot, tables: Table[], validators: Witness[], { freeze, limits }: Evidence) {
  const { settings, endpoints } = snapshot;
  const engine = [endpoints.value?.source.engine, endpoints.value?.target.engine].find((each = '') =>
    CANNOT_VALIDATE.includes(each),
  );
  if (engine) {
    const problem = `cannot be validated: DMS has no validation for ${engine}`;
    return [unknown(snapshot, 'validation-unsupported', problem, YOURSELF, marking(tables.map(fullName)))];
  }

  // Statistics keep their last validation state after validation is turned off.
  const itself = witnessOf(snapshot);
  const isOff = settings.value && !inForce(settings.value, 'EnableValidation');
  const witnesses = [...(isOff ? [] : [itself]), ...validators.filter((other) => speaksFor(other, itself))];
  const isMarker = markerTest(limits.markerTable);
  const found = tables
    .filter((table) => !isMarker(table))
    .map(fullName)
    .flatMap((name) => {
      const states = witnesses.flatMap(({ states }) => states.get(name) ?? []);
      return (states.length > 0 ? states : [undefined]).map((state) => ({ name, fault: faultOf(state) }));
    });

  // Rows are always pending under load. Once the tasks are stopped, only a difference is news.
  const counts = (id: string) =>
    freeze?.handover ? id === 'validation-mismatched' : freeze !== undefined || id !== 'validation-pending';
  return [
    ...Object.entries(faults).map(([id, [block, problem, action]]) => {
      const marks = Object.fromEntries(
        found.flatMap(({ name, fault }) => (fault?.[0] === id ? [[name, fault[1]]] : [])),
      );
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
    const validators = evidence.validators.filter(isValidating);
    const witnesses = validators.map(witnessOf);
    return [
      ...evidence.forward.flatMap((snapshot) =>
        withPart(snapshot, 'tables', (tables) => validated(snapshot, tables, witnesses, evidence)),
      ),
      ...validators.flatMap((snapshot) => withPart(snapshot, 'tables', () => hidesLobs(snapshot))),
    ];
  },
  notes: ({ validators }) =>
    validators.map(
      (each) => !isValidating(each) && `${each.task.name} is not validating changes now, so it counts for no table.`,
    ),
};
