;; Joins QuickJS to the ABI. The SDK's guest script does the rest, through one function: __baton(operation, value).
;; A value of QuickJS is a pointer here. Only those that hold a host call's text are freed, since no memory outlives a call.
(import "baton_v1" "read" (func $read (param i32)))
(import "baton_v1" "write" (func $write (param i32 i32)))
(import "wasi_snapshot_preview1" "fd_write" (func $fd_write (param i32 i32 i32 i32) (result i32)))
(import "wasi_snapshot_preview1" "poll_oneoff" (func $poll_oneoff (param i32 i32 i32 i32) (result i32)))
(import "link" "payload" (global $payload i32))
(import "link" "start" (func $start_extensions))
(import "program" "memory" (memory 0))
(import "program" "_initialize" (func $start_libc))
(import "program" "malloc" (func $malloc (param i32) (result i32)))
(import "program" "free" (func $free (param i32)))
(import "program" "qjs_init" (func $start_engine (result i32)))
(import "program" "qjs_get_context_ptr" (func $context (result i32)))
(import "program" "qjs_get_runtime_ptr" (func $runtime (result i32)))
(import "program" "qjs_set_max_stack_size" (func $limit_stack (param i32)))
(import "program" "qjs_set_promise_rejection_handler" (func $track_rejections (param i32)))
(import "program" "qjs_run_gc" (func $collect))
(import "program" "qjs_get_allocated_size" (func $allocated (result i32)))
(import "program" "qjs_set_gc_threshold" (func $collect_at (param i32)))
(import "program" "qjs_eval" (func $evaluate (param i32 i32 i32 i32) (result i32)))
(import "program" "qjs_call" (func $call (param i32 i32 i32 i32) (result i32)))
(import "program" "qjs_get_global" (func $global (result i32)))
(import "program" "qjs_get_undefined" (func $undefined (result i32)))
(import "program" "qjs_get_true" (func $true (result i32)))
(import "program" "qjs_get_false" (func $false (result i32)))
(import "program" "qjs_get_prop_string" (func $get (param i32 i32) (result i32)))
(import "program" "qjs_set_prop_string" (func $set (param i32 i32 i32) (result i32)))
(import "program" "qjs_new_host_function" (func $new_function (param i32 i32 i32) (result i32)))
(import "program" "qjs_new_string" (func $new_string (param i32 i32) (result i32)))
(import "program" "qjs_get_float64" (func $number (param i32) (result f64)))
(import "program" "qjs_get_string_len" (func $get_string (param i32 i32) (result i32)))
(import "program" "qjs_free_cstring" (func $free_string (param i32)))
(import "program" "qjs_free_value" (func $free_value (param i32)))
(import "program" "qjs_is_exception" (func $is_exception (param i32) (result i32)))
(import "program" "qjs_get_exception" (func $exception (result i32)))
(import "program" "qjs_is_job_pending" (func $job_pending (result i32)))
(import "program" "qjs_execute_pending_job" (func $run_job (result i32)))
(import "program" "qjs_ext_url_init" (func $url (param i32 i32) (result i32)))
(import "program" "qjs_ext_encoding_init" (func $encoding (param i32 i32) (result i32)))
(import "program" "qjs_ext_headers_init" (func $headers (param i32 i32) (result i32)))
(import "program" "qjs_ext_crypto_init" (func $crypto (param i32 i32) (result i32)))
(import "program" "qjs_ext_structured_clone_init" (func $structured_clone (param i32 i32) (result i32)))

;; The places of the payload's texts.
(global $guest_script i32 (i32.const 0))
(global $plugin_module i32 (i32.const 1))
(global $line_table i32 (i32.const 2))
(global $guest_name i32 (i32.const 3))
(global $plugin_name i32 (i32.const 4))
(global $baton_name i32 (i32.const 5))
(global $enter_name i32 (i32.const 6))
(global $rejection_name i32 (i32.const 7))
(global $initialize_name i32 (i32.const 8))
(global $panic_prefix i32 (i32.const 9))
(global $first_export_name i32 (i32.const 10))

;; Less than the host's 1 MiB, so that deep recursion meets QuickJS's own check, and is an exception.
(global $stack_size i32 (i32.const 900000))
;; A collection writes to every page of the heap, so it waits until a call has allocated this much.
(global $garbage_size i32 (i32.const 4194304))

(global $scratch (mut i32) (i32.const 0))
(global $enter_function (mut i32) (i32.const 0))
(global $rejection_function (mut i32) (i32.const 0))

(func $address (param $text i32) (result i32)
  (i32.add (global.get $payload) (i32.load (i32.add (global.get $payload) (i32.shl (local.get $text) (i32.const 3))))))

(func $text (param $text i32) (result i32 i32)
  (call $address (local.get $text))
  (i32.load offset=4 (i32.add (global.get $payload) (i32.shl (local.get $text) (i32.const 3)))))

(func $utf8 (param $value i32) (result i32 i32)
  (call $get_string (local.get $value) (global.get $scratch))
  (i32.load (global.get $scratch)))

(func $print (param $descriptor i32) (param $address i32) (param $size i32)
  (i32.store (global.get $scratch) (local.get $address))
  (i32.store offset=4 (global.get $scratch) (local.get $size))
  (drop (call $fd_write (local.get $descriptor) (global.get $scratch) (i32.const 1) (i32.add (global.get $scratch) (i32.const 8)))))

;; For a failure of the guest script itself, which reports all others.
(func $check (param $result i32)
  (if (call $is_exception (local.get $result)) (then
    (call $print (i32.const 2) (call $text (global.get $panic_prefix)))
    (call $print (i32.const 2) (call $utf8 (call $exception)))
    unreachable))
  (call $free_value (local.get $result)))

(func $pending_string (param $size i32) (result i32) (local $buffer i32)
  (call $read (local.tee $buffer (call $malloc (i32.add (local.get $size) (i32.const 1)))))
  (call $new_string (local.get $buffer) (local.get $size))
  (call $free (local.get $buffer)))

(func $call_guest (param $function i32) (param $first i32) (param $second i32) (param $third i32) (result i32)
  (i32.store (global.get $scratch) (local.get $first))
  (i32.store offset=4 (global.get $scratch) (local.get $second))
  (i32.store offset=8 (global.get $scratch) (local.get $third))
  (call $call (local.get $function) (call $undefined) (i32.const 3) (global.get $scratch)))

(func $enter_named (param $name i32) (param $input i32)
  (call $check (call $call_guest (global.get $enter_function) (call $new_string (call $text (local.get $name))) (local.get $input) (call $undefined))))

(func $enter (param $export i32) (param $size i32)
  (call $enter_named (i32.add (global.get $first_export_name) (local.get $export)) (call $pending_string (local.get $size))))

(func (export "_initialize")
  (call $start_libc)
  (call $start_extensions)
  (drop (call $start_engine))
  (global.set $scratch (call $malloc (i32.const 128)))
  (call $limit_stack (global.get $stack_size))
  (drop (call $url (call $context) (call $runtime)))
  (drop (call $encoding (call $context) (call $runtime)))
  (drop (call $headers (call $context) (call $runtime)))
  (drop (call $crypto (call $context) (call $runtime)))
  (drop (call $structured_clone (call $context) (call $runtime)))
  (drop (call $set (call $global) (call $address (global.get $baton_name)) (call $new_function (call $text (global.get $baton_name)) (i32.const 2))))
  (call $check (call $evaluate (call $text (global.get $guest_script)) (call $address (global.get $guest_name)) (i32.const 0)))
  (global.set $enter_function (call $get (call $global) (call $address (global.get $enter_name))))
  (global.set $rejection_function (call $get (call $global) (call $address (global.get $rejection_name))))
  (call $track_rejections (i32.const 1))
  (call $enter_named (global.get $initialize_name) (call $new_string (global.get $scratch) (i32.const 0)))
  (call $collect)
  (call $collect_at (i32.add (call $allocated) (global.get $garbage_size))))

(func $sleep (param $milliseconds f64)
  (memory.fill (global.get $scratch) (i32.const 0) (i32.const 48))
  (i32.store offset=16 (global.get $scratch) (i32.const 1)) ;; the monotonic clock
  (i64.store offset=24 (global.get $scratch) (i64.trunc_sat_f64_s (f64.max (f64.const 0) (f64.mul (local.get $milliseconds) (f64.const 1000000)))))
  (drop (call $poll_oneoff (global.get $scratch) (i32.add (global.get $scratch) (i32.const 48)) (i32.const 1) (i32.add (global.get $scratch) (i32.const 80)))))

;; The operations that take a string.
(func $send (param $operation i32) (param $address i32) (param $size i32) (result i32) (local $reply i32)
  (local.set $reply (i32.const -1))
  (if (i32.eq (local.get $operation) (i32.const 8)) (then (call $write (local.get $address) (local.get $size))))
  (if (i32.eq (local.get $operation) (i32.const 9)) (then (call $print (i32.const 2) (local.get $address) (local.get $size))))
  (if (i32.eq (local.get $operation) (i32.const 10)) (then (call $print (i32.const 1) (local.get $address) (local.get $size))))
  (if (i32.lt_u (local.get $operation) (i32.const 8)) (then
    (local.set $reply (call $capability (local.get $operation) (local.get $address) (local.get $size)))))
  (if (i32.ge_u (local.get $operation) (i32.const 16)) (then
    (local.set $reply (call $capability (i32.sub (local.get $operation) (i32.const 8)) (local.get $address) (local.get $size)))))
  (call $free_string (local.get $address))
  (if (result i32) (i32.lt_s (local.get $reply) (i32.const 0))
    (then (call $undefined))
    (else (call $pending_string (local.get $reply)))))

;; 0 to 7 are the first capabilities, and the rest go on from 16. 8 answers, 9 and 10 print to stderr and stdout, 11 sleeps,
;; 12 traps, 13 runs the pending jobs, 14 evaluates the plugin's module, and 15 returns the line table. Returning 0 throws.
(func (export "env#host_call") (param $name i32) (param $name_size i32) (param $this i32) (param $count i32) (param $arguments i32) (result i32)
  (local $operation i32) (local $value i32)
  (if (i32.eqz (local.get $count)) (then unreachable))
  (local.set $operation (i32.trunc_sat_f64_u (call $number (i32.load (local.get $arguments)))))
  (if (i32.eq (local.get $operation) (i32.const 13)) (then
    (loop $jobs (if (call $job_pending) (then (drop (call $run_job)) (br $jobs))))
    (return (call $undefined))))
  (if (i32.eq (local.get $operation) (i32.const 14)) (then
    (local.set $value (call $evaluate (call $text (global.get $plugin_module)) (call $address (global.get $plugin_name)) (i32.const 1)))
    (return (select (i32.const 0) (local.get $value) (call $is_exception (local.get $value))))))
  (if (i32.eq (local.get $operation) (i32.const 15)) (then (return (call $new_string (call $text (global.get $line_table))))))
  (if (i32.or (i32.eq (local.get $operation) (i32.const 12)) (i32.lt_u (local.get $count) (i32.const 2))) (then unreachable))
  (local.set $value (i32.load offset=4 (local.get $arguments)))
  (if (i32.eq (local.get $operation) (i32.const 11)) (then
    (call $sleep (call $number (local.get $value)))
    (return (call $undefined))))
  (call $send (local.get $operation) (call $utf8 (local.get $value))))

(func (export "env#host_promise_rejection") (param $promise i32) (param $reason i32) (param $handled i32)
  (call $free_value (call $call_guest (global.get $rejection_function) (local.get $promise) (local.get $reason)
    (if (result i32) (local.get $handled) (then (call $true)) (else (call $false)))))
  (call $free_value (local.get $promise))
  (call $free_value (local.get $reason)))

;; A plugin lives in UTC.
(func (export "env#host_get_timezone_offset") (param i32 i32) (result i32) (i32.const 0))
