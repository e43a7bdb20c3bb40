import { sqsQueue } from '../src/aws/sqs.ts';
import { loadConfig } from '../src/config/config.ts';
import { required } from '../src/config/environment.ts';
import { configWarnings } from '../src/setup/config-warnings.ts';
import { openDynamoDb } from '../src/store/dynamodb.ts';
import type { Runtime } from './bot.ts';
import type { System } from './system.ts';

export function lambdaRuntime(system: System): Runtime {
  const config = loadConfig();
  for (const warning of configWarnings(config.migrations)) system.log('warn', warning);
  return {
    ...system,
    config,
    store: openDynamoDb(required('DMSBOT_TABLE')),
    queue: sqsQueue(required('DMSBOT_QUEUE_URL')),
  };
}
