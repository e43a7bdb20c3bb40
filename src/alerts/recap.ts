// For whoever takes over: what is open, what is due next, what happened and who did what. The digest is one of a day.
import { countBy, uniqBy } from 'es-toolkit';
import { isReplicating, phase } from '../dms/phase.ts';
import { hasCdc, isRunning, neverRan } from '../dms/task.ts';
import { limitsFor } from '../migration/alert-policy.ts';
import type { Migration } from '../migration/migration.ts';
import type { Store } from '../ports.ts';
import { runView } from '../runs/registry.ts';
import { approval, hasEnded, isUnderWay, type Run, type RunEvent } from '../runs/run.ts';
import { runStore } from '../runs/store.ts';
import { byTone, health, isOffDuty, troubleInWords } from '../signals/health.ts';
import { lag } from '../signals/lag.ts';
import { ownStop } from '../signals/own-stop.ts';
import { deadlineEvents, timeLeft } from '../signals/time-left.ts';
import type { Snapshot } from '../snapshot/snapshot.ts';
import { type TaskRecord, taskRecords } from '../tracking/task-record.ts';
import { count, duration, plural, seconds } from '../util/units.ts';
import {
  cannotSee,
  facts,
  type Inline,
  inlines,
  list,
  type Maybe,
  present,
  type Text,
  type Tone,
  text,
  thread,
  view,
} from '../view/view.ts';
import { asStopped } from './conditions/state.ts';
import { type Incident, incidentStore, openAlerts, worstFirst } from './incident.ts';
import { type Entry, incidentEntries, journal } from './journal.ts';
import { type Silence, silenceStore } from './silences.ts';
import { headline, responseInWords, toneOf } from './views.ts';

/** What the bot has on record for a period. A terminal has none of it. */
export interface OnRecord {
  incidents: Incident[];
  entries: Entry[];
  silences: Silence[];
  runs: Run[];
  tasks: TaskRecord[];
  /** Changes that were too many to read. */
  unread: number;
}

const MOST_RUNS = 100;

export async function readRecords(
  store: Store,
  migrations: Migration[],
  since: number,
  now: number,
): Promise<OnRecord> {
  const runs = runStore(store);
  const ofEach = async <T>(read: (migration: Migration) => Promise<T[]>) =>
    (await Promise.all(migrations.map(read))).flat();
  const [incidents, entries, silences, tasks, listed] = await Promise.all([
    ofEach((migration) => incidentStore(store, migration).list()),
    ofEach((migration) => journal(store, migration).list()),
    ofEach((migration) => silenceStore(store, migration).list(now)),
    ofEach((migration) => taskRecords(store, migration.account).all()),
    ofEach(async ({ channel, name }) =>
      (await runs.listed(channel)).filter(({ migration, closedAt = since }) => migration === name && closedAt >= since),
    ),
  ]);
  // The open ones first: a load that has waited for days is the oldest, and matters most.
  const wanted = listed
    .toSorted((a, b) => Number(Boolean(a.closedAt)) - Number(Boolean(b.closedAt)))
    .slice(0, MOST_RUNS);
  return { incidents, entries, silences, tasks, runs: await runs.read(wanted), unread: listed.length - wanted.length };
}

export interface RecapInput {
  /** Opens the first line: "The last 8h". */
  title: string;
  since: number;
  now: number;
  tasks: { snapshot: Snapshot; migration?: Migration }[];
  onRecord?: OnRecord;
  unknown: string[];
}

interface Item {
  at: number;
  tone: Tone;
  text: string;
  by?: string;
  lines: Maybe<Text>[];
}

const deeds: Partial<Record<RunEvent['what'], string>> = {
  asked: 'asked',
  approved: 'approved',
  answered: 'done',
  paused: 'paused',
  cancelled: 'cancelled',
};

function runItem(run: Run): Item {
  const [{ tone, text }] = runView(run);
  const acts = run.events.flatMap(({ what, by }) => (by && deeds[what] ? [[deeds[what], by] as const] : []));
  const people = uniqBy(acts, String).flatMap(([deed, by], index): Inline[] => [
    `${index > 0 ? ' · ' : ''}${deed} by `,
    { mention: by },
  ]);
  return { at: run.events[0]?.at ?? 0, tone, text, by: run.askedBy, lines: [people] };
}

function entryItem({ at, until = at, text, by, tone }: Entry): Item {
  const lines = [by ? ['by ', { mention: by }] : until > at && `Over after ${duration(until - at)}`];
  return { at, tone, text, by, lines };
}

/** With no store, DMS still dates each task's last start, stop and load. */
function datedByDms({ task }: Snapshot): Entry[] {
  const dates = { started: task.startedAt, stopped: task.stoppedAt, 'finished loading': task.loadFinishedAt };
  return Object.entries(dates).flatMap(([what, at]) => (at ? { at, tone: 'info', text: `${task.name} ${what}` } : []));
}

function happened({ since, tasks, onRecord }: RecapInput): Item[] {
  const entries = onRecord
    ? [...onRecord.entries, ...onRecord.incidents.flatMap(incidentEntries)]
    : tasks.flatMap(({ snapshot }) => datedByDms(snapshot));
  // A preview that nobody approved changed nothing.
  const runs = onRecord?.runs.filter((run) => hasEnded(run) && approval(run)) ?? [];
  return [...entries.filter(({ at, until = at }) => until >= since).map(entryItem), ...runs.map(runItem)].sort(
    (a, b) => a.at - b.at,
  );
}

function stillOpen({ onRecord, now }: RecapInput): Item[] {
  const incidents = (onRecord?.incidents ?? []).flatMap((incident) => {
    const alerts = openAlerts(incident);
    const [worst] = alerts;
    return worst ? [{ incident, alerts, worst }] : [];
  });
  return [
    ...incidents
      .sort((a, b) => worstFirst(a.worst, b.worst))
      .map(({ incident, alerts, worst }) => ({
        at: incident.from,
        tone: toneOf(worst),
        text: headline(alerts),
        lines: [responseInWords(incident, now) || (worst.level !== 'info' && 'Nobody has acknowledged it')],
      })),
    ...(onRecord?.runs ?? []).filter((run) => !hasEnded(run)).map(runItem),
  ];
}

interface Deadline {
  at: number;
  text: string;
}

function taskDeadlines(snapshot: Snapshot, record: TaskRecord | undefined, retention?: number): Maybe<Deadline>[] {
  const { task, at } = snapshot;
  if (isRunning(task) || neverRan(task) || isOffDuty(snapshot) || (!hasCdc(task) && phase(task) === 'load complete'))
    return [];
  const resumesAt = ownStop(snapshot)?.until;
  const { deadlines } = timeLeft(
    asStopped({ snapshot, record: { stop: record?.stop ?? { at: task.stoppedAt ?? at } } }, 0),
    retention,
  );
  return [
    ...deadlines.map(({ code, ms }) => ({
      at: at + ms,
      text: `${task.name} must be running, or ${deadlineEvents[code]}`,
    })),
    record?.autoResume?.dueAt && { at: record.autoResume.dueAt, text: `the bot tries to resume ${task.name}` },
    resumesAt && { at: resumesAt, text: `${task.name} resumes from its timed stop` },
  ];
}

/** Soonest first. */
function deadlines({ tasks, onRecord, now }: RecapInput): Deadline[] {
  const records = new Map(onRecord?.tasks.map((record) => [record.arn, record]));
  return present<Deadline>([
    ...tasks.flatMap(({ snapshot, migration }) =>
      taskDeadlines(snapshot, records.get(snapshot.task.arn), migration?.logRetention),
    ),
    ...(onRecord?.runs ?? []).map(
      (run) => run.state === 'proposed' && { at: run.expiresAt, text: `the preview "${run.title}" expires` },
    ),
    ...(onRecord?.runs ?? []).map(
      (run) =>
        isUnderWay(run) &&
        run.cutover?.abortBy && {
          at: run.cutover.abortBy,
          text: `the time to abort "${run.title}", if traffic has not switched`,
        },
    ),
    ...(onRecord?.silences ?? []).map(({ pattern, until }) => ({ at: until, text: `the silence of ${pattern} ends` })),
  ])
    .filter(({ at }) => at > now)
    .sort((a, b) => a.at - b.at);
}

const MOST_SHOWN = { open: 6, happened: 8, inThread: 100, deadlines: 3 };

const asList = (items: Item[]) =>
  list(
    ...items.map(({ at, tone, text, lines }) => ({
      tone,
      title: text,
      lines: [[{ time: at }, ...present(lines).flatMap((line) => [' · ', ...inlines(line)])]],
    })),
  );

const heading = (strong: string, items: unknown[]) => items.length > 0 && text({ strong });

const plainly = ({ at, tone, text, by }: Item) => ({ at: new Date(at).toISOString(), tone, text, by: by ?? null });

export function recap(input: RecapInput) {
  const { title, since, now, tasks, onRecord, unknown } = input;
  const [open, past, due] = [stillOpen(input), happened(input), deadlines(input)];
  const [unwell] = tasks
    .flatMap(({ snapshot, migration }) =>
      health(snapshot, migration && limitsFor(migration.alerts, snapshot.task.name)).troubles.map((trouble) => ({
        task: snapshot.task.name,
        trouble,
      })),
    )
    .sort((a, b) => byTone(a.trouble.level, b.trouble.level));
  const [slowest] = tasks
    .filter(({ snapshot }) => isReplicating(snapshot.task))
    .flatMap(({ snapshot }) => present([lag(snapshot).total]).map(({ value }) => ({ name: snapshot.task.name, value })))
    .sort((a, b) => b.value - a.value);
  const states = Object.entries(countBy(tasks, ({ snapshot }) => phase(snapshot.task))).map(
    ([each, many]) => `${count(many)} ${each}`,
  );

  const changes = onRecord?.runs.filter((run) => !hasEnded(run)).length ?? 0;
  const incidents = open.length - changes;
  const openInWords = present([
    incidents && plural(incidents, 'open incident'),
    changes && plural(changes, 'open change'),
  ]).join(', ');
  const tones = present<Tone>([
    ...open.map(({ tone }) => tone),
    unwell?.trouble.level,
    (unknown.length > 0 || tasks.length === 0) && 'warning',
  ]);
  const hasMore = open.length > MOST_SHOWN.open || past.length > MOST_SHOWN.happened;
  const more = (items: Item[], most: number) => (items.length > most ? `, ${most} of ${count(items.length)}` : '');
  const [next, ...later] = due
    .slice(0, MOST_SHOWN.deadlines)
    .map(({ at, text }): Inline[] => [`in ${duration(at - now)} (`, { time: at }, `): ${text}`]);

  return {
    data: {
      since: new Date(since).toISOString(),
      open: open.map(plainly),
      happened: past.map(plainly),
      deadlines: due.map(({ at, text }) => ({ at: new Date(at).toISOString(), text })),
    },
    view: view(
      tones.sort(byTone)[0] ?? 'good',
      `${title}: ${openInWords || (unwell ? troubleInWords(unwell.task, unwell.trouble) : onRecord ? 'nothing is open' : 'no task needs attention')}`,
      facts(
        ['Tasks', states.join(', ') || 'none were found'],
        unwell && ['Worst off', troubleInWords(unwell.task, unwell.trouble)],
        slowest && ['Highest lag', `${seconds(slowest.value)} (${slowest.name})`],
        ['Next deadline', next ?? 'none is known'],
        ...later.map((each): [string, Text] => ['Then', each]),
      ),
      heading(`Open${more(open, MOST_SHOWN.open)}`, open),
      asList(open.slice(0, MOST_SHOWN.open)),
      heading(`What happened${more(past, MOST_SHOWN.happened)}`, past),
      asList(past.slice(-MOST_SHOWN.happened)) ?? text(onRecord && 'Nothing else happened.'),
      cannotSee(
        present([
          ...unknown,
          onRecord?.unread && `${plural(onRecord.unread, 'older change')}: \`/dms audit\` has them all.`,
          !onRecord &&
            'Incidents and changes are on record only in Slack. These are the last start, stop and load of each task.',
        ]),
      ),
      hasMore &&
        thread(
          view(
            'info',
            `${title}, in full`,
            heading('Open', open),
            asList(open.slice(0, MOST_SHOWN.inThread)),
            heading(`What happened${more(past, MOST_SHOWN.inThread)}`, past),
            asList(past.slice(-MOST_SHOWN.inThread)),
          ),
        ),
    ),
  };
}
