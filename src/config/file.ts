import { existsSync } from 'node:fs';

export const configFile = (): string => process.env.DMSBOT_CONFIG || 'dmsbot.yml';

/** One that is named and missing counts, so that it is reported and not passed over. */
export const hasConfig = (): boolean => Boolean(process.env.DMSBOT_CONFIG) || existsSync(configFile());
