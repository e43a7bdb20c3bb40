/** Starts on first use and is shared after that. */
export function once<T extends object>(read: () => T): () => T {
  let result: T | undefined;
  return () => {
    result ??= read();
    return result;
  };
}
