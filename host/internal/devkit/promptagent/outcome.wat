;; What the agent adds to the host's outcome: the model's data and facts, and its tools' files for the user.

(func $conclude (param $outcome i32)
  (local $start i32)
  ;; All that is added has been in the request, or is short.
  (local.set $start (call $begin (i32.add (i32.add (call $length (local.get $outcome)) (i32.sub (global.get $out) (global.get $request))) (i32.const 0x8000))))
  (call $put (local.get $outcome) (i32.sub (call $length (local.get $outcome)) (i32.const 1)))
  {{if .Data}}
  (if (global.get $data) (then
    (call $put {{text `,"data":`}})
    (call $put (global.get $data) (call $length (global.get $data)))))
  {{end}}
  {{if .Share}}
  (call $put {{text `,"share":{`}})
  {{range $i, $key := .ShareKeys}}(call $put_fact (global.get $fact_{{$i}}) {{text (json $key)}}){{end}}
  (call $close (i32.const 0x7d))
  {{end}}
  {{if .SendsFiles}}
  (call $put {{text `,"attachments":[`}})
  (call $put (global.get $sent) (global.get $sent_size))
  (call $close (i32.const 0x5d))
  {{end}}
  (call $put {{text `}`}})
  (call $write (local.get $start) (i32.sub (global.get $out) (local.get $start))))

{{define "not an object"}}(return (call $put {{text `error: the arguments must be one JSON object, of 64 KiB and 32 levels at most, with no key repeated`}})){{end}}

{{if .Data}}
(global $data (mut i32) (i32.const 0))
(func $show_data (param $object i32)
  (if (i32.eqz (local.get $object)) (then {{template "not an object"}}))
  {{range .DataRequires}}
  (if (i32.eqz (call $member (local.get $object) {{text (json .)}})) (then
    (return (call $put {{text (escape (printf "error: %s is required" .))}}))))
  {{end}}
  (global.set $data (local.get $object))
  (call $put {{text `It will be shown with your answer.`}}))

;; $member is $field, for a key that may hold null.
(func $member (param $object i32) (param $key i32) (param $size i32) (result i32)
  (local $at i32)
  (local.set $at (call $first (local.get $object)))
  (loop $next
    (if (i32.and (i32.ne (local.get $at) (i32.const 0)) (i32.eqz (call $starts_with (local.get $at) (local.get $key) (local.get $size)))) (then
      (local.set $at (call $after (call $after (local.get $at))))
      (br $next))))
  (local.get $at))
{{end}}

{{if .Share}}
{{range $i, $key := .ShareKeys}}(global $fact_{{$i}} (mut i32) (i32.const 0)){{end}}
(func $share_facts (param $object i32)
  (local $value i32) (local $any i32)
  (if (i32.eqz (local.get $object)) (then {{template "not an object"}}))
  {{range $i, $key := .ShareKeys}}
  (if (local.tee $value (call $field (local.get $object) {{text (json $key)}})) (then
    (global.set $fact_{{$i}} (local.tee $any (local.get $value)))))
  {{end}}
  (if (local.get $any)
    (then (call $put {{text `Noted.`}}))
    (else (call $put {{text `error: give a value for at least one of the parameters`}}))))

;; An empty string withdraws a fact. A null cannot, since some models write one for whatever they leave out.
(func $put_fact (param $value i32) (param $key i32) (param $size i32)
  (if (i32.eqz (local.get $value)) (then (return)))
  (call $put (local.get $key) (local.get $size))
  (call $put {{text `:`}})
  (if (call $starts_with (local.get $value) {{text `""`}})
    (then (call $put {{text `null`}}))
    (else (call $put (local.get $value) (call $length (local.get $value)))))
  (call $put {{text `,`}}))
{{end}}

{{if or .Data .Share}}{{template "check.wat"}}{{end}}
