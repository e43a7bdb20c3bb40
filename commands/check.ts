import * as z from 'zod';
import { fixButtons } from '../src/diagnosis/answer.ts';
import { type Diagnosis, preflight, preflightParts } from '../src/diagnosis/diagnose.ts';
import { bySeverity, type Finding } from '../src/diagnosis/finding.ts';
import { findingItem, tallied } from '../src/diagnosis/views.ts';
import { limitsFor } from '../src/dms/alert-policy.ts';
import { Refusal } from '../src/dms/refusal.ts';
import type { Snapshot } from '../src/dms/snapshot.ts';
import { accountKey, hasLoad, type Task } from '../src/dms/task.ts';
import { plural, some } from '../src/dms/units.ts';
import { type Dms, messageOf, type TaskList } from '../src/ports.ts';
import { refuseToEraseOthersRows, WouldErase } from '../src/runs/proposals/other-writers.ts';
import { buttons, cannotSee, list, present, thread, type View, view } from '../src/view/view.ts';
import { readCommand } from './command.ts';
import { examineAll } from './examine.ts';
import { noSuchTask, select } from './scope.ts';

/** More would take minutes of DMS's API allowance, which the console shares. */
const MOST_TASKS = 50;

/** Tasks on one target ask the same questions about their neighbours, and one answer serves them all. */
function remembering(dms: Dms): Dms {
  const lists = new Map<string, Promise<TaskList>>();
  const snapshots = new Map<string, Promise<Snapshot | undefined>>();
  return {
    ...dms,
    listTasks(account) {
      const list = lists.get(accountKey(account)) ?? dms.listTasks(account);
      lists.set(accountKey(account), list);
      return list;
    },
    async collect(tasks, parts) {
      const key = ({ arn }: Task) => `${arn} ${parts}`;
      const unread = tasks.filter((task) => !snapshots.has(key(task)));
      const reading = dms.collect(unread, parts);
      for (const [index, task] of unread.entries())
        snapshots.set(
          key(task),
          reading.then((read) => read[index]),
        );
      return present(await Promise.all(tasks.map((task) => snapshots.get(key(task)))));
    },
  };
}

/** The same test that refuses a start, told before anyone tries one. */
async function sharedTables(dms: Dms, snapshot: Snapshot): Promise<Pick<Diagnosis, 'findings' | 'unknown'>> {
  try {
    if (hasLoad(snapshot.task)) await refuseToEraseOthersRows(dms, [{ snapshot, loads: 'any' }]);
    return { findings: [], unknown: [] };
  } catch (error) {
    const message = messageOf(error);
    if (!(error instanceof WouldErase)) return { findings: [], unknown: [`Other writers of its tables: ${message}`] };
    const finding: Finding = {
      id: 'load-erases-shared-table',
      severity: 'critical',
      confidence: 'certain',
      title: "A load would erase another task's rows",
      evidence: [message],
      fix: { label: 'Load with DO_NOTHING', settings: { 'FullLoadSettings.TargetTablePrepMode': 'DO_NOTHING' } },
    };
    return { findings: [finding], unknown: [] };
  }
}

type Checked = Diagnosis & { task: string };

function oneTask({ task, findings, ruledOut, unknown }: Checked): View {
  const [tone, summary] = tallied(findings);
  const pressing = findings.filter(({ severity }) => severity !== 'info');
  const details = [
    list(...findings.map(findingItem)),
    list(ruledOut.length > 0 && { tone: 'good', title: { strong: 'In order' }, lines: ruledOut }),
  ];
  return view(
    tone === 'good' && unknown.length > 0 ? 'warning' : tone,
    `${task} · ${summary}${unknown.length > 0 ? ' in what could be seen' : ''}`,
    list(
      ...pressing.map(({ severity, title, evidence }) => ({
        tone: severity,
        title: { strong: title },
        lines: evidence.slice(0, 1),
      })),
    ),
    cannotSee(unknown),
    buttons(...fixButtons(task, pressing), { label: 'Queries to run', command: `sql ${task}` }),
    details.some(Boolean) && thread(view('info', `The check of ${task} in full`, ...details)),
  );
}

function manyTasks(checked: Checked[], findings: (Finding & { task: string })[], unknown: string[]): View {
  const [tone, summary] = tallied(findings);
  const kinds = new Map<string, { finding: Finding; tasks: Set<string> }>();
  for (const finding of findings.filter(({ severity }) => severity !== 'info')) {
    const kind = kinds.get(finding.id) ?? { finding, tasks: new Set() };
    kinds.set(finding.id, { ...kind, tasks: kind.tasks.add(finding.task) });
  }
  const worst = findings[0]?.task;
  return view(
    tone === 'good' && unknown.length > 0 ? 'warning' : tone,
    `${plural(checked.length, 'task')} · ${summary}`,
    list(
      ...[...kinds.values()].map(({ finding, tasks }) => ({
        tone: finding.severity,
        title: finding.title,
        lines: [tasks.size === checked.length ? 'All of them' : some([...tasks])],
      })),
    ),
    cannotSee(unknown),
    buttons(worst && { label: `Check ${worst}`, command: `check ${worst}` }),
  );
}

export const check = readCommand({
  name: 'check',
  usage: '[task…]',
  summary: 'What to mend before a start, settings that lose data first',
  details: 'It reads settings, mappings, connection tests, the RDS side and the latest premigration assessment.',
  examples: ['check', 'check orders-1'],
  who: 'anyone',
  args: z.array(z.string()),
  async run(words, context) {
    const scope = await context.scope();
    const tasks = select(scope, words);
    if (tasks.length === 0) throw noSuchTask(scope, undefined);
    if (tasks.length > MOST_TASKS)
      throw new Refusal(`That is ${tasks.length} tasks. Check up to ${MOST_TASKS} at a time, by name or glob.`);
    const dms = remembering(context.dms);
    const snapshots = await examineAll(
      context,
      tasks.map(({ task }) => task),
      preflightParts,
    );
    const checked = await Promise.all(
      snapshots.map(async (snapshot, index): Promise<Checked> => {
        const alerts = tasks[index]?.migration?.alerts;
        const own = preflight(snapshot, alerts && limitsFor(alerts, snapshot.task.name).latency);
        const shared = await sharedTables(dms, snapshot);
        return {
          task: snapshot.task.name,
          ...own,
          findings: [...shared.findings, ...own.findings],
          unknown: [...own.unknown, ...shared.unknown],
        };
      }),
    );
    const [only, ...others] = checked;
    if (only && others.length === 0) return { data: only, view: oneTask(only) };
    const findings = checked
      .flatMap(({ task, findings }) => findings.map((finding) => ({ ...finding, task })))
      .sort(bySeverity);
    const unknown = [...new Set(checked.flatMap((each) => each.unknown))];
    return { data: { findings, unknown }, view: manyTasks(checked, findings, unknown) };
  },
});
