import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface HttpReply {
  status?: number;
  headers?: Record<string, string>;
  body: string;
}

export interface Loopback {
  url: string;
  server: Server;
  close(): Promise<void>;
}

export const json = (value: unknown, status = 200): HttpReply => ({
  status,
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify(value),
});

/** Serves on this machine only. A handler that gives nothing drops the connection, as a lost reply does. */
export async function loopback(
  handle: (request: IncomingMessage, body: string) => Promise<HttpReply | undefined>,
  port = 0,
): Promise<Loopback> {
  // An idle connection that the server closes just as a client reuses it would be a fault that nobody asked for.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    text(request)
      .then((body) => handle(request, body))
      .catch((error): HttpReply => ({ status: 500, body: String(error) }))
      .then(
        (reply) =>
          reply ? response.writeHead(reply.status ?? 200, reply.headers).end(reply.body) : response.destroy(),
        console.error,
      );
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    server,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
