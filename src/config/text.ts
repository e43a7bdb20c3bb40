import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** UTF-8, or the UTF-16 that PowerShell and sqlcmd write, told by its byte order mark. */
export const toText = (bytes: Uint8Array): string => legacyHookDecode(bytes);
