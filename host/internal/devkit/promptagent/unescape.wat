;; $put_unescaped writes the JSON that a string holds. A \u escape can only stand for part of one of its
;; strings, where it means the same, so it is kept.
(func $put_unescaped (param $at i32)
  (local $byte i32)
  (loop $next
    (local.set $byte (i32.load8_u (local.tee $at (i32.add (local.get $at) (i32.const 1)))))
    (if (i32.eq (local.get $byte) (i32.const 0x22)) (then (return)))
    (if (i32.eq (local.get $byte) (i32.const 0x5c)) (then
      (local.set $byte (i32.load8_u (local.tee $at (i32.add (local.get $at) (i32.const 1)))))
      (block $known
        (if (i32.eq (local.get $byte) (i32.const 0x6e)) (then (local.set $byte (i32.const 0x0a)) (br $known)))
        (if (i32.eq (local.get $byte) (i32.const 0x72)) (then (local.set $byte (i32.const 0x0d)) (br $known)))
        (if (i32.eq (local.get $byte) (i32.const 0x74)) (then (local.set $byte (i32.const 0x09)) (br $known)))
        (if (i32.gt_u (local.get $byte) (i32.const 0x5c)) (then (call $put_byte (i32.const 0x5c)))))))
    (call $put_byte (local.get $byte))
    (br $next)))
