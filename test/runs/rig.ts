import { startBot as startUsualBot } from '../support/rig.ts';

/** DMS changes state in two seconds here. The wait costs a poll every two, and `crashes.test.ts` plays a slower one. */
export async function startBot(options) {
  const rig = await startUsualBot(options);
  rig.world.transition = 2000;
  rig.world.quirks.describeLag = 1000;
  return rig;
}
