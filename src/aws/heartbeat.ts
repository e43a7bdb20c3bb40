import { PutMetricDataCommand } from '@aws-sdk/client-cloudwatch';
import type { Clients } from './clients.ts';
import { call } from './errors.ts';

/** The alarm in serverless.yml goes off when this metric stops coming. */
export async function publishHeartbeat({ cloudWatch }: Clients, table: string): Promise<void> {
  const beat = { MetricName: 'Heartbeat', Dimensions: [{ Name: 'Table', Value: table }], Value: 1 };
  await call('cloudwatch:PutMetricData', () =>
    cloudWatch.send(new PutMetricDataCommand({ Namespace: 'dmsbot', MetricData: [beat] })),
  );
}
