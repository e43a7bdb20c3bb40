const QUICK_MS = 500;

/** On standard error, and only where that is a terminal, so that piped output stays clean. */
export async function withSpinner<T>(work: Promise<T>): Promise<T> {
  if (!process.stderr.isTTY) return work;
  let spinner: Promise<{ stop(): unknown }> | undefined;
  const timer = setTimeout(() => {
    spinner = import('yocto-spinner').then(({ default: create }) => create({ text: 'Working…' }).start());
  }, QUICK_MS);
  try {
    return await work;
  } finally {
    clearTimeout(timer);
    (await spinner)?.stop();
  }
}
