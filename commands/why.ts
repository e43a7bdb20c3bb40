import { z } from 'zod';
import { type Diagnosis, diagnose, diagnosisParts } from '../src/diagnosis/diagnose.ts';
import type { Finding } from '../src/diagnosis/rule.ts';
import { dataAge, fixButton, lagChart } from '../src/diagnosis/views.ts';
import type { OwnedTask } from '../src/dms/migration.ts';
import { isReplicating, phase, phaseInWords } from '../src/dms/phase.ts';
import { lag, lagInWords } from '../src/dms/signals.ts';
import type { Snapshot } from '../src/dms/snapshot.ts';
import { buttons, cannotSee, list, note, present, type Tone, text, type View, view } from '../src/view/view.ts';
import { type Context, readCommand, snapshotOf } from './command.ts';
import { rate } from './rate.ts';
import { matching, named, noSuchTask, type Scope, select } from './scope.ts';

const FILLER = new Set(
  `a all am are behind being broken did does down everything failed failing falling go going has high is isn't it it's its
  lag lagging latency load long migration my not now on our running slow slowly so still stop stopped stuck task taking that
  the there they things this too very was we what with wrong`.split(/\s+/),
);

/** "why is orders-2 so slow?" names one task; "why is it slow?" names none. */
function tasksAskedAbout(scope: Scope, words: string[]): OwnedTask[] {
  const candidates = words
    .map((word) => word.replace(/[?!.,]+$/, ''))
    .filter(
      (word) => word && (!FILLER.has(word.toLowerCase()) || (words.length === 1 && named(scope, word).length > 0)),
    );
  const known = candidates.filter((word) => matching(scope, word).length > 0);
  return select(scope, known.length > 0 ? known : candidates);
}

async function worstOf(context: Context, tasks: OwnedTask[]): Promise<OwnedTask | undefined> {
  return (tasks.length > 1 ? await rate(context, tasks) : tasks)[0];
}

function verdict(snapshot: Snapshot, findings: Finding[]): [Tone, string] {
  const { task } = snapshot;
  const [cause] = findings;
  if (cause)
    return [
      findings.some(({ severity }) => severity === 'critical') ? 'critical' : cause.severity,
      `${task.name} · ${cause.title}`,
    ];
  if (!isReplicating(task))
    return [
      phase(task) === 'loading' ? 'busy' : 'info',
      `${task.name} is ${phaseInWords(task)}, and no fault was found`,
    ];
  return lag(snapshot).target
    ? ['good', `${task.name} is healthy`]
    : ['warning', `Cannot tell how ${task.name} is doing`];
}

function whyView(snapshot: Snapshot, { findings, unknown }: Diagnosis): View {
  const [cause, ...others] = findings;
  const { source, target } = lag(snapshot);
  return view(
    ...verdict(snapshot, findings),
    text(...(cause?.evidence ?? [target && `Target lag ${lagInWords(target)}; source lag ${lagInWords(source)}.`])),
    text(cause?.advice && [{ strong: 'Next: ' }, cause.advice]),
    list(
      ...others.map(({ severity, title, evidence, advice }) => ({
        tone: severity,
        title: { strong: title },
        lines: present([...evidence, advice]),
      })),
    ),
    isReplicating(snapshot.task) && lagChart(snapshot),
    cannotSee(unknown),
    note(dataAge([snapshot])),
    buttons(
      fixButton(
        snapshot.task.name,
        findings.find(({ fix }) => fix),
      ),
    ),
  );
}

export const why = readCommand({
  name: 'why',
  usage: '[task]',
  summary: 'Why a task is slow or stuck, with the evidence',
  details: 'With no task, it explains the one that is worst off. Plain words work too.',
  examples: ['why is it slow?', 'why orders-2'],
  who: 'anyone',
  args: z.array(z.string()),
  async run(words, context) {
    const scope = await context.scope();
    const worst = await worstOf(context, tasksAskedAbout(scope, words));
    if (!worst) throw noSuchTask(scope, undefined);
    const snapshot = await snapshotOf(context, worst.task, diagnosisParts);
    const diagnosis = diagnose(snapshot, worst.migration?.alerts.latency);
    return { data: { task: worst.task.name, ...diagnosis }, view: whyView(snapshot, diagnosis) };
  },
});
