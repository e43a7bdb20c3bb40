import type { FilesInfoResponse } from '@slack/web-api';
import { slackApiUrl } from '../config/environment.ts';
import { toText } from '../config/text.ts';
import { MB, SECOND } from '../dms/units.ts';
import { ServiceError } from '../ports.ts';

/** Slack's own limit for a file in a form. */
const LARGEST_UPLOAD = 10 * MB;

const refused = (message: string) => new ServiceError(message, 'refused');

/** The request carries the bot's token, so it goes to Slack's own hosts only and follows no redirect. */
export async function downloadText(
  { size = 0, url_private = '' }: NonNullable<FilesInfoResponse['file']>,
  token: string,
): Promise<string> {
  if (size > LARGEST_UPLOAD) throw refused(`That file is over the limit of ${LARGEST_UPLOAD / MB} MB.`);
  const origin = URL.canParse(url_private) ? new URL(url_private).origin : '';
  if (origin !== new URL(slackApiUrl()).origin && !/^https:\/\/[\w.-]+\.slack(-gov)?\.com$/.test(origin)) {
    throw refused('That file is not stored in Slack. Upload a copy of it.');
  }
  const response = await fetch(url_private, {
    headers: { authorization: `Bearer ${token}` },
    redirect: 'manual',
    signal: AbortSignal.timeout(20 * SECOND),
  });
  const bytes = new Uint8Array(await response.arrayBuffer());
  // Without the scope, Slack answers 200 with its sign-in page.
  if (!response.ok || bytes.length !== size)
    throw refused('Slack would not hand over the file. The bot needs the scope `files:read`.');
  return toText(bytes);
}
