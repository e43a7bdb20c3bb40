import { lint } from '../../diagnosis/lint.ts';
import { type Mappings, mappingsSchema } from '../../dms/mappings.ts';
import { Refusal } from '../../dms/refusal.ts';
import { need, type Snapshot } from '../../dms/snapshot.ts';

const MOST_PROBLEMS = 3;

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Refusal('That is not valid JSON.');
  }
}

/** What DMS would refuse is refused here, before the task has been stopped for it. */
export function readNewMappings(text: string, snapshot: Snapshot): Mappings {
  const mappings = parse(text);
  const { source, target } = need(snapshot, 'endpoints');
  const errors = lint({
    mappings,
    source: source.engine,
    target: target.engine,
    migrationType: snapshot.task.migrationType,
  })
    .filter(({ severity }) => severity === 'critical')
    .map(({ title, evidence }) => `${title}: ${evidence.join(' ')}`);
  const { data } = mappingsSchema.safeParse(mappings);
  if (data && errors.length === 0) return data;
  const more = errors.length > MOST_PROBLEMS ? ['`dmsbot lint` lists the rest.'] : [];
  throw new Refusal(['Those mappings need mending.', ...errors.slice(0, MOST_PROBLEMS), ...more].join(' '));
}
