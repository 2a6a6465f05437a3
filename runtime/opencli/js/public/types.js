// Theirs holds only types.
export {};
