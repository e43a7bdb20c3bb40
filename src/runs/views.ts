import { percent, plural, some } from '../dms/units.ts';
import { digest } from '../records.ts';
import {
  type Button,
  buttons,
  diff,
  facts,
  type Inline,
  list,
  type Maybe,
  type Part,
  present,
  type Text,
  type Tone,
  text,
  type View,
  view,
} from '../view/view.ts';
import {
  allSteps,
  currentStep,
  hasEnded,
  needsSecondPerson,
  openQuestions,
  type Run,
  type RunEvent,
  type Step,
} from './run.ts';
import { labelOf } from './steps/index.ts';
import { leftStopped } from './transitions.ts';

/** Ties a Done button to the questions on show, at this step of this Run. */
export const doneToken = (run: Run): string =>
  digest([run.cursor, openQuestions(run).map(({ arn, key }) => [arn, key])]).slice(0, 12);

const cancel = (run: Run): Button => ({ label: 'Cancel', command: `cancel ${run.id}` });

const deeds: Partial<Record<RunEvent['what'], string>> = {
  asked: 'Asked by ',
  approved: 'Approved by ',
  answered: 'Done by ',
  paused: 'Paused by ',
  cancelled: 'Cancelled by ',
};

const people = (run: Run): Text =>
  run.events
    .filter(({ by }) => by)
    .slice(-6)
    .flatMap(({ what, by = '' }, index): Inline[] => [index > 0 ? ' · ' : '', deeds[what] ?? '', { mention: by }]);

const risks = (run: Run) => list(...run.preview.risks.map((risk) => ({ tone: 'warning' as const, title: risk })));

function preview(run: Run): View {
  const risky = run.preview.risks.length > 0;
  const who = needsSecondPerson(run, risky)
    ? 'This can lose data, so another operator must approve'
    : 'Any operator can approve';
  const { confirmWith } = run.preview;
  return view(
    risky ? 'warning' : 'waiting',
    `${run.title}?`,
    diff(...run.preview.changes),
    risks(run),
    facts(
      ...run.preview.facts,
      run.steps.length > 1 && ['Steps', run.steps.map(({ action }) => labelOf(action)).join(' → ')],
    ),
    text(people(run), [`${who}, until `, { time: run.expiresAt }, '.']),
    buttons(
      {
        label: confirmWith ? 'Approve…' : 'Approve',
        command: `approve ${run.id}`,
        style: risky ? 'danger' : 'primary',
        opensForm: Boolean(confirmWith),
      },
      cancel(run),
    ),
  );
}

export const confirmation = (run: Run, problem?: string): View =>
  view(problem ? 'critical' : 'warning', problem ?? `${run.title}?`, risks(run), {
    kind: 'form',
    title: 'Confirm',
    submit: 'Approve',
    command: `approve ${run.id}`,
    fields: [{ name: 'name', label: `Type ${run.preview.confirmWith} to confirm` }],
  });

function stepLine(run: Run, step: Step): Maybe<{ tone: Tone; title: Text }> {
  const outcomes = Object.values(step.outcomes);
  const isCurrent = step === currentStep(run) && !hasEnded(run);
  const has = (result: string) => outcomes.some((outcome) => outcome.result === result);
  const took = isCurrent || has('done') || has('failed');
  if (run.onAbort.includes(step) && !took) return undefined;

  const going = openQuestions(run).length > 0 ? 'waiting' : 'busy';
  const tone = has('failed') ? 'critical' : isCurrent ? going : has('done') ? 'good' : 'info';
  const notes = some([...new Set(outcomes.flatMap(({ note }) => note || []))], 2);
  return { tone, title: notes ? `${labelOf(step.action)}: ${notes}` : labelOf(step.action) };
}

function progress(run: Run): Maybe<Part> {
  const shares = Object.values(currentStep(run)?.outcomes ?? {}).flatMap(({ progress }) => progress ?? []);
  const share = Math.min(...shares);
  return shares.length > 0 && { kind: 'progress', share, label: `${percent(share)}, by DMS's estimate` };
}

function underWay(run: Run): View {
  const [question, ...more] = openQuestions(run);
  const second = needsSecondPerson(
    run,
    openQuestions(run).some(({ risky }) => risky),
  );
  return view(
    question ? 'waiting' : 'busy',
    question ? `${question.title}${more.length > 0 ? `, and ${more.length} more` : ''}` : `${run.title}: in progress`,
    text(
      ...new Set(openQuestions(run).flatMap(({ lines }) => lines)),
      second && 'This can lose data, so the operator who asked cannot answer.',
      run.note,
    ),
    list(...allSteps(run).map((step) => stepLine(run, step))),
    progress(run),
    text(people(run)),
    buttons(
      question && {
        label: `Done: ${question.button}`,
        command: `done ${run.id} ${doneToken(run)}`,
        style: question.risky ? 'danger' : 'primary',
      },
      cancel(run),
    ),
  );
}

const endings: Partial<Record<Run['state'], [Tone, string]>> = {
  done: ['good', 'done'],
  failed: ['critical', 'failed'],
  cancelled: ['info', 'cancelled'],
  expired: ['info', 'expired, nothing was changed'],
  outdated: ['warning', 'not run, nothing was changed'],
};

function ending(run: Run): [Tone, string] {
  const [tone, words] = endings[run.state] ?? ['info', run.state];
  const stopped = run.cursor > 0 ? leftStopped(run).map(({ name }) => name) : [];
  if (stopped.length === 0) return [tone, `${run.title}: ${words}`];
  return [
    'critical',
    `${stopped.length > 1 ? `${plural(stopped.length, 'task')} are` : `${stopped} is`} NOT RUNNING. ${run.title}: ${words}`,
  ];
}

const whereThingsStand = (run: Run): Text[] => run.tasks.map(({ name, seen }) => `${name} is ${seen.words}.`);

function ended(run: Run): View {
  const began = run.cursor > 0;
  const [stopped] = began ? leftStopped(run) : [];
  const changed = run.steps.some(
    ({ action, outcomes }) =>
      action.kind === 'modify' && Object.values(outcomes).some(({ result }) => result === 'done'),
  );
  return view(
    ...ending(run),
    text(
      run.note,
      ...(began ? whereThingsStand(run) : []),
      !began && run.state === 'cancelled' && 'Nothing was changed.',
    ),
    changed && diff(...run.preview.changes),
    began && list(...allSteps(run).map((step) => stepLine(run, step))),
    text(people(run)),
    buttons(
      stopped && { label: `Resume ${stopped.name}`, command: `resume ${stopped.name}`, style: 'primary' },
      began
        ? { label: 'Status', command: `status ${run.tasks.length === 1 ? run.tasks[0]?.name : ''}` }
        : { label: 'Preview again', command: run.command },
    ),
  );
}

export const runView = (run: Run): View =>
  run.state === 'proposed' ? preview(run) : hasEnded(run) ? ended(run) : underWay(run);

/** Events that need a person, as one reply in the Run's thread. */
export function announcement(run: Run, events: RunEvent[]): View {
  const texts = events.filter(({ what }) => what !== 'ended').map((event) => event.text);
  const asker: Inline = { mention: run.askedBy };
  if (hasEnded(run)) {
    const failures = allSteps(run).flatMap(({ outcomes }) =>
      Object.values(outcomes).map(({ result, note }) => result === 'failed' && note),
    );
    return view(...ending(run), text(...texts, run.note, ...new Set(present(failures)), asker));
  }
  const asks = openQuestions(run).length > 0;
  const [first = run.title, ...rest] = texts;
  return view(
    asks ? 'waiting' : 'warning',
    first,
    text(...rest, asks ? [asker, ' It waits for Done, on the first message of this thread.'] : asker),
  );
}
