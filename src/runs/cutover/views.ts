import { isRunning } from '../../dms/task.ts';
import { duration, some } from '../../dms/units.ts';
import {
  type Board,
  blockedGates,
  blockerParts,
  gatesInWords,
  isClear,
  waiveButton,
  waiverParts,
} from '../../gates/board.ts';
import {
  type Button,
  buttons,
  facts,
  type Inline,
  list,
  type Maybe,
  note,
  type Part,
  present,
  type Text,
  type Tone,
  text,
  type View,
  view,
} from '../../view/view.ts';
import {
  currentStep,
  hasEnded,
  openQuestions,
  outcomesOf,
  type Run,
  type RunEvent,
  type Step,
  stepOf,
  WHOLE,
} from '../run.ts';
import {
  boardOf,
  downtime,
  hasReached,
  isDone,
  isOverdue,
  isRehearsal,
  memoOf,
  pinnedArns,
  sealedAt,
  spanOf,
  stepAt,
} from './progress.ts';
import type { Instruction } from './record.ts';
import { endedSteps, recordOf, stepTitle, withMentions } from './timeline.ts';

/** Slack would cut more than this, and half a statement is worse than none. */
const MOST_INLINE_SQL = 5000;

/** These fail in the ordinary course of a drain. */
const DRAINING = ['G10', 'G11', 'G12'];

const isReal = (run: Run) => run.cutover?.mode === 'cutover';
const isAt = (run: Run, moment: 'freeze' | 'switch') => currentStep(run) === stepAt(run, moment);

/** The only place that says so: at the switch of a real cutover, on this step's own look, with nothing in doubt. */
export function isSafeToSwitch(run: Run): boolean {
  const board = boardOf(run);
  return Boolean(
    isReal(run) && !hasEnded(run) && !run.cancelled && !run.note && isAt(run, 'switch') && board && isClear(board),
  );
}

function headline(run: Run, step: Step, board: Board | undefined): [Tone, string] {
  const { title, migration } = run;
  const label = stepTitle(run, step);
  const asks = openQuestions(run).length > 0;
  if (isSafeToSwitch(run)) return ['good', `SAFE TO SWITCH: ${migration}`];
  if (run.note) return ['critical', `NO-GO: ${title} is held up`];
  if (!isReal(run)) return [asks ? 'waiting' : 'busy', `${title}: ${label}`];
  if (
    step.action.kind === 'drain' &&
    !board?.gates.some(({ id, result }) => result === 'fail' && !DRAINING.includes(id))
  )
    return ['busy', `${migration} is draining: not yet safe to switch`];
  if (board && !isClear(board)) return ['critical', `NO-GO: ${title} is blocked by ${blockedGates(board).join(', ')}`];
  if (isAt(run, 'freeze') && asks) return ['waiting', `${migration} is ready to freeze, not yet safe to switch`];
  const warning = downtime(run) && !isDone(stepAt(run, 'switch')) ? ' (not yet safe to switch)' : '';
  return [asks ? 'waiting' : 'busy', `${title}: ${label}${warning}`];
}

function ownerOf({ action }: Step): Inline {
  const owner = 'owner' in action ? action.owner : 'the bot';
  return /^[UWS](?=.*\d)[A-Z0-9]{2,}$/.test(owner) ? { mention: owner } : owner;
}

function workOf(run: Run, step: Step | undefined): Instruction[] {
  if (!step || !('work' in step.action) || openQuestions(run).length === 0) return [];
  return memoOf(step.outcomes[WHOLE]).marker?.work ?? step.action.work;
}

export const said = ({ on, say }: Instruction): Text => (on ? [{ strong: `On ${on}: ` }, say] : say);

function downtimeFact(run: Run): Maybe<[string, Text]> {
  const span = downtime(run);
  if (!span) return undefined;
  const length = duration((span.until ?? run.cutover?.asOf ?? 0) - span.since);
  const label = isRehearsal(run) ? 'Downtime, were it real' : 'Downtime';
  return [label, span.until || hasEnded(run) ? length : [`${length}, since `, { time: span.since }]];
}

const rollBack = (run: Run, urgent: boolean): Maybe<Button> =>
  (isReal(run) || (run.cutover?.mode === 'rollback' && run.state === 'failed')) && {
    label: 'Roll back',
    command: `cutover rollback "${run.migration}"`,
    style: urgent ? 'danger' : undefined,
  };

const REHEARSING = 'This is a rehearsal. Walk through the step, and change nothing in production.';

function live(run: Run, step: Step, done: Maybe<Button>): View {
  const { abortBy, rehearsed = {} } = run.cutover ?? {};
  const board = boardOf(run);
  const [question] = openQuestions(run);
  const label = stepTitle(run, step);
  const work = workOf(run, step);
  const took = rehearsed[label];
  const [tone, verdict] = headline(run, step, board);
  const notes = step.tasks.length > 0 ? some([...new Set(present(outcomesOf([step]).map(({ note }) => note)))], 2) : '';
  const isStuck = Boolean(
    downtime(run) && board?.blockers.some(({ result }) => result === 'fail') && step.action.kind !== 'drain',
  );
  return view(
    isOverdue(run) ? 'critical' : tone,
    isOverdue(run) ? `${verdict}. Past the abort-by time` : verdict,
    text(run.note, isRehearsal(run) && REHEARSING),
    facts(
      [`Step ${run.cursor + 1} of ${run.steps.length}`, `${label}${notes && `: ${notes}`}`],
      ['Owner', ownerOf(step)],
      downtimeFact(run),
      abortBy && !isDone(stepAt(run, 'switch')) && ['Abort by', { time: abortBy }],
      took !== undefined && ['In the rehearsal', duration(took)],
      board && ['Gates', [`${gatesInWords(board)}, at `, { time: board.at }]],
    ),
    ...(board ? blockerParts(board) : []),
    board && waiverParts(board),
    text(
      question && question.title !== label && { strong: question.title },
      ...(question?.lines ?? []),
      ...work.map(said),
      question?.risky && run.twoPerson && 'This can lose data, so the operator who asked cannot answer.',
    ),
    note(
      work.some(({ sql }) => sql) && 'The SQL is in the thread',
      isSafeToSwitch(run) && 'The bot keeps checking. Do not trust a check older than 2 minutes',
    ),
    buttons(
      !run.note && done,
      board && !isRehearsal(run) && waiveButton(board, run.migration),
      (downtime(run) || isOverdue(run)) && rollBack(run, isOverdue(run) || isStuck),
      !(isReal(run) && downtime(run)) && { label: 'Cancel', command: `cancel ${run.id}` },
    ),
  );
}

/** Where an ending leaves the databases, which matters more than how it came about. */
function standing(run: Run): [Tone, string, string] {
  const { title, state, migration } = run;
  const verdict = `${title}: ${state}`;
  if (isRehearsal(run))
    return [
      'info',
      verdict,
      `Nothing was changed.${state === 'done' ? ' A real cutover will show these timings.' : ''}`,
    ];
  if (run.cutover?.mode === 'rollback') {
    const forward = new Set(pinnedArns(run, 'forward'));
    const stopped = run.tasks.filter(({ arn, seen }) => forward.has(arn) && !isRunning(seen)).map(({ name }) => name);
    const sealStays = stepOf(run, 'unseal') && !isDone(stepOf(run, 'unseal'));
    if (state !== 'done')
      return [
        'critical',
        verdict,
        `${sealStays ? 'The forward tasks are still sealed. ' : ''}Check which database takes writes.`,
      ];
    const left =
      stopped.length > 0
        ? ` Not running: ${some(stopped)}. Load again before the next attempt: a resume can replay writes.`
        : '';
    return [left ? 'warning' : 'good', `${migration} is rolled back`, `The source is the primary.${left}`];
  }
  if (isDone(stepAt(run, 'switch')))
    return [
      'good',
      `${migration} is cut over`,
      'The forward tasks stay sealed. `cutover close` lists the clean-up still owed.',
    ];
  if (!hasReached(run, 'freeze'))
    return [state === 'done' ? 'good' : 'info', verdict, 'Nothing was frozen or stopped.'];
  const tasks =
    sealedAt(run) === undefined
      ? 'The forward tasks were not stopped.'
      : 'The forward tasks are sealed, until a rollback lifts that.';
  return ['critical', `${verdict}. Writes may still be FROZEN: do not switch`, tasks];
}

export const timeline = (run: Run): Part | undefined =>
  list(...endedSteps(run).map((step) => ({ title: withMentions(run, recordOf(run, step)) })));

function ended(run: Run): View {
  const [tone, verdict, where] = standing(run);
  const failures = outcomesOf(run.steps).map(({ result, note }) => result === 'failed' && note);
  const isOver = isDone(stepAt(run, 'switch'));
  const last = endedSteps(run).at(-1);
  return view(
    tone,
    verdict,
    text(run.note, ...new Set(failures), where),
    facts((isOver || isRehearsal(run)) && downtimeFact(run), last && ['Ended', { time: spanOf(run, last).until }]),
    note('The record of each step is in the thread'),
    buttons(
      isReal(run) && isOver && { label: 'Close', command: `cutover close "${run.migration}"` },
      (!isReal(run) || hasReached(run, 'freeze')) && rollBack(run, !isOver),
    ),
  );
}

/** The one live message of a cutover, a rehearsal or a rollback that has begun. */
export function cutoverView(run: Run, done: Maybe<Button>): View {
  const step = currentStep(run);
  return step && !hasEnded(run) ? live(run, step, done) : ended(run);
}

/** A copy that is never edited, so it must not say what only the live message can take back. */
export function statusView(run: Run): View {
  const [verdict, ...parts] = cutoverView(run, undefined);
  if (hasEnded(run)) return [verdict, ...parts.filter(({ kind }) => kind !== 'note')];
  const step = currentStep(run);
  return view(
    verdict.tone === 'good' ? 'waiting' : verdict.tone,
    verdict.tone === 'good' || isSafeToSwitch(run)
      ? `${run.title} is at ${step && stepTitle(run, step)}: see its live message`
      : verdict.text,
    ...parts.filter(({ kind }) => kind !== 'note'),
    note('This copy is not kept up to date. Done is on the live message'),
  );
}

export function sqlParts(work: Instruction[]): Maybe<Part>[] {
  const fits = work.reduce((size, { sql = '' }) => size + sql.length, 0) <= MOST_INLINE_SQL && work.length <= 6;
  if (fits) return work.flatMap((each) => [text(said(each)), each.sql && { kind: 'code' as const, code: each.sql }]);
  const content = work.map(
    ({ on, say, sql = '' }) => `-- ${on ? `On ${on}: ` : ''}${say.replaceAll('\n', ' ')}\n${sql}`,
  );
  return [{ kind: 'file', name: 'step.sql', content: `${content.join('\n\n')}\n` }];
}

/** Alarms come first, then what is asked of whom with its SQL, then the record of the steps that have ended. */
export function cutoverAnnouncement(run: Run, events: RunEvent[]): View {
  const texts = (what: RunEvent['what']) => events.filter((event) => event.what === what).map((event) => event.text);
  const records = text(...texts('note').map((record) => withMentions(run, record)));
  const [alarm, ...alarms] = texts('alarm');
  const asker: Inline = { mention: run.askedBy };
  const step = currentStep(run);
  if (!step || hasEnded(run)) {
    const [tone, verdict, where] = standing(run);
    return view(tone, verdict, records, text(...texts('alarm'), where, asker));
  }
  const [question] = texts('question').length > 0 ? openQuestions(run) : [];
  const owner = ownerOf(step);
  const asked = question && [
    text(
      [typeof owner === 'string' ? asker : owner, ' Done is on the first message of this thread.'],
      isRehearsal(run) && REHEARSING,
    ),
    ...sqlParts(workOf(run, step)),
  ];
  if (alarm)
    return view(
      'critical',
      alarm,
      records,
      text(...alarms, !asked && asker),
      ...(asked ?? []),
      buttons(rollBack(run, true)),
    );
  if (!asked) return view('info', `${run.title}: now at ${stepTitle(run, step)}`, records);
  return view('waiting', question.title, records, ...asked);
}
