import http from 'node:http';
import { onTestFinished, vi } from 'vitest';

/**
 * Records each AWS call that a Lambda bundle makes, with the function that made it. The three share a process here,
 * but each carries its own copy of the SDK, so the stack says whose request it is.
 */
export function recordCalls() {
  const calls = [];
  const { request } = http;
  const spy = vi.spyOn(http, 'request').mockImplementation((options, ...rest) => {
    const sent = request(options, ...rest);
    const [, by] = /\/(slack|worker|tick)\.cjs:/.exec(new Error().stack) ?? [];
    const [, account, service] = /Credential=\D+(\d+)\/\d+\/[\w-]+\/([\w-]+)/.exec(options.headers.authorization) ?? [];
    if (!by || !service) return sent;
    const target = options.headers['x-amz-target']?.split('.').at(-1);
    const end = sent.end.bind(sent);
    sent.end = (body) => {
      const input = target ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(String(body)));
      const action = `${service === 'monitoring' ? 'cloudwatch' : service}:${target ?? input.Action}`;
      calls.push({ by, account, action, input, session: options.headers['x-amz-security-token'] });
      return end(body);
    };
    return sent;
  });
  onTestFinished(() => spy.mockRestore());
  return calls;
}
