// Which differences the bot made itself. A change accounts for the values that it sent, and for nothing else that
// happened while it was open: a cutover or a two-stop load is open for days.
import { findSetting } from '../../dms/settings/catalogue.ts';
import type { Value } from '../../dms/settings/setting.ts';
import { type Action, allSteps, type Run } from '../../runs/run.ts';
import { STALE_FOR } from '../../runs/step-kind.ts';
import type { Aspect, SetUp } from '../../tracking/set-ups.ts';
import { type Maybe, present } from '../../view/view.ts';
import type { Change } from '../record.ts';
import { differingFields, OTHER, type SetUpField, valueIn } from './set-up.ts';

type Values = Record<string, Value | undefined>;

/** What one write was to bring about. */
interface Written {
  aspect: Aspect;
  to: Values;
  /** What it replaced, where that is on record. */
  from?: Values;
  /** The other keys that DMS may change along with these. */
  carries?(key: string): boolean;
}

export interface OwnWrite extends Written {
  at: number;
  /** Until then, a Describe may not show it yet. */
  settlesAt: number;
}

function writtenBy(action: Action, change: Change): Maybe<Written>[] {
  const { settings, mappings, endpoint } = change;
  switch (action.kind) {
    case 'modify':
      return [
        settings && { aspect: 'settings', ...settings, carries: (key) => !findSetting(key) },
        mappings && {
          aspect: 'mappings',
          to: { digest: mappings.to },
          from: { digest: mappings.from },
          carries: () => true,
        },
      ];
    case 'modify-endpoint':
      return [
        endpoint && {
          aspect: endpoint.side,
          to: action.back ? endpoint.from : endpoint.to,
          from: action.back ? endpoint.to : endpoint.from,
          carries: (key) => key.startsWith(OTHER),
        },
      ];
    case 'move':
      return [{ aspect: 'instance', to: { arn: action.instance.arn }, carries: () => true }];
    case 'resize': {
      const asked = present([
        action.class && ['ReplicationInstanceClass', action.class],
        action.storageGb && ['AllocatedStorage', action.storageGb],
      ]);
      return [
        { aspect: 'instance', to: Object.fromEntries([...action.pending.map((each) => each.split(' ')), ...asked]) },
      ];
    }
    case 'move-window':
      return [{ aspect: 'instance', to: { MaintenanceWindow: action.window } }];
    case 'set-capacity':
      return [{ aspect: 'task', to: { capacity: `${action.min} to ${action.max} DCU` } }];
    default:
      return [];
  }
}

/** One task carries these steps for all the tasks of the change. */
const forAllTasks: Action['kind'][] = ['modify-endpoint', 'resize', 'move-window'];

/** Oldest first. A write with no clear answer counts, as it may have been made. */
export function ownWrites(runs: Run[], arn: string, instanceArn: string | undefined, now: number): OwnWrite[] {
  const writes = runs.flatMap((run) =>
    allSteps(run).flatMap(({ action, outcomes }) => {
      const outcome = forAllTasks.includes(action.kind) ? Object.values(outcomes)[0] : outcomes[arn];
      // A new maintenance window stops nothing, so its change does not name every task of the instance.
      const isOfInstance = 'instanceArn' in action && action.instanceArn === instanceArn;
      const subject = outcome?.sent && (run.tasks.find((task) => task.arn === arn) ?? (isOfInstance && run.tasks[0]));
      if (!subject || !outcome.sent) return [];
      const times = { at: outcome.sent.at, settlesAt: (outcome.endedAt ?? now) + STALE_FOR };
      return present(writtenBy(action, subject.change ?? {})).map((written) => ({ ...written, ...times }));
    }),
  );
  return writes.sort((a, b) => a.at - b.at);
}

/** A guard sees a task with the mappings that its change is about to give it. */
export const plannedMappings = ({ mappings }: Change, at: number): OwnWrite[] =>
  present(writtenBy({ kind: 'modify' }, { mappings })).map((written) => ({ ...written, at, settlesAt: at }));

const isSame = (a: Value | undefined, b: Value | undefined) => String(a) === String(b);

const shows = (setUp: SetUp, { aspect, to }: Written) =>
  Object.entries(to).every(([key, value]) => isSame(valueIn(setUp, { aspect, key }), value));

/** A stale reply can show what a write replaced, and nothing else. */
const mayPredate = (setUp: SetUp, { aspect, from = {} }: Written) =>
  Object.entries(from).every(([key, value]) => isSame(valueIn(setUp, { aspect, key }) ?? value, value));

/** New mappings are made from the present ones. If those had drifted, the new ones carry the drift on. */
function buildsOn(expected: SetUp, found: SetUp, writes: OwnWrite[]): boolean {
  const last = writes.reduce(
    (digest, { from, to }) => (from?.digest === digest ? to.digest : digest),
    expected.mappings?.digest,
  );
  return last === found.mappings?.digest;
}

/** The differences that these writes made. Undefined while it is too early to tell. */
export function ownFields(
  expected: SetUp,
  last: SetUp,
  found: SetUp,
  writes: OwnWrite[],
  now: number,
): SetUpField[] | undefined {
  const isUnsettled = ({ aspect }: SetUpField) => {
    const recent = writes.filter((write) => write.aspect === aspect && now < write.settlesAt);
    const newest = recent.at(-1);
    return newest && !shows(found, newest) && recent.some((write) => mayPredate(found, write));
  };
  if (differingFields(last, found).some(isUnsettled)) return undefined;

  return differingFields(expected, found).filter((field) => {
    const { aspect, key } = field;
    if (aspect === 'mappings') return buildsOn(expected, found, writes);
    const all = writes.filter((write) => write.aspect === aspect);
    // What was done to the instance that a task has left says nothing about the one that it is on.
    const ofAspect = all.slice(
      Math.max(
        0,
        all.findLastIndex(({ to }) => aspect === 'instance' && 'arn' in to),
      ),
    );
    const write = ofAspect.findLast(({ to }) => key in to);
    if (write) return isSame(valueIn(found, field), write.to[key]);
    // Only what appears together with the write itself.
    const isNew = valueIn(last, field) !== valueIn(found, field);
    return isNew && ofAspect.some((each) => each.carries?.(key) && shows(found, each) && !shows(last, each));
  });
}
