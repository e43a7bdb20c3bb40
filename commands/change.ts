import { latencyMetrics } from '../src/dms/metrics.ts';
import type { Migration } from '../src/dms/migration.ts';
import { type Snapshot, withSettings } from '../src/dms/snapshot.ts';
import { refuseToEraseOthersRows } from '../src/runs/proposals/other-writers.ts';
import { type Proposal, previewParts, toRun } from '../src/runs/proposals/proposal.ts';
import type { Run } from '../src/runs/run.ts';
import { runView } from '../src/runs/views.ts';
import { taskToChange } from './access.ts';
import { type ChannelContext, type Reply, snapshotOf } from './command.ts';

export const runReply = (run: Run): Reply => ({ data: run, view: runView(run), to: 'nobody' });

/** The one way from a command to a change: look afresh, work out the Run, and post its preview. */
export async function preview(
  context: ChannelContext,
  name: string,
  propose: (snapshot: Snapshot, migration: Migration) => Proposal,
): Promise<Reply> {
  const { task, migration } = await taskToChange(context, name);
  const snapshot = await snapshotOf(context, task, previewParts, { metrics: latencyMetrics });
  const proposal = propose(snapshot, migration);
  if (!proposal.isStop)
    await refuseToEraseOthersRows(context.dms, withSettings(snapshot, proposal.settings), proposal.mayLoad ?? []);
  return runReply(await context.runs.propose(toRun(proposal, snapshot, migration, context.request)));
}
