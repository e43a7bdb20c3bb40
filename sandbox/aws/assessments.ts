import * as z from 'zod';
import { DmsFault, type Task } from '../model/task.ts';
import type { World } from '../model/world.ts';
import { epochSeconds, type Operation, operation } from './operation.ts';

/** Each task's premigration assessments: when each ran, and the status of each of its checks by name. */
export const assessmentRuns = new WeakMap<Task, { at: number; status: string; checks: Record<string, string> }[]>();

const request = z.object({ Filters: z.tuple([z.object({ Name: z.string(), Values: z.array(z.string()) })]) });

function runs({ tasks }: World, { Filters: [{ Name, Values }] }: z.infer<typeof request>) {
  const found = tasks.flatMap((task) =>
    (assessmentRuns.get(task) ?? [])
      .map((run) => ({ ...run, arn: `${task.is.arn.replace(':task:', ':assessment-run:')}${run.at}` }))
      .filter(({ arn }) => Values.includes(Name === 'replication-task-arn' ? task.is.arn : arn)),
  );
  if (found.length === 0) throw new DmsFault('ResourceNotFoundFault', 'No assessment runs found');
  return found;
}

export const assessments: Record<string, Operation> = {
  DescribeReplicationTaskAssessmentRuns: operation(request, (world, input) => ({
    ReplicationTaskAssessmentRuns: runs(world, input).map(({ arn, at, status }) => ({
      ReplicationTaskAssessmentRunArn: arn,
      ReplicationTaskAssessmentRunCreationDate: epochSeconds(at),
      Status: status,
    })),
  })),
  DescribeReplicationTaskIndividualAssessments: operation(request, (world, input) => ({
    ReplicationTaskIndividualAssessments: runs(world, input).flatMap(({ checks }) =>
      Object.entries(checks).map(([IndividualAssessmentName, Status]) => ({ IndividualAssessmentName, Status })),
    ),
  })),
};
