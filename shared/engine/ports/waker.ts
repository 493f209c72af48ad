export interface Wake {
  readonly runId: string;
  /** Not before this time. */
  readonly at?: number;
  /** The slot that the sender is writing. A wake may outrun that write. */
  readonly seq?: number;
  /** A pool has given the run a slot. The sender may have nothing else to do with the run. */
  readonly isForSlot?: true;
}

/** Gets a dispatcher to look at a run. A wake may come twice, late or never. */
export interface Waker {
  wake(wake: Wake): Promise<void>;
}
