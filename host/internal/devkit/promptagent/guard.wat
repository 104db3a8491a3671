;; A prompt guard. The host gives the model the thing to judge, and holds its answer to the schema.
;; Only the model's own "allow" allows, and the user never reads the model's words.

(import "baton_v1" "read" (func $read (param i32)))
(import "baton_v1" "write" (func $write (param i32 i32)))
(import "baton_v1" "model" (func $model (param i32 i32) (result i32)))

(func $describe (export "baton_describe") (param i32) (call $write {{text .Identity}}))

{{define "room"}}(i32.add (i32.mul (call $length (local.get $config)) (i32.const {{len .}})) (i32.const {{.Size}})){{end}}
{{define "fill"}}{{range .}}
  {{if .Key}}(call $put_setting (call $field (local.get $config) {{text (json .Key)}}) {{text .Text}}){{else}}(call $put {{text .Text}}){{end}}
{{end}}{{end}}

(func $guard (export "baton_guard") (param $size i32)
  (local $config i32) (local $start i32) (local $reply i32) (local $said i32) (local $verdict i32) (local $reason i32)
  (local.set $config (call $field (call $receive (local.get $size)) {{text `"config"`}}))
  (local.set $start (call $begin {{template "room" .Request}}))
  {{template "fill" .Request}}
  (local.set $reply (call $receive (call $model (local.get $start) (i32.sub (global.get $out) (local.get $start)))))

  ;; Only an outcome's text has been held to the schema.
  (if (local.tee $said (call $field (call $field (call $field (local.get $reply) {{text `"ok"`}}) {{text `"outcome"`}}) {{text `"text"`}})) (then
    (local.set $start (call $begin (call $length (local.get $said))))
    (call $put_unescaped (local.get $said))
    (local.set $said (call $value_from (local.get $start)))))
  (local.set $verdict (call $field (local.get $said) {{text `"verdict"`}}))
  (if (call $starts_with (local.get $verdict) {{text `"allow"`}}) (then
    (return (call $write {{text `{"verdict":"allow"}`}}))))
  (if (i32.eqz (call $starts_with (local.get $verdict) {{text `"block"`}})) (then
    (return (call $fail (call $field (call $field (local.get $reply) {{text `"error"`}}) {{text `"message"`}})))))

  (local.set $reason (call $field (local.get $said) {{text `"reason"`}}))
  (local.set $start (call $begin (i32.add (i32.add (call $length (local.get $reason)) (i32.const 64)) {{template "room" .Told}})))
  (call $put {{text `{"verdict":"block","reason":"`}})
  (call $put_inside (local.get $reason))
  (call $put {{text `","text":"`}})
  {{template "fill" .Told}}
  (call $finish (local.get $start)))

;; $put_setting writes the string at $value or, if there is none, its default.
(func $put_setting (param $value i32) (param $default i32) (param $size i32)
  (if (local.get $value)
    (then (call $put_inside (local.get $value)))
    (else (call $put (local.get $default) (local.get $size)))))

;; $fail gives up, with the string at $cause if there is one.
(func $fail (param $cause i32)
  (local $start i32)
  (local.set $start (call $begin (i32.add (call $length (local.get $cause)) (i32.const 128))))
  (call $put {{text `{"verdict":"error","reason":"the model gave no verdict`}})
  (if (local.get $cause) (then (call $put {{text `: `}})))
  (call $put_inside (local.get $cause))
  (call $finish (local.get $start)))

;; $finish closes the answer's last string, and writes the answer.
(func $finish (param $start i32)
  (call $put {{text `"}`}})
  (call $write (local.get $start) (i32.sub (global.get $out) (local.get $start))))

{{template "json.wat" .}}
{{template "unescape.wat"}}
