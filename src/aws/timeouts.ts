/** The SDK waits for ever by default, and only warns at its timeout unless told to throw. */
export const timeouts = {
  requestHandler: { connectionTimeout: 3000, requestTimeout: 8000, throwOnRequestTimeout: true },
};
