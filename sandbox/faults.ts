export interface Fault<Kind> {
  /** An AWS operation or a Slack method, or a function that chooses calls. */
  on: string | ((operation: string) => boolean);
  kind: Kind;
  /** For ever by default. */
  times?: number;
}

/** Takes one use of the first fault that is set for this operation. */
export function nextFault<Kind>(faults: Fault<Kind>[], operation: string): Kind | undefined {
  const fault = faults.find(
    ({ on, times }) => times !== 0 && (typeof on === 'string' ? on === operation : on(operation)),
  );
  if (fault?.times) fault.times--;
  return fault?.kind;
}

export const forever = (): Promise<never> => new Promise(() => {});
