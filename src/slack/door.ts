// The front door has three seconds, cold start included. It must not import Bolt, zod or the DMS client.
import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Secrets } from '../aws/secrets.ts';
import { slackApiUrl } from '../config/environment.ts';
import { type Clock, type Log, messageOf, type Queue } from '../ports.ts';

/** Slack's largest payload is a modal, at 250 kB before it is URL-encoded. */
export const LARGEST_REQUEST = 1_000_000;
const OLDEST_SIGNATURE_MS = 5 * 60_000;
const FORM_TIMEOUT_MS = 1500;

export const FORM_PREFIX = 'form:';

export interface Door {
  secrets: Secrets;
  queue: Queue;
  clock: Clock;
  log: Log;
}

export interface DoorRequest {
  method: string;
  header(name: string): string | undefined;
  body: Buffer;
}

export interface DoorResponse {
  statusCode: number;
  headers?: Record<string, string>;
  body: string;
}

type Payload = Record<string, unknown>;

const isPayload = (value: unknown): value is Payload =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const waitingModal = (text: string) => ({
  type: 'modal',
  title: { type: 'plain_text', text: 'dmsbot' },
  blocks: [{ type: 'section', text: { type: 'plain_text', text } }],
});

/** A trigger lives for three seconds, so the modal opens here, empty, and the worker fills it. */
async function openForm({ secrets, log }: Door, body: Payload): Promise<string | undefined> {
  const [action]: unknown[] = Array.isArray(body.actions) ? body.actions : [];
  if (!isPayload(action) || !String(action.action_id).startsWith(FORM_PREFIX)) return undefined;
  try {
    const response = await fetch(`${slackApiUrl()}views.open`, {
      method: 'POST',
      headers: { authorization: `Bearer ${await secrets('SLACK_BOT_TOKEN')}` },
      body: new URLSearchParams({
        trigger_id: String(body.trigger_id),
        view: JSON.stringify(waitingModal('One moment…')),
      }),
      signal: AbortSignal.timeout(FORM_TIMEOUT_MS),
    });
    const { view, error }: Payload = await response.json();
    if (!isPayload(view)) throw new Error(String(error));
    return String(view.id);
  } catch (error) {
    log('warn', 'A form did not open', { error: messageOf(error) });
    return undefined;
  }
}

/** Enqueues a payload that is known to come from Slack, and gives the body of its acknowledgement. */
export async function admit(door: Door, body: Payload): Promise<Payload | undefined> {
  // Slack sends an event again if it misses the answer. With the same id, it makes no second preview.
  const [time, mark] = body.event_id
    ? [Number(body.event_time) * 1000, body.event_id]
    : [door.clock.now(), randomBytes(4).toString('hex')];
  const id = `${time.toString(36)}-${mark}`;
  await door.queue.send({ kind: 'slack', id, body, form: await openForm(door, body) });
  return body.type === 'view_submission' ? { response_action: 'update', view: waitingModal('Checking…') } : undefined;
}

async function isSigned({ secrets, clock }: Door, { header, body }: DoorRequest): Promise<boolean> {
  const timestamp = header('x-slack-request-timestamp');
  const signature = Buffer.from(header('x-slack-signature') ?? '');
  if (!(Math.abs(clock.now() - Number(timestamp) * 1000) <= OLDEST_SIGNATURE_MS)) return false;
  const hmac = createHmac('sha256', await secrets('SLACK_SIGNING_SECRET'))
    .update(`v0:${timestamp}:`)
    .update(body);
  const expected = Buffer.from(`v0=${hmac.digest('hex')}`);
  return signature.length === expected.length && timingSafeEqual(signature, expected);
}

function decode({ header, body }: DoorRequest): unknown {
  try {
    if (header('content-type')?.startsWith('application/json')) return JSON.parse(body.toString());
    const form = Object.fromEntries(new URLSearchParams(body.toString()));
    return form.payload === undefined ? form : JSON.parse(form.payload);
  } catch {
    return undefined;
  }
}

const isWork = (body: Payload): boolean =>
  [body.command, body.user_id, body.channel_id].every((field) => typeof field === 'string') ||
  (body.type === 'block_actions' &&
    Array.isArray(body.actions) &&
    isPayload(body.actions[0]) &&
    isPayload(body.user)) ||
  (body.type === 'view_submission' && isPayload(body.view) && isPayload(body.user)) ||
  (body.type === 'event_callback' && isPayload(body.event));

const json = (body: Payload | undefined): DoorResponse =>
  body
    ? { statusCode: 200, headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) }
    : { statusCode: 200, body: '' };

export async function answer(door: Door, request: DoorRequest): Promise<DoorResponse> {
  if (request.method !== 'POST') return { statusCode: 405, body: 'Only POST is accepted.' };
  if (request.body.length > LARGEST_REQUEST) return { statusCode: 413, body: 'The request is over 1 MB.' };
  if (request.body.length === 0) return { statusCode: 400, body: 'The request is empty.' };
  try {
    if (!(await isSigned(door, request))) return { statusCode: 401, body: 'The signature is missing, wrong or stale.' };
    const body = decode(request);
    if (isPayload(body) && body.type === 'url_verification') return json({ challenge: body.challenge });
    if (isPayload(body) && body.ssl_check) return json(undefined);
    if (!isPayload(body) || !isWork(body))
      return { statusCode: 400, body: 'That is not a Slack command, click or event.' };
    return json(await admit(door, body));
  } catch (error) {
    door.log('error', 'A request was not accepted', { error: messageOf(error) });
    return { statusCode: 503, body: 'The request was not accepted. Try again.' };
  }
}
