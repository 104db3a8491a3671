;; Checks JSON that a model wrote, before it goes on an outcome, where a mistake would fail the turn.
;; Each function gives the address past what it read, or 0. The byte at 0 is 0, so a failure passes through the rest.

;; $object_in returns the object that a call's arguments hold, or 0.
(func $object_in (param $arguments i32) (result i32)
  (local $resume i32) (local $start i32) (local $end i32)
  (if (i32.eqz (call $within (call $length (local.get $arguments)) (i32.const 2) (i32.const 0x10000))) (then (return (i32.const 0))))
  (local.set $resume (global.get $out))
  (local.set $start (call $begin (call $length (local.get $arguments))))
  (call $put_unescaped (local.get $arguments))
  (local.set $end (global.get $out))
  (global.set $out (local.get $resume))
  (local.set $start (call $skip (local.get $start)))
  (select (local.get $start) (i32.const 0) (i32.and
    (i32.eq (i32.load8_u (local.get $start)) (i32.const 0x7b))
    (i32.eq (call $skip (call $check_value (local.get $start) (i32.const 32))) (local.get $end)))))

(func $skip (param $at i32) (result i32)
  (loop $next
    (if (call $within (i32.load8_u (local.get $at)) (i32.const 1) (i32.const 0x20)) (then
      (local.set $at (i32.add (local.get $at) (i32.const 1)))
      (br $next))))
  (local.get $at))

(func $expect (param $at i32) (param $byte i32) (result i32)
  (select (i32.add (local.get $at) (i32.const 1)) (i32.const 0) (i32.eq (i32.load8_u (local.get $at)) (local.get $byte))))

(func $optional (param $at i32) (param $byte i32) (result i32)
  (i32.add (local.get $at) (i32.eq (i32.load8_u (local.get $at)) (local.get $byte))))

(func $check_value (param $at i32) (param $depth i32) (result i32)
  (local $byte i32)
  (local.set $byte (i32.load8_u (local.tee $at (call $skip (local.get $at)))))
  (if (i32.eq (local.get $byte) (i32.const 0x22)) (then (return (call $check_string (local.get $at)))))
  (if (i32.eq (i32.or (local.get $byte) (i32.const 0x20)) (i32.const 0x7b)) (then (return (call $check_container (local.get $at) (local.get $depth)))))
  (if (i32.or (call $starts_with (local.get $at) {{text `true`}}) (call $starts_with (local.get $at) {{text `null`}})) (then
    (return (i32.add (local.get $at) (i32.const 4)))))
  (if (call $starts_with (local.get $at) {{text `false`}}) (then (return (i32.add (local.get $at) (i32.const 5)))))
  (call $check_number (local.get $at)))

(func $check_container (param $start i32) (param $depth i32) (result i32)
  (local $at i32) (local $close i32) (local $key i32)
  (if (i32.eqz (local.get $depth)) (then (return (i32.const 0))))
  (local.set $close (i32.add (i32.load8_u (local.get $start)) (i32.const 2)))
  (local.set $at (call $skip (i32.add (local.get $start) (i32.const 1))))
  (if (i32.ne (i32.load8_u (local.get $at)) (local.get $close)) (then
    (loop $next
      (if (i32.eq (local.get $close) (i32.const 0x7d)) (then
        (local.set $at (call $check_string (local.tee $key (call $skip (local.get $at)))))
        (if (i32.eqz (local.get $at)) (then (return (i32.const 0))))
        (if (call $repeats (local.get $start) (local.get $key) (i32.sub (local.get $at) (local.get $key))) (then (return (i32.const 0))))
        (local.set $at (call $expect (call $skip (local.get $at)) (i32.const 0x3a)))))
      (local.set $at (call $skip (call $check_value (local.get $at) (i32.sub (local.get $depth) (i32.const 1)))))
      (if (i32.eq (i32.load8_u (local.get $at)) (i32.const 0x2c)) (then
        (local.set $at (i32.add (local.get $at) (i32.const 1)))
        (br $next))))))
  (call $expect (local.get $at) (local.get $close)))

;; $repeats reports whether an object has a key before this place too.
(func $repeats (param $object i32) (param $key i32) (param $size i32) (result i32)
  (local $at i32)
  (local.set $at (call $first (local.get $object)))
  (loop $next
    (if (i32.eqz (call $starts_with (local.get $at) (local.get $key) (local.get $size))) (then
      (local.set $at (call $after (call $after (local.get $at))))
      (br $next))))
  (i32.ne (local.get $at) (local.get $key)))

(func $check_string (param $at i32) (result i32)
  (local $byte i32)
  (local.set $at (call $expect (local.get $at) (i32.const 0x22)))
  (loop $next
    (if (i32.lt_u (local.tee $byte (i32.load8_u (local.get $at))) (i32.const 0x20)) (then (return (i32.const 0))))
    (local.set $at (i32.add (local.get $at) (i32.const 1)))
    (if (i32.eq (local.get $byte) (i32.const 0x5c)) (then (local.set $at (call $check_escape (local.get $at)))))
    (br_if $next (i32.ne (local.get $byte) (i32.const 0x22))))
  (local.get $at))

;; $check_escape reads what follows a backslash. A surrogate must be one of a pair.
(func $check_escape (param $at i32) (result i32)
  (local $unit i32)
  (if (call $is_among (i32.load8_u (local.get $at)) {{text `"\/bfnrt`}}) (then (return (i32.add (local.get $at) (i32.const 1)))))
  (local.set $unit (call $unit (local.get $at)))
  (if (call $within (local.get $unit) (i32.const 0xd800) (i32.const 0xdbff)) (then
    (return (select (i32.add (local.get $at) (i32.const 11)) (i32.const 0)
      (call $within (call $unit (call $expect (i32.add (local.get $at) (i32.const 5)) (i32.const 0x5c))) (i32.const 0xdc00) (i32.const 0xdfff))))))
  (select (i32.const 0) (i32.add (local.get $at) (i32.const 5))
    (i32.or (i32.lt_s (local.get $unit) (i32.const 0)) (call $within (local.get $unit) (i32.const 0xdc00) (i32.const 0xdfff)))))

;; $unit gives the value of a "u" and four hexadecimal digits, or -1.
(func $unit (param $at i32) (result i32)
  (local $end i32) (local $byte i32) (local $unit i32)
  (local.set $end (i32.add (local.tee $at (call $expect (local.get $at) (i32.const 0x75))) (i32.const 4)))
  (loop $next
    (if (i32.eqz (call $is_among (local.tee $byte (i32.load8_u (local.get $at))) {{text `0123456789abcdefABCDEF`}})) (then (return (i32.const -1))))
    (local.set $unit (i32.add (i32.shl (local.get $unit) (i32.const 4))
      (i32.add (i32.and (local.get $byte) (i32.const 15)) (i32.mul (i32.shr_u (local.get $byte) (i32.const 6)) (i32.const 9)))))
    (br_if $next (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 1))) (local.get $end))))
  (local.get $unit))

(func $is_among (param $byte i32) (param $text i32) (param $size i32) (result i32)
  (loop $next
    (local.set $size (i32.sub (local.get $size) (i32.const 1)))
    (if (i32.eq (i32.load8_u (i32.add (local.get $text) (local.get $size))) (local.get $byte)) (then (return (i32.const 1))))
    (br_if $next (local.get $size)))
  (i32.const 0))

(func $check_number (param $at i32) (result i32)
  (local.set $at (call $optional (local.get $at) (i32.const 0x2d)))
  (local.set $at (select (i32.add (local.get $at) (i32.const 1)) (call $check_digits (local.get $at)) (call $expect (local.get $at) (i32.const 0x30))))
  (if (call $expect (local.get $at) (i32.const 0x2e)) (then (local.set $at (call $check_digits (i32.add (local.get $at) (i32.const 1))))))
  (if (call $is_among (i32.load8_u (local.get $at)) {{text `eE`}}) (then
    (local.set $at (i32.add (local.get $at) (i32.const 1)))
    (local.set $at (call $check_digits (i32.add (local.get $at) (call $is_among (i32.load8_u (local.get $at)) {{text `+-`}}))))))
  (local.get $at))

(func $check_digits (param $start i32) (result i32)
  (local $at i32)
  (local.set $at (local.get $start))
  (loop $next
    (if (call $within (i32.load8_u (local.get $at)) (i32.const 0x30) (i32.const 0x39)) (then
      (local.set $at (i32.add (local.get $at) (i32.const 1)))
      (br $next))))
  (select (local.get $at) (i32.const 0) (i32.ne (local.get $at) (local.get $start))))
