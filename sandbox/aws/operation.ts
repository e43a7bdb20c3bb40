import type * as z from 'zod';
import { DmsFault } from '../model/task.ts';
import type { World } from '../model/world.ts';

export type Operation = (world: World, input: unknown) => unknown;

/** The SDK checks neither ranges nor enums, so the sandbox does, as the services do. */
export const operation =
  <Input>(schema: z.ZodType<Input>, run: (world: World, input: Input) => unknown): Operation =>
  (world, input) => {
    const { data, error } = schema.safeParse(input);
    if (error) throw new DmsFault('InvalidParameterValueException', error.message);
    return run(world, data);
  };

export const epochSeconds = (ms: number | undefined): number | undefined => ms && ms / 1000;
