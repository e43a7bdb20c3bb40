import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { jumpingClock } from '../../sandbox/clocks.ts';
import { startSandbox } from '../../sandbox/sandbox.ts';

/**
 * Packages a copy of the service with the dmsbot.yml beside this file: into operated/, and with the read-only switch
 * into read-only/. The sandbox's Slack secrets are in the environment meanwhile, as a user's own might be.
 */
export default async () => {
  const cwd = mkdtempSync(join(tmpdir(), 'dmsbot-package-'));
  const run = (command, args, more = {}) =>
    promisify(execFile)(command, args, { cwd, env: { ...process.env, DMSBOT_CONFIG: '', ...more } });
  for (const path of ['dist', 'serverless.yml']) cpSync(path, join(cwd, path), { recursive: true });
  cpSync('test/deploy/dmsbot.yml', join(cwd, 'dmsbot.yml'));

  const sandbox = await startSandbox(jumpingClock(0), '');
  try {
    const osls = resolve('node_modules/.bin/osls');
    await run(osls, ['package', '--package', 'operated']);
    await run(osls, ['package', '--package', 'read-only'], { DMSBOT_READ_ONLY: 'true' });
  } finally {
    await sandbox.close();
  }
  await run('unzip', ['-qo', 'operated/*.zip', '-d', 'unzipped']);
  Object.assign(process.env, { DMSBOT_PACKAGED: cwd, DMSBOT_BUNDLES: join(cwd, 'unzipped/dist/lambda') });
  return () => rmSync(cwd, { recursive: true });
};
