import { execFile } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { startWorld } from '../support/rig.ts';

test('deploy validates the config first, then prints the manifest with the address', async () => {
  await startWorld();
  const folder = process.env.DMSBOT_DATA;
  const script =
    '#!/bin/sh\necho "$@" >> calls\n[ "$1" = info ] && echo "endpoint: POST - https://abc.example.com/slack/events"\nexit 0\n';
  writeFileSync(join(folder, 'osls'), script, { mode: 0o755 });
  const env = { ...process.env, PATH: `${folder}:${process.env.PATH}` };
  const deploy = () =>
    promisify(execFile)(resolve('node_modules/.bin/tsx'), [resolve('scripts/deploy.ts'), '--stage', 'test'], {
      cwd: folder,
      env,
    });
  writeFileSync(join(folder, 'dmsbot.yml'), 'migrations: {}');
  await expect(deploy()).rejects.toMatchObject({ code: 2, stderr: expect.stringMatching(/at least one migration/) });
  cpSync('dmsbot.example.yml', join(folder, 'dmsbot.yml'));
  expect(JSON.parse((await deploy()).stdout).settings.interactivity.request_url).toBe(
    'https://abc.example.com/slack/events',
  );
  expect(readFileSync(join(folder, 'calls'), 'utf8')).toBe(
    'deploy --stage test --region eu-west-1\ninfo --stage test --region eu-west-1\n',
  );
});
