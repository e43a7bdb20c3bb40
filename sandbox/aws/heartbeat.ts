import * as z from 'zod';
import { type Operation, operation } from './operation.ts';

/** Nothing reads the metric back. The call itself, in `aws.calls`, is the heartbeat. */
export const heartbeat: Record<string, Operation> = {
  PutMetricData: operation(
    z.object({ Namespace: z.string(), MetricData: z.array(z.object({ MetricName: z.string() })).min(1) }),
    () => ({}),
  ),
};
