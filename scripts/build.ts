import { rmSync } from 'node:fs';
import { build } from 'esbuild';
import { forNode } from './bundling.ts';

rmSync('dist', { recursive: true, force: true });

await Promise.all([
  // CommonJS, because an ES bundle of Bolt crashes on load.
  build({
    ...forNode,
    entryPoints: ['slack', 'worker', 'tick'].map((name) => `handlers/${name}.ts`),
    outdir: 'dist/lambda',
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
  }),
  build({ ...forNode, entryPoints: ['handlers/deployment.ts'], outfile: 'dist/deployment.cjs', format: 'cjs' }),
  // Split, so that each verb loads only what it uses.
  build({
    ...forNode,
    entryPoints: ['handlers/cli.ts'],
    outdir: 'dist',
    format: 'esm',
    splitting: true,
    external: ['libsql'],
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
    },
  }),
  build({
    bundle: true,
    minify: true,
    entryPoints: ['sandbox/page/page.tsx', 'sandbox/page/index.html'],
    loader: { '.html': 'copy' },
    outdir: 'dist/page',
    logLevel: 'warning',
  }),
]);
