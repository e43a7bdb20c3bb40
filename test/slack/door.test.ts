import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { describe, expect, test } from 'vitest';
import { sign } from '../../sandbox/slack/server.ts';
import { ASKER, CHANNEL, START, startBot } from '../support/rig.ts';

const command = `command=%2Fdms&text=status&user_id=${ASKER}&channel_id=${CHANNEL}&team_id=T0SANDBOX`;
const signed = sign(command, START);

describe.for(['http', 'lambda'])('the front door on %s', (runtime) => {
  test('answers a bad request with a 4xx and does nothing', async () => {
    const { slack, aws, idle } = await startBot({ runtime });
    const requests = {
      unsigned: [401, { headers: {}, body: command }],
      tampered: [401, { ...signed, body: command.replace('status', 'tables') }],
      'short signature': [401, { ...signed, headers: { ...signed.headers, 'x-slack-signature': 'v0=é' } }],
      stale: [401, sign(command, START - 301_000)],
      'from the future': [401, sign(command, START + 301_000)],
      empty: [400, sign('', START)],
      oversized: [413, sign(`${command}&pad=${'x'.repeat(1_100_000)}`, START)],
      'broken payload': [400, sign('payload=%7B', START)],
      'null payload': [400, sign('payload=null', START)],
      'broken JSON': [400, sign('{', START, 'application/json')],
      'click without an action': [400, sign('{"type":"block_actions","actions":[]}', START, 'application/json')],
      'not from Slack': [400, sign('a=b', START)],
    };
    for (const [name, [status, request]] of Object.entries(requests))
      expect((await slack.endpoint(request)).status, name).toBe(status);
    await idle();
    expect(slack.messages).toEqual([]);
    expect(aws.calls.filter(({ action }) => !action.startsWith('secretsmanager'))).toEqual([]);
  });

  test("echoes Slack's challenge, and takes a charset in the content type", async () => {
    const { slack, idle } = await startBot({ runtime });
    const challenge = sign('{"type":"url_verification","challenge":"é1"}', START, 'application/json; charset=utf-8');
    expect(await slack.endpoint(challenge)).toEqual({ status: 200, body: '{"challenge":"é1"}' });
    expect(
      (await slack.endpoint(sign(command, START, 'application/x-www-form-urlencoded; charset=utf-8'))).status,
    ).toBe(200);
    await idle();
    expect(slack.messages).toHaveLength(1);
  });
});

test('a request that cannot be queued is not acknowledged', async () => {
  const { slack, aws } = await startBot({ runtime: 'lambda' });
  aws.faults.push({ on: 'SendMessage', kind: 'deny' });
  expect((await slack.endpoint(signed)).status).toBe(503);
});

test('each bundle holds only what its function needs', () => {
  const holds = (name) => {
    const code = readFileSync(`dist/lambda/${name}.cjs`, 'utf8');
    const marks = {
      bolt: 'slack_bolt_',
      zod: 'ZodError',
      // They come with `import { z }` or `z.core`, and are a fifth of the tick.
      "zod's translations": 'Entrada inv',
      dms: 'AmazonDMSv20160101',
      writes: 'dms:StopReplicationTask',
      sandbox: 'xoxb-sandbox',
    };
    return Object.keys(marks).filter((part) => code.includes(marks[part]));
  };
  expect(holds('slack')).toEqual([]);
  expect(holds('tick')).toEqual(['zod', 'dms']);
  expect(holds('worker')).toEqual(['bolt', 'zod', 'dms', 'writes']);
});

// Node 24 on Lambda refuses a handler that declares three parameters.
test.for(['slack', 'worker', 'tick'])('the %s handler is not in callback style', (name) => {
  expect(createRequire(import.meta.url)(`../../dist/lambda/${name}.cjs`).handler.length).toBeLessThan(3);
});
