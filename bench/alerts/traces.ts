// Seeded stories of one instance, a minute at a time. They are made up, and say nothing about how often each happens.
export const MINUTES = 210;

export interface Minute {
  state: 'running' | 'stopped' | 'failed';
  /** Whether the stop was made through the bot. */
  planned?: boolean;
  /** In seconds. Absent where CloudWatch has no datapoint. */
  lag?: number;
}

export interface Trace {
  story: string;
  tasks: Minute[][];
  freeDisk: (minute: number) => number;
  /** How many minutes after its own a datapoint can be read. */
  late: number;
  /** The minute from which a person is needed. */
  incidentAt?: number;
}

type Between = (least: number, most: number) => number;
type Story = (between: Between, at: number) => Pick<Trace, 'tasks' | 'incidentAt'> & Partial<Trace>;

function seeded(seed: number): Between {
  let state = seed;
  return (least, most) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return least + Math.floor((state / 2 ** 32) * (most - least + 1));
  };
}

const WARN = 300;
const each = (minute: (index: number) => Minute) => Array.from({ length: MINUTES }, (_, index) => minute(index));
const running = (lag: number): Minute => ({ state: 'running', lag: Math.max(3, Math.round(lag)) });
const firstHigh = (tasks: Minute[][]) => Math.min(...tasks.map((task) => task.findIndex(({ lag = 0 }) => lag >= WARN)));
const lagging = (...tasks: Minute[][]) => ({ tasks, incidentAt: firstHigh(tasks) });

const ramp = (between: Between, at: number, pace = between(15, 55)) =>
  each((minute) => running(Math.min((minute - at) * pace, 60 * pace - (minute - at - 60) * 120) + between(0, 10)));

/** Down from `at`, and then draining its backlog by `drain` seconds a minute. */
const outage = (between: Between, at: number, length: number, down: Minute, drain: number) =>
  each((minute) => {
    if (minute < at) return running(between(3, 10));
    return minute < at + length ? down : running(length * 60 - (minute - at - length) * drain + between(0, 10));
  });

const gap = (at: number, length: number) =>
  each((minute) => (minute >= at && minute < at + length ? { state: 'running' } : running(3)));

const planned: Minute = { state: 'stopped', planned: true };
const many = (task: () => Minute[]) => Array.from({ length: 12 }, task);

const stories: Record<string, Story> = {
  'lag that grows': (between, at) => lagging(ramp(between, at)),
  failure: (between, at) => ({
    tasks: [outage(between, at, between(10, 40), { state: 'failed' }, between(60, 150))],
    incidentAt: at,
  }),
  'stop from outside': (between, at) => ({
    tasks: [outage(between, at, between(10, 40), { state: 'stopped' }, between(60, 150))],
    incidentAt: at,
  }),
  spikes(between, at) {
    const length = between(1, 2);
    return { tasks: [each((minute) => running(minute >= at && minute % 25 < length ? between(320, 1200) : 5))] };
  },
  'flapping lag'(between, at) {
    const half = between(5, 12);
    const isUp = (minute: number) => minute >= at && minute < at + 100 && (minute - at) % (2 * half) < half;
    return lagging(each((minute) => running(isUp(minute) ? between(320, 500) : between(100, 290))));
  },
  'crash loop'(between, at) {
    const period = between(4, 10);
    const isDown = (minute: number) => minute >= at && minute < at + 60 && (minute - at) % period < 2;
    return { tasks: [each((minute) => (isDown(minute) ? { state: 'failed' } : running(5)))], incidentAt: at };
  },
  'planned stop, short': (between, at) => ({ tasks: [outage(between, at, between(2, 4), planned, 120)] }),
  'planned stop, catch-up': (between, at) => ({
    tasks: [outage(between, at, between(15, 50), planned, between(60, 150))],
  }),
  'planned stop, stuck backlog'(between, at) {
    const length = between(15, 50);
    return { tasks: [outage(between, at, length, planned, between(-20, 5))], incidentAt: at + length };
  },
  'forgotten stop': (between, at) => ({ tasks: [outage(between, at, MINUTES, planned, 0)], incidentAt: at + 120 }),
  'instance, full disk': (between, at) => ({
    tasks: many(() => ramp(between, at + between(0, 4))),
    freeDisk: (minute) => (minute >= at && minute < at + 60 ? 0.08 : 0.6),
    incidentAt: at,
  }),
  'instance, overloaded': (between, at) => lagging(...many(() => ramp(between, at + between(0, 4)))),
  'instance, tasks failing': (between, at) => {
    const tasks = many(() => outage(between, at + between(0, 12), 30, { state: 'failed' }, between(60, 150)));
    return { tasks, incidentAt: Math.min(...tasks.map((task) => task.findIndex(({ state }) => state === 'failed'))) };
  },
  'short gap': (between, at) => ({ tasks: [gap(at, between(2, 5))] }),
  'long gap': (between, at) => ({ tasks: [gap(at, between(20, 60))], incidentAt: at }),
};

export const traces = (firstSeed: number, seeds: number): Trace[] =>
  Object.entries(stories).flatMap(([story, tell], index) =>
    Array.from({ length: seeds }, (_, seed) => {
      const between = seeded(Math.imul(index * 1000 + firstSeed + seed + 1, 2_654_435_761));
      return { story, late: between(1, 3), freeDisk: () => 0.6, ...tell(between, between(20, 40)) };
    }),
  );

/** A message that makes a phone buzz. `news` is a recovery, or word of a catch-up. */
export interface Notification {
  minute: number;
  level: 'news' | 'warning' | 'critical';
}
