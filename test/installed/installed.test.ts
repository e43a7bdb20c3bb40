// Run by .ci/installed, on a folder where the package has just been installed.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startWorld } from '../support/rig.ts';

const cwd = process.env.DMSBOT_INSTALLED;
const dmsbot = join(cwd, 'node_modules/.bin/dmsbot');
const run = async (command, ...args) => (await promisify(execFile)(command, args, { cwd })).stdout;

test('the demo serves its page, and its bot answers', async () => {
  const demo = spawn(dmsbot, ['demo'], { cwd, stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => demo.kill('SIGKILL'));
  const [url] = /http:\S+/.exec(String(await once(demo.stdout, 'data')));
  expect((await fetch(`${url}/page.js`)).status).toBe(200);
  await vi.waitFor(async () => expect(await (await fetch(`${url}/state`)).text()).toContain('behind'), 30_000);
});

test('why and the library give the same findings, and the library has types', async () => {
  const { world, clock } = await startWorld();
  world.addTask({ name: 'orders-1', tables: [{ name: 'broken', rows: 1, fails: true }] });
  clock.skip(60_000);
  const why = async (...words) => JSON.parse(await run(dmsbot, 'why', ...words, '--json')).findings.map(({ id }) => id);
  expect((await why('orders-1'))[0]).toBe('tables-errored');

  writeFileSync(join(cwd, 'snapshot.json'), await run(dmsbot, 'snapshot', 'orders-1'));
  const ids = await why('--snapshot', 'snapshot.json');
  expect(ids[0]).toBe('tables-errored');
  const program = `
    import { diagnose, readSnapshot } from 'dmsbot';
    export const ids = (text = '') => diagnose(readSnapshot(text, 'snapshot.json')).findings.map(({ id }) => id.trim());`;
  for (const name of ['use.mjs', 'use.mts']) writeFileSync(join(cwd, name), program);
  const script = `import('./use.mjs').then(({ ids }) => console.log(ids(fs.readFileSync('snapshot.json', 'utf8')).join()))`;
  expect(await run(process.execPath, '-e', script)).toBe(`${ids}\n`);
  await run(
    resolve('node_modules/.bin/tsc'),
    '--strict',
    '--noEmit',
    '--skipLibCheck',
    '--module',
    'nodenext',
    'use.mts',
  );
});
