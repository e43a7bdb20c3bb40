import { setImmediate, setTimeout } from 'node:timers/promises';
import type { System } from '../handlers/system.ts';

export type Clock = System['clock'];

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;

/** For tests: time stands still until someone sleeps, and then jumps. */
export function jumpingClock(start: number): Clock & { skip(ms: number): void } {
  let now = start;
  return {
    now: () => now,
    skip(ms) {
      now += ms;
    },
    async sleep(ms) {
      const until = now + ms;
      await setImmediate();
      now = Math.max(now, until);
    },
  };
}

/** For the demo: real time, sped up. */
export function fastClock(
  start: number,
  initialSpeed: number,
): Clock & { skip(ms: number): void; speed(): number; setSpeed(speed: number): void } {
  let mark = { real: Date.now(), simulated: start, speed: initialSpeed };
  const now = () => Math.round(mark.simulated + (Date.now() - mark.real) * mark.speed);
  return {
    now,
    sleep: (ms) => setTimeout(ms / mark.speed),
    skip(ms) {
      mark.simulated += ms;
    },
    speed: () => mark.speed,
    setSpeed(speed) {
      mark = { real: Date.now(), simulated: now(), speed };
    },
  };
}
