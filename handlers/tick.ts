import { lambdaRuntime } from './lambda.ts';
import { lazily, type System } from './system.ts';
import { ticker } from './ticker.ts';

export const createHandler = (system: System): (() => Promise<void>) => ticker(lambdaRuntime(system));

export const handler = lazily(createHandler);
