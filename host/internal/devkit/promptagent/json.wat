;; Memory, and as much JSON as the agent needs. A value is the address of its first byte, or 0 for none.
;; Only the host's JSON is read, which is valid. Nothing is freed, since every call starts afresh.

(func $allocate (param $size i32) (result i32)
  (local $start i32) (local $lacking i32)
  (local.set $start (global.get $heap))
  ;; One byte more stays zero, and ends any scan.
  (global.set $heap (i32.add (i32.add (local.get $start) (local.get $size)) (i32.const 1)))
  (local.set $lacking (i32.sub (i32.add (i32.shr_u (global.get $heap) (i32.const 16)) (i32.const 1)) (memory.size)))
  (if (i32.gt_s (local.get $lacking) (i32.const 0)) (then
    (if (i32.lt_s (memory.grow (local.get $lacking)) (i32.const 0)) (then unreachable))))
  (local.get $start))

;; $receive takes the pending bytes.
(func $receive (param $size i32) (result i32)
  (local $start i32)
  (call $read (local.tee $start (call $allocate (local.get $size))))
  (local.get $start))

;; $begin points $out, where the $put functions write, at a new buffer.
(global $out (mut i32) (i32.const 0))
(func $begin (param $size i32) (result i32)
  (global.set $out (call $allocate (local.get $size)))
  (global.get $out))

(func $put (param $from i32) (param $size i32)
  (memory.copy (global.get $out) (local.get $from) (local.get $size))
  (global.set $out (i32.add (global.get $out) (local.get $size))))

(func $put_byte (param $byte i32)
  (i32.store8 (global.get $out) (local.get $byte))
  (global.set $out (i32.add (global.get $out) (i32.const 1))))

;; $put_inside writes a string without its quotes, into a string that is open.
(func $put_inside (param $string i32)
  (if (local.get $string) (then
    (call $put (i32.add (local.get $string) (i32.const 1)) (i32.sub (call $length (local.get $string)) (i32.const 2))))))

;; $put_escaped writes any value as text, into a string that is open. It may double in size.
(func $put_escaped (param $at i32)
  (local $end i32) (local $byte i32)
  (local.set $end (call $end (local.get $at)))
  (loop $next
    (local.set $byte (i32.load8_u (local.get $at)))
    (if (i32.or (i32.eq (local.get $byte) (i32.const 0x22)) (i32.eq (local.get $byte) (i32.const 0x5c))) (then
      (call $put_byte (i32.const 0x5c))))
    (if (i32.ge_u (local.get $byte) (i32.const 0x20)) (then (call $put_byte (local.get $byte))))
    (br_if $next (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 1))) (local.get $end)))))

;; $separates is true of white space, a comma and a colon.
(func $separates (param $byte i32) (result i32)
  (i32.or (i32.lt_u (i32.sub (local.get $byte) (i32.const 1)) (i32.const 0x20))
    (i32.or (i32.eq (local.get $byte) (i32.const 0x2c)) (i32.eq (local.get $byte) (i32.const 0x3a)))))

;; $closes is true of ] and }, which differ in one bit, and of the end of the input.
(func $closes (param $byte i32) (result i32)
  (i32.or (i32.eq (i32.or (local.get $byte) (i32.const 0x20)) (i32.const 0x7d)) (i32.eqz (local.get $byte))))

;; $value_from finds the first value at or after an address, within the same list or object.
(func $value_from (param $at i32) (result i32)
  (loop $next
    (if (call $separates (i32.load8_u (local.get $at))) (then
      (local.set $at (i32.add (local.get $at) (i32.const 1)))
      (br $next))))
  (select (i32.const 0) (local.get $at) (call $closes (i32.load8_u (local.get $at)))))

(func $first (param $container i32) (result i32)
  (if (result i32) (local.get $container)
    (then (call $value_from (i32.add (local.get $container) (i32.const 1))))
    (else (i32.const 0))))

(func $after (param $value i32) (result i32) (call $value_from (call $end (local.get $value))))

;; $end gives the address just past a value.
(func $end (param $at i32) (result i32)
  (local $byte i32) (local $depth i32) (local $in_string i32)
  (loop $next
    (local.set $byte (i32.load8_u (local.get $at)))
    (local.set $at (i32.add (local.get $at) (i32.const 1)))
    (if (i32.eq (local.get $byte) (i32.const 0x22)) (then (local.set $in_string (i32.eqz (local.get $in_string)))))
    (if (local.get $in_string) (then
      (local.set $at (i32.add (local.get $at) (i32.eq (local.get $byte) (i32.const 0x5c))))
      (br $next)))
    (local.set $depth (i32.add (local.get $depth)
      (i32.sub (i32.eq (i32.or (local.get $byte) (i32.const 0x20)) (i32.const 0x7b)) (call $closes (local.get $byte)))))
    (br_if $next (i32.gt_s (local.get $depth) (i32.const 0)))
    (local.set $byte (i32.load8_u (local.get $at)))
    (br_if $next (i32.eqz (i32.or (call $separates (local.get $byte)) (call $closes (local.get $byte))))))
  (local.get $at))

(func $length (param $value i32) (result i32)
  (if (result i32) (local.get $value)
    (then (i32.sub (call $end (local.get $value)) (local.get $value)))
    (else (i32.const 0))))

(func $starts_with (param $at i32) (param $text i32) (param $size i32) (result i32)
  (local $i i32)
  (loop $next
    (if (i32.ne (i32.load8_u (i32.add (local.get $at) (local.get $i))) (i32.load8_u (i32.add (local.get $text) (local.get $i))))
      (then (return (i32.const 0))))
    (br_if $next (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $size))))
  (i32.const 1))

;; $field finds a member by its key, given with its quotes. Null counts as absent.
(func $field (param $object i32) (param $key i32) (param $size i32) (result i32)
  (local $at i32) (local $value i32)
  (local.set $at (call $first (local.get $object)))
  (loop $next
    (if (local.get $at) (then
      (local.set $value (call $after (local.get $at)))
      (if (call $starts_with (local.get $at) (local.get $key) (local.get $size)) (then
        (return (select (i32.const 0) (local.get $value) (call $starts_with (local.get $value) {{text `null`}})))))
      (local.set $at (call $after (local.get $value)))
      (br $next))))
  (i32.const 0))
