// The compiler takes an import's module from the name of the file that declares it.

export declare function read(ptr: usize): void;
export declare function write(ptr: usize, size: i32): void;
export declare function log(ptr: usize, size: i32): i32;
export declare function emit(ptr: usize, size: i32): i32;
export declare function match(ptr: usize, size: i32): i32;
export declare function model(ptr: usize, size: i32): i32;
export declare function http(ptr: usize, size: i32): i32;
export declare function kv(ptr: usize, size: i32): i32;
export declare function tool(ptr: usize, size: i32): i32;
export declare function delegate(ptr: usize, size: i32): i32;
export declare function attachment(ptr: usize, size: i32): i32;
