;; A plugin written against ABI version 1. It must load and answer like this in every later release,
;; so this file is never edited. It links every import, and has every export.
(module
  (import "baton_v1" "read" (func $read (param i32)))
  (import "baton_v1" "write" (func $write (param i32 i32)))
  (import "baton_v1" "log" (func $log (param i32 i32) (result i32)))
  (import "baton_v1" "emit" (func $emit (param i32 i32) (result i32)))
  (import "baton_v1" "match" (func $match (param i32 i32) (result i32)))
  (import "baton_v1" "model" (func $model (param i32 i32) (result i32)))
  (import "baton_v1" "http" (func $http (param i32 i32) (result i32)))
  (import "baton_v1" "kv" (func $kv (param i32 i32) (result i32)))
  (import "baton_v1" "tool" (func $tool (param i32 i32) (result i32)))
  (import "baton_v1" "delegate" (func $delegate (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
  (memory (export "memory") 2)

  ;; Each text ends at the first zero byte.
  (data (i32.const 0) "{\"name\":\"pinned\",\"version\":\"1.0.0\",\"needs\":{\"kv\":true}}")
  (data (i32.const 256) "{\"topics\":[{\"topic\":\"echo\",\"description\":\"Echoes\",\"examples\":[\"echo this\",\"repeat after me\",\"say it back\"]}],\"accepts\":{\"type\":\"object\"}}")
  (data (i32.const 512) "{\"transfers\":[{\"when\":\"Invoices\",\"examples\":[\"my invoice\"],\"to\":\"billing\"}],\"otherwise\":\"router\",\"done\":\"It is echoed.\"}")
  (data (i32.const 768) "{\"ack\":true}")
  (data (i32.const 1024) "{\"level\":\"info\",\"message\":\"echoing\"}")
  (data (i32.const 1280) "{\"text\":\"echo this\"}")
  (data (i32.const 1536) "{\"op\":\"set\",\"key\":\"k\",\"value\":1}")
  (data (i32.const 1792) "{\"op\":\"get\",\"key\":\"k\"}")
  (data (i32.const 2048) "{}")
  (data (i32.const 2304) "{\"method\":\"GET\",\"url\":\"https://pinned.example/\"}")
  (data (i32.const 2560) "{\"name\":\"crm/lookup\",\"arguments\":{}}")
  (data (i32.const 2816) "{\"tasks\":[{\"to\":\"research\",\"envelope\":{}}]}")
  (data (i32.const 4096) "{\"kind\":\"reply\",\"text\":\"!\",\"state\":{\"seen\":true},\"data\":[")

  (global $end (mut i32) (i32.const 0))

  (func $length (param $text i32) (result i32)
    (local $n i32)
    (block $found
      (loop $next
        (br_if $found (i32.eqz (i32.load8_u (i32.add (local.get $text) (local.get $n)))))
        (local.set $n (i32.add (local.get $n) (i32.const 1)))
        (br $next)))
    (local.get $n))
  (func $answer (param $text i32) (call $write (local.get $text) (call $length (local.get $text))))

  ;; $keep appends the pending bytes, and a comma, to the outcome's data.
  (func $keep (param $size i32)
    (call $read (global.get $end))
    (i32.store8 (i32.add (global.get $end) (local.get $size)) (i32.const 44))
    (global.set $end (i32.add (global.get $end) (i32.add (local.get $size) (i32.const 1)))))

  (func (export "_initialize")
    (drop (call $random (i32.const 3072) (i32.const 8)))
    (global.set $end (i32.add (i32.const 4096) (call $length (i32.const 4096)))))
  (func (export "baton_describe") (param i32) (call $answer (i32.const 0)))
  (func (export "baton_scope") (param i32) (call $answer (i32.const 256)))
  (func (export "baton_transfers") (param i32) (call $answer (i32.const 512)))
  (func (export "baton_accept") (param i32) (call $answer (i32.const 768)))

  ;; The outcome's data is the turn, then each import's reply.
  (func (export "baton_handle") (param $size i32)
    (call $keep (local.get $size))
    (call $keep (call $log (i32.const 1024) (call $length (i32.const 1024))))
    (call $keep (call $emit (i32.const 1280) (call $length (i32.const 1280))))
    (call $keep (call $match (i32.const 1280) (call $length (i32.const 1280))))
    (call $keep (call $kv (i32.const 1536) (call $length (i32.const 1536))))
    (call $keep (call $kv (i32.const 1792) (call $length (i32.const 1792))))
    (call $keep (call $model (i32.const 2048) (call $length (i32.const 2048))))
    (call $keep (call $http (i32.const 2304) (call $length (i32.const 2304))))
    (call $keep (call $tool (i32.const 2560) (call $length (i32.const 2560))))
    (call $keep (call $delegate (i32.const 2816) (call $length (i32.const 2816))))
    ;; "]}" replaces the last comma.
    (i32.store16 (i32.sub (global.get $end) (i32.const 1)) (i32.const 0x7d5d))
    (call $answer (i32.const 4096))))
