import { phase, phaseInWords } from '../../dms/phase.ts';
import { hasCdc, isAtRest, isRunning } from '../../dms/task.ts';
import type { Migration } from '../../migration/migration.ts';
import { ownStop } from '../../signals/own-stop.ts';
import { timeLeft, timeLeftInWords } from '../../signals/time-left.ts';
import type { Snapshot } from '../../snapshot/snapshot.ts';
import { resumesByItself } from '../../tracking/auto-resumes.ts';
import { Refusal } from '../../util/refusal.ts';
import { timeAndDay } from '../../util/times.ts';
import { duration, MINUTE, some } from '../../util/units.ts';
import { present } from '../../view/view.ts';
import { loadsSomething, reloadRisk, tablesToLoad } from '../hazards.ts';
import { resumesAt } from '../timed-stop.ts';
import { type Proposal, timeLeftFact } from './proposal.ts';

/** A resume is not instant, and on Serverless it can take this long. */
const TIME_TO_RESUME = 20 * MINUTE;

const notRunning = ({ task }: Snapshot) =>
  new Refusal(`${task.name} is not running: it is ${phaseInWords(task)}, so there is nothing to stop.`);

export function proposeStop(snapshot: Snapshot, migration: Migration): Proposal {
  const { task, history, endpoints } = snapshot;
  const others = history.value?.runs.map(({ title }) => title) ?? [];
  // A stopped task may be in the middle of a Run that is about to resume it.
  const mayResumeItself = resumesByItself(migration) && phase(task) === 'failed';
  const wasLeftStopped = ownStop(snapshot)?.failedAt !== undefined;
  if (isAtRest(task) && others.length === 0 && !mayResumeItself && !wasLeftStopped) throw notRunning(snapshot);

  const mayLoad = tablesToLoad(snapshot);
  const interrupts = !isAtRest(task) && loadsSomething(mayLoad);
  return {
    title: `Stop ${task.name}`,
    isStop: true,
    steps: [{ kind: 'stop' }],
    mayLoad,
    risks: interrupts ? [reloadRisk(snapshot)] : [],
    confirmWith: interrupts ? task.name : undefined,
    facts: present([
      ['Now', phaseInWords(task)],
      timeLeftFact(snapshot, migration),
      hasCdc(task) &&
        endpoints.value?.source.engine === 'postgres' && [
          'While stopped',
          'its replication slot keeps WAL on the source, whose disk will fill',
        ],
      history.value?.watched?.role?.direction === 'reverse' && [
        'The way back',
        'while it is stopped, no write on the target reaches the old source',
      ],
      mayResumeItself && ['Afterwards', 'the bot will not resume it by itself'],
      wasLeftStopped && ['Paging', 'nobody is paged about the resume that failed'],
      others.length > 0 && ['Pauses', some(others)],
    ]),
  };
}

/** Its time counts from the stop. On a task that a timed stop holds, it replaces that one, and counts from the approval. */
export function proposeTimedStop(snapshot: Snapshot, migration: Migration, span: number): Proposal {
  const { task } = snapshot;
  const earlier = isAtRest(task) ? resumesAt(snapshot) : undefined;
  if (!isRunning(task) && !earlier) throw notRunning(snapshot);
  // A stopped task uses up its time while the preview waits, too.
  const margin = TIME_TO_RESUME + (earlier ? migration.approveWithin : 0);
  if (span + margin > timeLeft(snapshot, migration.logRetention).atMost) {
    throw new Refusal(
      `${task.name} could not be sure to resume after ${duration(span)}. ${timeLeftInWords(snapshot, migration.logRetention)} ${earlier ? 'The approval and the' : 'A'} resume can take ${duration(margin)} of that. Choose a shorter stop.`,
    );
  }
  const stop = proposeStop(snapshot, migration);
  const resumes = earlier
    ? `${duration(span)} after the approval, instead of at ${timeAndDay(earlier)}`
    : `${duration(span)} after it has stopped`;
  return {
    ...stop,
    title: `Stop ${task.name} for ${duration(span)}`,
    steps: [{ kind: 'stop' }, { kind: 'stay-stopped', span }, { kind: 'resume' }],
    risks: loadsSomething(stop.mayLoad ?? []) ? [reloadRisk(snapshot)] : [],
    facts: [['Resumes by itself', resumes], ...(stop.facts ?? [])],
  };
}
