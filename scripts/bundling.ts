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

/** CommonJS, because an ES bundle of Bolt crashes on load. */
export const forLambda: BuildOptions = {
  ...forNode,
  format: 'cjs',
  outExtension: { '.js': '.cjs' },
  // An `import()` would start Node's ES module loader.
  supported: { 'dynamic-import': false },
};

/** Lambda gives credentials in the environment. The SDK loads its other sources on demand, so they need not be parsed. */
export const forColdStart: BuildOptions = {
  ...forLambda,
  external: ['ini', 'sso', 'process', 'web-identity', 'http']
    .map((source) => `@aws-sdk/credential-provider-${source}`)
    .concat('@smithy/credential-provider-imds'),
};
