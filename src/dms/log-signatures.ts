export interface Signature {
  id: string;
  /** As DMS prints it. Several are logged at level I, where a search for errors would miss them. */
  fragment: string;
  meaning: string;
}

export const signatures = [
  {
    id: 'swap-files-full',
    fragment: 'swap files exceeded',
    meaning: 'DMS paused reading the source because too many changes wait for the target',
  },
  {
    id: 'disk-full',
    fragment: 'Total disk usage exceeded',
    meaning: 'DMS paused reading the source because the instance disk is over 90% full',
  },
  {
    id: 'table-suspended',
    fragment: 'was errored/suspended',
    meaning: 'A table was suspended while the task went on',
  },
] as const satisfies Signature[];

export type SignatureId = (typeof signatures)[number]['id'];

/** Log lines of one kind. Lines that match no signature are `error`. */
export interface LogFinding {
  id: SignatureId | 'error';
  count: number;
  firstAt: number;
  lastAt: number;
  /** The first such line, masked. */
  sample: string;
}

export const signatureOf = (line: string) => signatures.find(({ fragment }) => line.includes(fragment));
