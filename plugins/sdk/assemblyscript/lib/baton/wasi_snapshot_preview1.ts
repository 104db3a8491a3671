// The compiler takes an import's module from the name of the file that declares it.

export declare function clock_time_get(clock: u32, precision: u64, nanoseconds: usize): u32;
export declare function random_get(ptr: usize, size: usize): u32;
export declare function poll_oneoff(on: usize, events: usize, count: u32, fired: usize): u32;
export declare function fd_write(fd: u32, spans: usize, count: u32, written: usize): u32;
