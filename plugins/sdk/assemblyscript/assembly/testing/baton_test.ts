// What run-tests.mjs offers beside the host's own imports.

/** Makes a file the pending bytes, and returns their size. */
export declare function open(path: usize, size: i32): i32;
