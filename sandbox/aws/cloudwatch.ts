import * as z from 'zod';
import { type Operation, operation } from './operation.ts';

const query = z.object({
  Id: z.string().regex(/^[a-z]\w*$/),
  MetricStat: z.object({
    Metric: z.object({
      Namespace: z.string(),
      MetricName: z.string(),
      Dimensions: z.array(z.object({ Name: z.string(), Value: z.string().min(1) })),
    }),
    Period: z.number().multipleOf(60),
    Stat: z.string(),
  }),
});

const request = z.object({
  MetricDataQueries: z.array(query).min(1).max(500),
  StartTime: z.number(),
  EndTime: z.number(),
  NextToken: z.string().optional(),
});

const MOST_POINTS = 100_800;

export const cloudWatch: Record<string, Operation> = {
  GetMetricData: operation(request, (world, { MetricDataQueries, StartTime, EndTime, NextToken }) => {
    const from = Math.floor(StartTime / 60) * 60_000;
    const first = Number(NextToken ?? 0);
    const next = first + Math.max(1, Math.floor(MOST_POINTS / ((EndTime * 1000 - from) / 60_000)));
    const MetricDataResults = MetricDataQueries.slice(first, next).map(({ Id, MetricStat: { Metric } }) => {
      const dimensions = Object.fromEntries(Metric.Dimensions.map(({ Name, Value }) => [Name, Value]));
      const namespace = 'DBInstanceIdentifier' in dimensions ? 'AWS/RDS' : 'AWS/DMS';
      const all = Metric.Namespace === namespace ? world.points(Metric.MetricName, dimensions) : [];
      const points = all.filter(({ at }) => at >= from && at < EndTime * 1000).reverse();
      return {
        Id,
        StatusCode: 'Complete',
        Timestamps: points.map(({ at }) => at / 1000),
        Values: points.map(({ value }) => value),
      };
    });
    return { MetricDataResults, NextToken: next < MetricDataQueries.length ? String(next) : undefined };
  }),
};
