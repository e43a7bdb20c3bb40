import type { Migration } from '../../dms/migration.ts';
import { phaseInWords } from '../../dms/phase.ts';
import { Refusal } from '../../dms/refusal.ts';
import type { Settings } from '../../dms/settings/values.ts';
import { timeLeftInWords } from '../../dms/signals.ts';
import type { PartName, Snapshot } from '../../dms/snapshot.ts';
import { isRunning } from '../../dms/task.ts';
import { fingerprint, fingerprintParts, sighting } from '../fingerprint.ts';
import type { Loads } from '../hazards.ts';
import type { Action, Run } from '../run.ts';

/** What every preview looks at. */
export const previewParts: PartName[] = [...fingerprintParts, 'tables', 'metrics', 'history'];

/** Past this many, a preview approves the load as a whole, and the Run does not store their names. */
const MOST_NAMED_TABLES = 200;

/** A change, worked out from a snapshot and not yet stored. */
export interface Proposal extends Partial<Run['preview']> {
  title: string;
  steps: Action[];
  onAbort?: Action[];
  mayLoad?: Loads;
  mayPass?: string;
  isStop?: boolean;
  /** The settings that tables would load under, where the Run changes them first. */
  settings?: Settings;
}

export interface Request {
  id: string;
  user: string;
  command: string;
}

export function toRun(proposal: Proposal, snapshot: Snapshot, migration: Migration, request: Request): Run {
  const { title, steps, onAbort = [], mayLoad = [], mayPass, isStop = false } = proposal;
  const { risks = [], changes = [], facts = [], confirmWith } = proposal;
  const { task, at } = snapshot;
  const toStep = (action: Action) => ({ action, tasks: [task.arn], outcomes: {} });
  return {
    id: request.id,
    title,
    command: request.command,
    migration: migration.name,
    channel: migration.channel,
    logRetention: migration.logRetention,
    askedBy: request.user,
    expiresAt: at + migration.approveWithin,
    preview: { risks, changes, facts, confirmWith },
    twoPerson: migration.twoPerson,
    isStop,
    tasks: [
      {
        arn: task.arn,
        name: task.name,
        account: task.account,
        fingerprint: fingerprint(snapshot),
        mayLoad: mayLoad.length > MOST_NAMED_TABLES ? 'any' : mayLoad,
        mayPass,
        wasRunning: isRunning(task),
        seen: sighting(task, at),
      },
    ],
    steps: steps.map(toStep),
    onAbort: onAbort.map(toStep),
    cursor: 0,
    state: 'proposed',
    events: [{ at, what: 'asked', by: request.user, text: request.command }],
  };
}

export const notNow = ({ task }: Snapshot): Refusal =>
  new Refusal(`${task.name} is ${phaseInWords(task)}. Try again when it has settled.`);

export const timeLeftFact = (snapshot: Snapshot, { logRetention }: Migration): [string, string] => [
  'Time left to resume',
  timeLeftInWords(snapshot, logRetention),
];
