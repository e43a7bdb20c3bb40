import { LogLevel, SocketModeReceiver } from '@slack/bolt';
import { slackApiUrl } from '../config/environment.ts';
import { messageOf } from '../ports.ts';
import { admit, type Door } from './door.ts';

interface Envelope {
  body: Record<string, unknown>;
  ack(response?: unknown): Promise<void>;
}

/** The receiver is given no Bolt app: payloads go through the front door and the queue, as they do over HTTP. */
export async function listenSocket(
  door: Door,
  appToken: string,
): Promise<{ isConnected(): boolean; close(): Promise<void> }> {
  const receiver = new SocketModeReceiver({
    appToken,
    logLevel: LogLevel.ERROR,
    installerOptions: { clientOptions: { slackApiUrl: slackApiUrl() } },
  });
  receiver.client.on('slack_event', ({ body, ack }: Envelope) => {
    admit(door, body)
      .then(ack)
      .catch((error) => door.log('error', 'A request was not accepted', { error: messageOf(error) }));
  });
  await receiver.start();
  return {
    isConnected: () => receiver.client.websocket?.isActive() ?? false,
    close: () => receiver.client.disconnect(),
  };
}
