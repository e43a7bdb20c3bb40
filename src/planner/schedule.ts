/** Hands out work as DMS does: each piece, in turn, to the slot that is free first. */
export function dealer(slots: number) {
  const loads = new Float64Array(slots);
  return {
    loads,
    /** Gives the slot. */
    deal(size: number): number {
      let free = 0;
      let least = Infinity;
      for (let slot = 0; slot < slots; slot++) {
        const load = loads[slot] ?? 0;
        if (load >= least) continue;
        free = slot;
        least = load;
      }
      loads[free] = least + size;
      return free;
    },
  };
}

/** The work of the busiest slot. A load cannot end before that slot does. */
export function busiest(pieces: number[], slots: number): number {
  const { loads, deal } = dealer(slots);
  for (const piece of pieces) deal(piece);
  return Math.max(...loads);
}
