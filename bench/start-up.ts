// Cold starts, each in a new process: the front door up to its acknowledgement, and `dmsbot --help`.
import { execFile } from 'node:child_process';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { realSystem } from '../handlers/system.ts';
import { startSandbox } from '../sandbox/sandbox.ts';
import { sign } from '../sandbox/slack/server.ts';
import { forColdStart } from '../scripts/bundling.ts';
import { reportRatio, sideBySide, timed } from './measure.ts';

const ROUNDS = 21;
const node = (...args: string[]) => promisify(execFile)(process.execPath, args);

const sandbox = await startSandbox(realSystem.clock, '');
const { SLACK_BOT_TOKEN, SLACK_SIGNING_SECRET, DMSBOT_DATA = '' } = process.env;
sandbox.aws.secrets.set('dmsbot/bench', JSON.stringify({ SLACK_BOT_TOKEN, SLACK_SIGNING_SECRET }));
Object.assign(process.env, {
  SLACK_BOT_TOKEN: '',
  SLACK_SIGNING_SECRET: '',
  DMSBOT_SECRET_ID: 'dmsbot/bench',
  DMSBOT_QUEUE_URL: `${sandbox.aws.url}/1/queue`,
});

const rival = join(DMSBOT_DATA, 'rival.cjs');
await build({ ...forColdStart, entryPoints: ['bench/rivals/bolt-on-lambda.ts'], outfile: rival });

const invoke = `
  const began = performance.now();
  require(process.argv[1]).handler(JSON.parse(process.argv[2]), {}).then(({ statusCode }) => {
    console.log(performance.now() - began);
    process.exit(statusCode === 200 ? 0 : 1);
  });`;

const coldStart = (bundle: string) => async () => {
  const request = sign('command=%2Fdms&text=status&user_id=U1&channel_id=C1&team_id=T1', Date.now());
  const before = sandbox.aws.calls.length;
  const { stdout } = await node(
    '-e',
    invoke,
    bundle,
    JSON.stringify({ ...request, requestContext: { http: { method: 'POST' } } }),
  );
  if (sandbox.aws.calls.length - before !== 2) throw new Error(`${bundle} did not fetch the secret and enqueue`);
  return Number(stdout);
};

const door = await sideBySide(ROUNDS, coldStart(resolve('dist/lambda/slack.cjs')), coldStart(rival));
reportRatio('Cold acknowledgement', 'Bolt on Lambda', door, 0.33);

const help = await sideBySide(
  ROUNDS,
  () => timed(() => node('dist/cli.js', '--help')),
  () => timed(() => node('-e', '0')),
);
reportRatio('dmsbot --help', 'node -e 0', help, 2);

await sandbox.close();
