import { serve } from '../../handlers/serve.ts';
import type { System } from '../../handlers/system.ts';

/** `dmsbot serve` in the shape of a Lambda handler, which is what child.ts runs. */
export function createHandler(system: System) {
  const serving = serve(system);
  return async (call: 'port' | 'tick' | 'idle') => {
    const server = await serving;
    return call === 'port' ? server.port : server[call]();
  };
}
