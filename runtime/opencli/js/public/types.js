// The original module exports only types.
export {};
