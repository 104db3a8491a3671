/** How long the console waits, in milliseconds. Read each at the moment of use, since the browser tests change them. */
export const timing = {
  /** For the answer to a read, beyond the wait of a long poll. */
  read: 15_000,
  /** For the answer to a write, and for the next piece of a stream. */
  write: 60_000,
  /** For work that grows with the data, or that runs a turn. */
  slow: 600_000,
  /** Between two looks at a live list. */
  poll: 2000,
  /** Between two counts for the menu. */
  recount: 10_000,
  /** Before a live page tries again. */
  retry: 3000,
};
