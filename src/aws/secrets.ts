import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import type { Clock } from '../ports.ts';
import { timeouts } from './timeouts.ts';

export type SecretName = 'SLACK_BOT_TOKEN' | 'SLACK_SIGNING_SECRET';
export type Secrets = (name: SecretName) => Promise<string>;

/** So that a rotated secret is picked up without a deployment. */
const KEEP_MS = 5 * 60_000;

async function fetchSecret(SecretId: string): Promise<Map<string, unknown>> {
  const { SecretString = '' } = await new SecretsManagerClient(timeouts).send(new GetSecretValueCommand({ SecretId }));
  try {
    return new Map(Object.entries(JSON.parse(SecretString)));
  } catch {
    // The parser's own message would quote the secret.
    throw new Error(`The secret ${SecretId} is not a JSON object.`);
  }
}

/** From the environment, or else from the JSON secret that DMSBOT_SECRET_ID names. */
export function slackSecrets(clock: Clock): Secrets {
  let kept: { values: Map<string, unknown>; until: number } | undefined;
  return async (name) => {
    const { [name]: fromEnvironment, DMSBOT_SECRET_ID: id } = process.env;
    if (fromEnvironment) return fromEnvironment;
    if (!id) throw new Error(`The environment variable ${name} is not set.`);
    if (!kept || kept.until < clock.now()) kept = { values: await fetchSecret(id), until: clock.now() + KEEP_MS };
    const value = kept.values.get(name);
    if (typeof value !== 'string' || !value) throw new Error(`The secret ${id} has no ${name}.`);
    return value;
  };
}
