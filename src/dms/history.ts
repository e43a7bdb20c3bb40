/** The bot's own record of a task. */
export interface History {
  /** Approved Runs that have not ended. */
  runs: { id: string; title: string; conductsStops: boolean }[];
}
