;; Every form of field and of control flow. (; a (; nested ;) comment ;)
(module $tour
  (type $unary (func (param i32) (result i32)))
  (type (func))
  (import "host" "twice" (func $twice (type $unary)))
  (func $note (import "host" "note") (param $value i64))
  (memory $memory (export "memory") 1 4)
  (table $main 4 8 funcref)
  (table $inline funcref (elem $factorial $twice))
  (table $externs 2 externref)
  (global $counter (export "counter") (mut i32) (i32.const -1))
  (global $big i64 (i64.const 0xffff_ffff_ffff_ffff))
  (global f32 (f32.const -0x1.8p3))
  (global f64 (f64.const nan:0x4))
  (global f64 (f64.const -inf))
  (global f32 (f32.const 1_0.5e-3))
  (global v128 (v128.const i16x8 1 2 3 4 5 6 7 -8))
  (global funcref (ref.func $factorial))
  (elem (i32.const 0) $factorial $classify)
  (elem (table $inline) (offset (i32.const 1)) func $classify)
  (elem $later func $twice)
  (elem $mixed funcref (ref.func $twice) (item ref.null func))
  (elem declare func $begin)
  (data (i32.const 16) "a\n\t\"\\\00\ff" "é")
  (data (memory $memory) (offset i32.const 64) "")
  (data $passive "passive")
  (start $begin)
  (export "classify" (func $classify))

  (func $begin (global.set $counter (i32.const 7)))

  (func $factorial (export "factorial") (export "again") (param $n i32) (result i32)
    (if (result i32) (i32.eqz (local.get $n))
      (then (i32.const 1))
      (else (i32.mul (local.get $n) (call $factorial (i32.sub (local.get $n) (i32.const 1)))))))

  (func $classify (type $unary) (local $result i32) (local i32 i64 f32)
    block $other
      block $one
        block $zero
          local.get 0
          br_table $zero $one $other
        end $zero
        (return (i32.const 100))
      end
      i32.const 101
      local.tee $result
      if $nonzero (result i32) local.get $result else $nonzero i32.const 0 end
      return
    end
    i32.const 102)

  (func $sum (export "sum") (param $n i32) (result i32) (local $total i32)
    (block $done (; inline ;)
      (loop $next
        (br_if $done (i32.eqz (local.get $n)))
        (local.set $total (i32.add (local.get $total) (local.get $n)))
        (local.set $n (i32.sub (local.get $n) (i32.const 1)))
        (br $next)))
    (local.get $total)
    (block (param i32) (result i32 i32) (i32.const 0))
    (i32.const 1)
    (select (result i32)))

  (func $bulk (export "bulk") (result i32)
    (memory.init $passive (i32.const 100) (i32.const 0) (i32.const 7))
    (data.drop $passive)
    (memory.copy (i32.const 200) (i32.const 100) (i32.const 7))
    (table.init $main $later (i32.const 2) (i32.const 0) (i32.const 1))
    (table.init $mixed (i32.const 0) (i32.const 0) (i32.const 0))
    (elem.drop $later)
    (table.copy $inline $main (i32.const 0) (i32.const 2) (i32.const 1))
    (table.set $externs (i32.const 0) (ref.null extern))
    (call $note (global.get $big))
    (call_indirect $inline (type $unary) (i32.load8_u offset=0xc8 align=1 (i32.const 0)) (i32.const 0))
    (call_indirect (param i32) (result i32) (i32.const 2)))

  (func $trap (export "trap") unreachable))
