import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { answer, type Door, type DoorResponse, LARGEST_REQUEST } from './door.ts';

export interface Listening {
  port?: number;
  close(): Promise<void>;
}

async function respondTo(door: Door, request: IncomingMessage): Promise<DoorResponse> {
  if (request.url?.split('?')[0] !== '/slack/events') return { statusCode: 404, body: 'Slack posts to /slack/events.' };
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

export async function listenHttp(door: Door, port: number, host?: string): Promise<Listening> {
  const server = createServer({ requestTimeout: 10_000 }, (request, response) => {
    respondTo(door, request).then(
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
