// What tasks ask of the machines that they share.
import { MINUTE } from '../clocks.ts';
import { type Endpoint, GB, type Instance } from './resources.ts';
import { setting } from './settings.ts';
import type { Task } from './task.ts';
import { changesBetween } from './writes.ts';

export const BYTES_A_CHANGE = 200;
const ROWS_A_CPU = 20_000;

export const backlog = (task: Task): number => changesBetween(task, task.appliedUpTo, task.readUpTo);

const total = <T>(items: T[], each: (item: T) => number) => items.reduce((sum, item) => sum + each(item), 0);

const loading = (task: Task) =>
  task.stage === 'load' ? task.is.tables.filter(({ state }) => state === 'Full load') : [];
const slotsInUse = (task: Task) => total(loading(task), ({ slots = 1 }) => slots);

export const validationThreads = ({ is: { settings } }: Task): number =>
  setting(settings, 'ValidationSettings', 'EnableValidation') === 'true'
    ? Number(setting(settings, 'ValidationSettings', 'ThreadCount')) || 5
    : 0;

export const cpusOf = (task: Task): number =>
  (slotsInUse(task) * task.is.rates.load + task.is.rates.changes) / ROWS_A_CPU + validationThreads(task) * 0.06;

export function memoryGbOf(task: Task): number {
  const lobLimitKb = Number(setting(task.is.settings, 'TargetMetadata', 'LobMaxSize'));
  const setAside = total(loading(task), ({ lobKb, slots = 1 }) => (lobKb ? (slots * lobLimitKb) / 1024 : 0));
  const waiting = Math.min(1, (backlog(task) * BYTES_A_CHANGE) / GB);
  return 0.2 + slotsInUse(task) * 0.05 + setAside + waiting + validationThreads(task) * 0.03;
}

/** The shares of an instance that are asked for. Of its CPUs, it can give `cpuLimit`. */
export interface Usage {
  cpu: number;
  cpuLimit: number;
  memory: number;
  disk: number;
}

export function usage(instance: Instance, tasks: Task[]): Usage {
  const running = tasks.filter(({ status }) => status === 'running');
  return {
    cpu: (instance.otherCpus + total(running, cpusOf)) / instance.cpus,
    cpuLimit: instance.burst && instance.burst.credits <= 0 ? instance.burst.baseline : 1,
    memory: (instance.otherMemoryGb + total(running, memoryGbOf)) / instance.memoryGb,
    disk: (instance.otherDiskGb + total(tasks, (task) => (backlog(task) * BYTES_A_CHANGE) / GB)) / instance.storageGb,
  };
}

export function spendCredits({ burst, cpus }: Instance, { cpu }: Usage, ms: number): void {
  if (burst) burst.credits = Math.max(0, burst.credits - ((Math.min(1, cpu) - burst.baseline) * cpus * ms) / MINUTE);
}

/** For each database: the share of its capacity that others and its heaviest task ask for, and how many tasks use it. */
export type Demands = (endpoint: Endpoint) => { load: number; tasks: number };

export function demands(tasks: Task[]): Demands {
  const known = new Map<Endpoint, ReturnType<Demands>>();
  const of = (endpoint: Endpoint) => known.get(endpoint) ?? { load: endpoint.otherLoad ?? 0.1, tasks: 0 };
  const add = (endpoint: Endpoint, load: number) =>
    known.set(endpoint, {
      load: Math.max(of(endpoint).load, (endpoint.otherLoad ?? 0.1) + load),
      tasks: of(endpoint).tasks + 1,
    });
  for (const task of tasks.filter(({ status }) => status === 'running')) {
    const queries = validationThreads(task) * 0.025;
    const scans = task.stage !== 'load' && task.is.tables[0]?.unindexed ? 0.6 : 0;
    add(task.is.source, queries);
    add(task.is.target, queries + scans);
  }
  return of;
}
