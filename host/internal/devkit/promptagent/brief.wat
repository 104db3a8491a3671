;; The request's opening, for an agent whose prompt has settings, files or context.

(func $brief (param $turn i32)
  (local $config i32) (local $context i32) (local $authors i32)
  (local.set $config (call $field (local.get $turn) {{text `"config"`}}))
  (local.set $context (call $field (local.get $turn) {{text `"context"`}}))
  (local.set $authors (call $field (local.get $turn) {{text `"shared_by"`}}))
  (global.set $request (call $begin (i32.const 0x100000)))
  (call $put {{text `{"system":"`}})
  {{template "words" .Wording}}
  {{range .Documents}}(call $put {{text .Constant}}){{end}}
  {{template "words" .Unplaced}}
  {{if .Context}}(call $put_context (local.get $context) (local.get $authors)){{else}}(call $put {{text .RequestTail}}){{end}})

{{define "words"}}{{range .}}
  {{if .Key}}(call $put_setting (call $field (local.get $config) {{text (json .Key)}}) {{text .Text}}){{else}}(call $put {{text .Text}}){{end}}
{{end}}{{end}}

;; $crowded is set once something had no room. The constants always have it.
(global $crowded (mut i32) (i32.const 0))
(func $has_room (param $size i32) (result i32)
  (if (i32.gt_u (i32.add (i32.sub (global.get $out) (global.get $request)) (local.get $size)) (i32.const 700000))
    (then (global.set $crowded (i32.const 1))))
  (i32.eqz (global.get $crowded)))

;; $put_setting writes a string as it is, another value as JSON, and for none the default.
(func $put_setting (param $value i32) (param $default i32) (param $size i32)
  (if (i32.eqz (local.get $value)) (then (return (call $put (local.get $default) (local.get $size)))))
  (if (i32.eqz (call $has_room (i32.shl (call $length (local.get $value)) (i32.const 1)))) (then (return)))
  (if (i32.eq (i32.load8_u (local.get $value)) (i32.const 0x22))
    (then (call $put_inside (local.get $value)))
    (else (call $put_escaped (local.get $value)))))

{{if .Context}}{{template "context.wat" .}}{{end}}
