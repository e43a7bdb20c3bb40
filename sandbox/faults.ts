export interface Fault<Kind> {
  /** An AWS operation or a Slack method. */
  on: string;
  kind: Kind;
  /** For ever by default. */
  times?: number;
}

/** Takes one use of the first fault that is set for this operation. */
export function nextFault<Kind>(faults: Fault<Kind>[], operation: string): Kind | undefined {
  const fault = faults.find(({ on, times }) => on === operation && times !== 0);
  if (fault?.times) fault.times--;
  return fault?.kind;
}
