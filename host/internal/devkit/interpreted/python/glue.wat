;; Joins CPython to the ABI. The image was built for WASI 0.2, so its clocks, randomness and output are mapped onto
;; preview 1 here. It has no files, and the guest package stands in for them.
(import "baton_v1" "read" (func $read (param i32)))
(import "baton_v1" "write" (func $write (param i32 i32)))
(import "wasi_snapshot_preview1" "clock_time_get" (func $clock_time_get (param i32 i64 i32) (result i32)))
(import "wasi_snapshot_preview1" "random_get" (func $random_get (param i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "fd_write" (func $fd_write (param i32 i32 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "poll_oneoff" (func $poll_oneoff (param i32 i32 i32 i32) (result i32)))
(import "link" "payload" (global $payload i32))
(import "program" "memory" (memory 0))
(import "program" "malloc" (func $malloc (param i32) (result i32)))
(import "program" "PyInterpreterState_Main" (func $interpreter (result i32)))
(import "program" "PyInterpreterState_ThreadHead" (func $thread (param i32) (result i32)))
(import "program" "__stack_pointer" (global $stack_pointer (mut i32)))
(import "program" "run" (func $run (param i32 i32 i32)))

;; Less than the host's 1 MiB, so that deep recursion meets CPython's own check, and is an exception.
(global $stack_size i32 (i32.const 900000))

(global $scratch (mut i32) (i32.const 0))
(global $wake_at (mut i64) (i64.const 0))

;; Whoever is given a list frees it, even an empty one.
(func $allocate (param $size i32) (result i32) (call $malloc (i32.add (local.get $size) (i32.const 1))))

(func $return_list (param $result i32) (param $address i32) (param $size i32)
  (i32.store (local.get $result) (local.get $address))
  (i32.store offset=4 (local.get $result) (local.get $size)))

(func $pending (param $size i32) (result i32 i32) (local $buffer i32)
  (call $read (local.tee $buffer (call $allocate (local.get $size))))
  (local.get $buffer) (local.get $size))

(func (export "_initialize") (local $size i32) (local $copy i32) (local $stack i32)
  (global.set $scratch (call $malloc (i32.const 128)))
  ;; The thread's c_stack_soft_limit, which CPython 3.14.0 has no function to set.
  (i32.store offset=712 (call $thread (call $interpreter)) (i32.sub (global.get $stack_pointer) (global.get $stack_size)))
  (local.set $copy (call $allocate (local.tee $size (i32.load (global.get $payload)))))
  (memory.copy (local.get $copy) (i32.add (global.get $payload) (i32.const 4)) (local.get $size))
  ;; run leaves 24 bytes on the C stack for a function that tidies up after it. They would misalign the stack of every call.
  (local.set $stack (global.get $stack_pointer))
  (call $run (i32.const -1) (local.get $copy) (local.get $size))
  (global.set $stack_pointer (local.get $stack)))

(func $enter (param $export i32) (param $size i32)
  (call $run (local.get $export) (call $pending (local.get $size))))

;; The imports of guest/world.wit.
(func (export "$root#trap") unreachable)

(func (export "$root#answer") (param $answer i32) (param $size i32) (call $write (local.get $answer) (local.get $size)))

(func (export "$root#call") (param $number i32) (param $request i32) (param $size i32) (param $result i32)
  (local.set $size (call $capability (local.get $number) (local.get $request) (local.get $size)))
  (if (i32.lt_s (local.get $size) (i32.const 0))
    (then (call $return_list (local.get $result) (call $allocate (i32.const 0)) (i32.const 0)))
    (else (call $return_list (local.get $result) (call $pending (local.get $size))))))

;; What a plugin has none of.
(func (export "wasi:cli/environment#get-environment") (export "wasi:cli/environment#get-arguments")
  (export "wasi:filesystem/preopens#get-directories") (param $result i32)
  (call $return_list (local.get $result) (call $allocate (i32.const 0)) (i32.const 0)))

(func (export "wasi:cli/terminal-stdin#get-terminal-stdin") (export "wasi:cli/terminal-stdout#get-terminal-stdout")
  (export "wasi:cli/terminal-stderr#get-terminal-stderr") (param $result i32)
  (i32.store8 (local.get $result) (i32.const 0)))

(func (export "wasi:io/error#[resource-drop]error") (export "wasi:io/poll#[resource-drop]pollable")
  (export "wasi:io/streams#[resource-drop]input-stream") (export "wasi:io/streams#[resource-drop]output-stream") (param i32))

;; An output stream's handle is its descriptor. The input is closed.
(func (export "wasi:cli/stdout#get-stdout") (result i32) (i32.const 1))
(func (export "wasi:cli/stderr#get-stderr") (result i32) (i32.const 2))
(func (export "wasi:cli/stdin#get-stdin") (result i32) (i32.const 3))

(func (export "wasi:io/streams#[method]input-stream.read") (param $stream i32) (param $size i64) (param $result i32)
  (i32.store8 (local.get $result) (i32.const 1))
  (i32.store8 offset=4 (local.get $result) (i32.const 1)))

(func (export "wasi:io/streams#[method]output-stream.check-write") (param $stream i32) (param $result i32)
  (i32.store8 (local.get $result) (i32.const 0))
  (i64.store offset=8 (local.get $result) (i64.const 0x7fffffff)))

(func (export "wasi:io/streams#[method]output-stream.write") (param $stream i32) (param $address i32) (param $size i32) (param $result i32)
  (call $return_list (global.get $scratch) (local.get $address) (local.get $size))
  (drop (call $fd_write (local.get $stream) (global.get $scratch) (i32.const 1) (i32.add (global.get $scratch) (i32.const 8))))
  (i32.store8 (local.get $result) (i32.const 0)))

(func (export "wasi:io/streams#[method]output-stream.blocking-flush") (param $stream i32) (param $result i32)
  (i32.store8 (local.get $result) (i32.const 0)))

(func (export "wasi:random/random#get-random-bytes") (param $wanted i64) (param $result i32) (local $size i32) (local $bytes i32)
  (local.set $bytes (call $allocate (local.tee $size (i32.wrap_i64 (local.get $wanted)))))
  (drop (call $random_get (local.get $bytes) (local.get $size)))
  (call $return_list (local.get $result) (local.get $bytes) (local.get $size)))

(func $now (param $clock i32) (result i64)
  (drop (call $clock_time_get (local.get $clock) (i64.const 0) (global.get $scratch)))
  (i64.load (global.get $scratch)))

(func $monotonic (export "wasi:clocks/monotonic-clock#now") (result i64) (call $now (i32.const 1)))

(func (export "wasi:clocks/monotonic-clock#resolution") (result i64) (i64.const 1000))

(func $return_time (param $result i32) (param $nanoseconds i64)
  (i64.store (local.get $result) (i64.div_u (local.get $nanoseconds) (i64.const 1000000000)))
  (i64.store32 offset=8 (local.get $result) (i64.rem_u (local.get $nanoseconds) (i64.const 1000000000))))

(func (export "wasi:clocks/wall-clock#now") (param $result i32) (call $return_time (local.get $result) (call $now (i32.const 0))))

(func (export "wasi:clocks/wall-clock#resolution") (param $result i32) (call $return_time (local.get $result) (i64.const 1000)))

;; With one thread there is one timer at a time, whose handle is 2. A stream's is 1, and is always ready.
(func (export "wasi:io/streams#[method]input-stream.subscribe") (export "wasi:io/streams#[method]output-stream.subscribe")
  (param $stream i32) (result i32) (i32.const 1))

(func $timer (export "wasi:clocks/monotonic-clock#subscribe-instant") (param $instant i64) (result i32)
  (global.set $wake_at (local.get $instant))
  (i32.const 2))

(func (export "wasi:clocks/monotonic-clock#subscribe-duration") (param $duration i64) (result i32)
  (call $timer (i64.add (call $monotonic) (local.get $duration))))

(func $block (export "wasi:io/poll#[method]pollable.block") (param $pollable i32)
  (if (i32.ne (local.get $pollable) (i32.const 2)) (then (return)))
  (memory.fill (global.get $scratch) (i32.const 0) (i32.const 48))
  (i32.store offset=16 (global.get $scratch) (i32.const 1)) ;; the monotonic clock
  (i64.store offset=24 (global.get $scratch) (global.get $wake_at))
  (i32.store offset=40 (global.get $scratch) (i32.const 1)) ;; which is an instant, and no duration
  (drop (call $poll_oneoff (global.get $scratch) (i32.add (global.get $scratch) (i32.const 48)) (i32.const 1) (i32.add (global.get $scratch) (i32.const 80)))))

;; It waits for the first, and says that one is ready.
(func (export "wasi:io/poll#poll") (param $pollables i32) (param $count i32) (param $result i32) (local $ready i32)
  (call $block (i32.load (local.get $pollables)))
  (i32.store (local.tee $ready (call $allocate (i32.const 4))) (i32.const 0))
  (call $return_list (local.get $result) (local.get $ready) (i32.const 1)))
