import type { BuildOptions } from 'esbuild';

/** The SDK's ES modules shake down to the commands in use, which is most of a cold start. */
export const forNode: BuildOptions = {
  bundle: true,
  minify: true,
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  logLevel: 'warning',
};
