// The worker's half of `autoResume`. src/tracking/auto-resumes.ts has the overview.

import { uniq } from 'es-toolkit';
import { mayOfferResume } from '../diagnosis/fixes.ts';
import { latencyMetrics } from '../dms/metrics.ts';
import { phase } from '../dms/phase.ts';
import { inForce } from '../dms/settings/values.ts';
import type { Config, Migration } from '../migration/migration.ts';
import type { Job, Queue } from '../ports.ts';
import { isUnderWay } from '../runs/run.ts';
import type { RunServices } from '../runs/step-kind.ts';
import type { RunStore } from '../runs/store.ts';
import { failureCause } from '../signals/passing-failure.ts';
import { timeLeft } from '../signals/time-left.ts';
import { need, type Snapshot } from '../snapshot/snapshot.ts';
import { MOST_TRIES, resumesByItself, storedTries, triesFor, witnessed } from '../tracking/auto-resumes.ts';
import { stopDate } from '../tracking/observe.ts';
import { sealStore } from '../tracking/seals.ts';
import { type Baseline, baselines } from '../tracking/set-ups.ts';
import { type TaskRecord, taskRecords } from '../tracking/task-record.ts';
import { Refusal } from '../util/refusal.ts';
import { HOUR, plural } from '../util/units.ts';
import { BOT } from '../view/view.ts';
import { type DraftPart, toRun } from './draft.ts';
import { differingFields, setUpOf } from './drift/set-up.ts';
import { objectionsTo } from './guards/index.ts';
import { loadsSomething } from './hazards.ts';
import { previewParts, refuseIfHeld } from './proposals/proposal.ts';
import { proposeResume } from './proposals/start.ts';

type AutoResumeJob = Extract<Job, { kind: 'auto-resume' }>;

interface Services extends RunServices {
  config: Pick<Config, 'migrations' | 'readOnly'>;
  storedRuns: RunStore;
  queue: Queue;
}

/** What keeps the bot's hands off every task of the migration. */
async function migrationVeto(
  { store, storedRuns, config }: Services,
  migration: Migration,
): Promise<string | undefined> {
  if (config.readOnly) return 'dmsbot has been switched to read-only.';
  const [open, seals] = await Promise.all([storedRuns.open(), sealStore(store).all()]);
  const cutover = open.find((run) => run.exclusive && run.migration === migration.name && isUnderWay(run));
  if (cutover) return `"${cutover.title}" is under way.`;
  return [...seals.values()].some(({ seal }) => seal?.migration === migration.name && !seal.replacedBy)
    ? `${migration.name} has been cut over.`
    : undefined;
}

/**
 * Any unaccepted edit means that a person is at work on the task. It is compared afresh, as a tick may not have seen
 * it yet. The instance is left out, since maintenance itself changes that.
 */
function isEdited(snapshot: Snapshot, { expected, found }: Baseline): boolean {
  return differingFields(expected, { ...found, ...setUpOf(snapshot) }).some(({ aspect }) => aspect !== 'instance');
}

/** Refuses wherever a person would have something to decide. */
function proposeTry(
  snapshot: Snapshot,
  migration: Migration,
  record: TaskRecord | undefined,
  baseline: Baseline | undefined,
  failedAt: number,
): DraftPart {
  const { task } = snapshot;
  const { runs, stop } = need(snapshot, 'history');
  const [other] = runs;
  if (other) throw new Refusal(`"${other.title}" is under way.`);
  if (task.serverless) throw new Refusal('The connections of a Serverless replication cannot be tested first.');
  if (!mayOfferResume(snapshot)) throw new Refusal('It is, or may be, a reverse task.');
  if (stop?.at === failedAt) throw new Refusal(`Someone approved "${stop.title}".`);
  if (baseline && isEdited(snapshot, baseline))
    throw new Refusal('It was changed outside the bot, and nobody has accepted that.');
  // The log may name another cause, and is the only trace of a stop that began and ended between two ticks.
  if (!inForce(need(snapshot, 'settings'), 'EnableLogging'))
    throw new Refusal('Logging is off, so it cannot tell whether someone was stopping the task.');
  need(snapshot, 'logs');

  const cause = failureCause(snapshot, failedAt, record ? witnessed(record, failedAt) : {});
  if (cause.kind === 'stopped') throw new Refusal('It failed while it was being stopped from outside the bot.');
  if (cause.kind === 'lasting') throw new Refusal(`${cause.meaning}, which does not pass by itself.`);
  if (cause.kind !== 'passing') throw new Refusal('Its cause is not one that is known to pass.');
  if (timeLeft(snapshot, migration.logRetention).atMost <= 0) throw new Refusal("The source's logs may have expired.");

  const proposal = proposeResume(snapshot, migration);
  refuseIfHeld(snapshot, proposal);
  if (loadsSomething(proposal.mayLoad ?? []))
    throw new Refusal('A resume would load tables again, which can erase them.');
  return {
    snapshot,
    proposal: {
      ...proposal,
      steps: [{ kind: 'test-endpoints' }, ...proposal.steps],
      facts: [['Cause', cause.meaning], ...(proposal.facts ?? [])],
    },
  };
}

/** Makes one try, or notes why there will be none. The job may come twice, or after the task has moved on. */
export async function autoResume(services: Services, job: AutoResumeJob): Promise<void> {
  const { dms, store, clock, config, storedRuns, queue } = services;
  const migration = config.migrations.find(({ name }) => name === job.migration);
  if (!migration || !resumesByItself(migration)) return;
  const wanted = new Map(job.tasks.map((each) => [each.arn, each]));
  const failedAt = (arn: string) => wanted.get(arn)?.failedAt ?? 0;

  const { tasks } = await dms.listTasks(migration.account, [...wanted.keys()]);
  const [snapshots, known, meant, veto] = await Promise.all([
    dms.collect(tasks, [...previewParts, 'logs'], { metrics: latencyMetrics, window: 2 * HOUR }),
    taskRecords(store, migration.account).all(),
    Promise.all(tasks.map(({ arn }) => baselines(store).get(arn))),
    migrationVeto(services, migration),
  ]);

  const reasons = new Map<string, string>();
  const proposed = snapshots.flatMap((snapshot, index) => {
    const { arn } = snapshot.task;
    if (phase(snapshot.task) !== 'failed' || (stopDate(snapshot.task) ?? failedAt(arn)) !== failedAt(arn)) return [];
    try {
      if (veto) throw new Refusal(veto);
      return proposeTry(
        snapshot,
        migration,
        known.find((record) => record.arn === arn),
        meant[index],
        failedAt(arn),
      );
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      reasons.set(arn, error.message);
      return [];
    }
  });
  const effects = proposed.map(({ snapshot }) => ({ snapshot, work: 'resume' as const, loads: [] }));
  for (const [arn, [objection]] of await objectionsTo(
    { ...services, migrations: config.migrations },
    migration,
    effects,
  ))
    if (objection) reasons.set(arn, objection.reason);

  /** True if this job has the try. Of two jobs for one try, the first to write counts. */
  async function note(arn: string): Promise<boolean> {
    const reason = reasons.get(arn);
    const cancelled = await wasCancelled(services, arn, failedAt(arn));
    const stored = await storedTries(store).update(arn, (old) => {
      const tries = triesFor(old, failedAt(arn));
      if (tries.length !== wanted.get(arn)?.tries) return old;
      if (reason || cancelled)
        return { tries, declined: { failedAt: failedAt(arn), reason: reason ?? 'Someone cancelled its last try.' } };
      return { tries: [...tries, { at: clock.now(), run: job.id }] };
    });
    return stored?.tries.at(-1)?.run === job.id && !reason;
  }
  const arns = uniq([...reasons.keys(), ...proposed.map(({ snapshot }) => snapshot.task.arn)]);
  const ours = new Set(await Promise.all(arns.map(async (arn) => (await note(arn)) && arn)));
  const parts = proposed.filter(({ snapshot }) => ours.has(snapshot.task.arn));
  const [first, second] = parts;
  if (!first) return;

  const number = 1 + Math.max(...parts.map(({ snapshot }) => wanted.get(snapshot.task.arn)?.tries ?? 0));
  const title = `Resume ${second ? plural(parts.length, 'task') : first.snapshot.task.name} automatically (try ${number} of ${MOST_TRIES})`;
  const command = `resume ${parts.map(({ snapshot }) => snapshot.task.name).join(' ')}`;
  const now = clock.now();
  const run = toRun({ parts, title }, migration, { id: job.id, user: BOT, command }, now);
  const approved = { at: now, what: 'approved', by: BOT, text: `\`autoResume\` is on for ${migration.name}` } as const;
  await storedRuns.add({ ...run, state: 'approved', thread: job.thread, events: [...run.events, approved] });
  await queue.send({ kind: 'run', id: run.id });
}

/** A person who cancels a try has taken the failure on. */
async function wasCancelled({ store, storedRuns }: Services, arn: string, failedAt: number): Promise<boolean> {
  const last = (await storedTries(store).get(arn))?.tries.at(-1);
  return last !== undefined && last.at >= failedAt && (await storedRuns.get(last.run))?.cancelled !== undefined;
}
