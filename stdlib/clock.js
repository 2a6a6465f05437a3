/** The real time in milliseconds, whatever a tap or a replay does to `Date`. */
export const now = Date.now;
