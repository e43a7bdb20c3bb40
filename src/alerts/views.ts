import type { Diagnosis } from '../diagnosis/diagnose.ts';
import { dataAge, fixButton, lagChart } from '../diagnosis/views.ts';
import { phaseInWords } from '../dms/phase.ts';
import { lag, lagInWords } from '../dms/signals.ts';
import type { Snapshot } from '../dms/snapshot.ts';
import { isRunning } from '../dms/task.ts';
import { duration, seconds } from '../dms/units.ts';
import { buttons, list, note, text, type View, view } from '../view/view.ts';
import type { Episode } from './episodes.ts';

export function alertView(snapshot: Snapshot, episode: Episode, { findings: [cause] }: Diagnosis): View {
  const { task } = snapshot;
  const { target } = lag(snapshot);
  const behind = target ? `is ${seconds(target.value)} behind` : `was ${seconds(episode.peak)} behind at worst`;
  return view(
    episode.level,
    `${task.name} ${behind}`,
    !target && text(isRunning(task) ? 'There is no fresh latency figure yet.' : `It is ${phaseInWords(task)} now.`),
    list(cause && { title: { strong: cause.title }, lines: cause.evidence.slice(0, 2) }),
    lagChart(snapshot),
    note(dataAge([snapshot])),
    buttons({ label: 'Why?', command: `why ${task.name}` }, fixButton(task.name, cause)),
  );
}

export const worseView = (snapshot: Snapshot): View =>
  view(
    'critical',
    `${snapshot.task.name} latency is now critical`,
    text(`Target lag ${lagInWords(lag(snapshot).target)}.`),
  );

export const recoveryView = (name: string, { from, until = from, peak }: Episode): View =>
  view(
    'good',
    `${name} has recovered`,
    text(`Latency was high for ${duration(until - from)}, and ${seconds(peak)} at worst.`),
  );
