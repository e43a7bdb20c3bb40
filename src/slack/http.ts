import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { answer, type Door, type DoorResponse, LARGEST_REQUEST } from './door.ts';

export interface Routes {
  /** Absent in Socket Mode. */
  door?: Door;
  /** What is wrong, if anything is. */
  problem(): string | undefined;
}

async function respondTo({ door, problem }: Routes, request: IncomingMessage): Promise<DoorResponse> {
  const path = request.url?.split('?')[0];
  if (path === '/health') return { statusCode: problem() ? 503 : 200, body: problem() ?? 'ok' };
  if (!door || path !== '/slack/events') return { statusCode: 404, body: 'Slack posts to /slack/events.' };
  const chunks: Buffer[] = [];
  let size = 0;
  // The excess is read and dropped: closing the socket on it would lose the 413 too.
  for await (const chunk of request) {
    if (size <= LARGEST_REQUEST) chunks.push(chunk);
    size += chunk.length;
  }
  const header = (name: string) => request.headers[name]?.toString();
  return answer(door, { method: request.method ?? '', header, body: Buffer.concat(chunks) });
}

export async function listenHttp(
  routes: Routes,
  port: number,
  host?: string,
): Promise<{ port?: number; close(): Promise<void> }> {
  const server = createServer({ requestTimeout: 10_000 }, (request, response) => {
    respondTo(routes, request).then(
      ({ statusCode, headers, body }) => response.writeHead(statusCode, headers).end(body),
      () => response.destroy(),
    );
  });
  await once(server.listen(port, host), 'listening');
  const address = server.address();
  return {
    port: typeof address === 'object' ? address?.port : undefined,
    async close() {
      await once(server.close(), 'close');
    },
  };
}
