import { z } from 'zod';
import type { MetricName, Metrics, Series } from '../src/dms/metrics.ts';
import { phase, phaseInWords } from '../src/dms/phase.ts';
import { lag, lagInWords } from '../src/dms/signals.ts';
import { unseen } from '../src/dms/snapshot.ts';
import { hasCdc } from '../src/dms/task.ts';
import { clockTime, DAY, duration, HOUR, seconds } from '../src/dms/units.ts';
import { cannotSee, type Maybe, note, type Part, text, view } from '../src/view/view.ts';
import { readCommand, snapshotOf } from './command.ts';
import { matching, selectOne } from './scope.ts';
import { spanOf } from './span.ts';

/** CloudWatch keeps a datapoint for each minute for this long. */
const LONGEST = 15 * DAY;
/** As many as Slack draws on a phone. */
const POINTS = 10;

type Lines = [MetricName, string][];

const lagLines: Lines = [
  ['targetLag', 'Target'],
  ['sourceLag', 'Source'],
];
const changeLines: Lines = [
  ['readRate', 'Read'],
  ['applyRate', 'Applied'],
];
const loadLines: Lines = [['loadRate', 'Loaded']];

/** Each point is the highest of its stretch, so that a spike shows. A stretch with no data is left out, never zero. */
function chartOf(metrics: Metrics, lines: Lines, title: string, unit: string, scale = 1): Maybe<Part> {
  const drawn = lines.flatMap(([metric, name]) => (metrics[metric]?.length ? [{ name, points: metrics[metric] }] : []));
  const points = drawn[0]?.points ?? [];
  const from = points[0]?.at ?? 0;
  const span = (points.at(-1)?.at ?? 0) - from + 1;
  const stretchOf = (at: number) => Math.floor(((at - from) / span) * POINTS);
  const within = (series: Series, stretch: number) => series.filter(({ at }) => stretchOf(at) === stretch);
  const stretches = [...new Set(points.map(({ at }) => stretchOf(at)))].filter((stretch) =>
    drawn.every((line) => within(line.points, stretch).length > 0),
  );
  const label = (at = 0) => (span > DAY ? `${new Date(at).toISOString().slice(5, 10)} ` : '') + clockTime(at);
  const highest = (series: Series) => Math.round((Math.max(...series.map(({ value }) => value)) / scale) * 10) / 10;
  return (
    stretches.length > 0 && {
      kind: 'chart',
      title: `${title} (times in UTC)`,
      unit,
      labels: stretches.map((stretch) => label(within(points, stretch)[0]?.at)),
      series: drawn.map(({ name, points }) => ({
        name,
        values: stretches.map((each) => highest(within(points, each))),
      })),
    }
  );
}

export const chart = readCommand({
  name: 'chart',
  usage: '[task] [6h]',
  summary: "A task's lag and throughput over time",
  details: 'The last hour by default, and 15 days at most.',
  examples: ['chart orders-2', 'chart orders-2 6h'],
  who: 'anyone',
  args: z.array(z.string()).max(2),
  async run([first, second], context) {
    const scope = await context.scope();
    const isSpan = first !== undefined && !second && /^\d+\D/.test(first) && matching(scope, first).length === 0;
    const [name, span] = isSpan ? [undefined, first] : [first, second];
    const window = span ? spanOf(span, LONGEST) : HOUR;
    const { task } = selectOne(scope, name);
    const isLoad = phase(task) === 'loading' || !hasCdc(task);
    const wanted = (isLoad ? loadLines : [...lagLines, ...changeLines]).map(([metric]) => metric);
    const snapshot = await snapshotOf(context, task, ['metrics'], { metrics: wanted, window });

    const metrics = snapshot.metrics.value ?? {};
    const peak = Math.max(0, ...(metrics.targetLag ?? []).map(({ value }) => value));
    const charts = [
      chartOf(metrics, lagLines, 'Lag', peak >= 180 ? 'minutes' : 'seconds', peak >= 180 ? 60 : 1),
      chartOf(metrics, isLoad ? loadLines : changeLines, 'Throughput', 'rows a second'),
    ];
    const hasData = charts.some(Boolean);
    const { target } = lag(snapshot);
    return {
      data: { task: task.name, metrics },
      view: view(
        hasData ? 'info' : 'warning',
        `${task.name}${hasData ? ' over' : ' has no datapoints from'} the last ${duration(window)}`,
        text(
          target ? `Target lag is ${lagInWords(target)}.` : `It is ${phaseInWords(task)}.`,
          peak > 0 && `The highest lag was ${seconds(peak)}.`,
        ),
        ...charts,
        cannotSee(unseen(snapshot)),
        note(hasData && 'Each point is the highest of its stretch. Time without data is left out.'),
      ),
    };
  },
});
