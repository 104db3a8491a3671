;; The tool loop's half: it adds the model's message to the request, and an answer to each of its calls.

(func $fits (param $size i32) (result i32)
  (i32.lt_u (i32.add (i32.sub (global.get $out) (global.get $request)) (local.get $size)) (global.get $room)))

;; $answer_calls returns 0 if the request has no room for the message.
(func $answer_calls (param $message i32) (result i32)
  (local $call i32) (local $function i32) (local $name i32) (local $id i32)
  (if (i32.eqz (call $fits (call $length (local.get $message)))) (then (return (i32.const 0))))
  (if (i32.eq (i32.load8_u (i32.sub (global.get $out) (i32.const 1))) (i32.const 0x7d)) (then (call $put {{text `,`}})))
  (call $put (local.get $message) (call $length (local.get $message)))
  (local.set $call (call $first (call $field (local.get $message) {{text `"tool_calls"`}})))
  (loop $next
    (if (local.get $call) (then
      (local.set $id (call $field (local.get $call) {{text `"id"`}}))
      (local.set $function (call $field (local.get $call) {{text `"function"`}}))
      (local.set $name (call $field (local.get $function) {{text `"name"`}}))
      (if (i32.eqz (call $is_hosts (local.get $name))) (then
        (if (i32.eqz (call $fits (call $length (local.get $id)))) (then (return (i32.const 0))))
        (call $put {{text `,{"role":"tool","tool_call_id":"`}})
        (call $put_inside (local.get $id))
        (call $put {{text `","content":"`}})
        (call $answer_call (local.get $name) (call $field (local.get $function) {{text `"arguments"`}}))
        {{if .PassesFiles}}(call $end_answer){{else}}(call $put {{text `"}`}}){{end}}))
      (local.set $call (call $after (local.get $call)))
      (br $next))))
  (i32.const 1))

;; The host answers calls of its own tools, on the next request.
(func $is_hosts (param $name i32) (result i32)
  (i32.or (call $starts_with (local.get $name) {{text `"transfer_to_`}})
    (i32.or (call $starts_with (local.get $name) {{text `"finish"`}}) (call $starts_with (local.get $name) {{text `"return_result"`}}))))

(func $answer_call (param $name i32) (param $arguments i32)
  {{if .PassesFiles}}(local $reply i32){{end}}
  {{range .Tools}}
  (if (call $starts_with (local.get $name) {{text (json .Function)}}) (then
    {{if $.PassesFiles}}
    (call $put_reply (local.tee $reply (call $call_tool {{text (json .Name)}} (local.get $arguments))))
    ;; This constant is there for Decompile to read.
    (drop (drop {{text (printf `"files_to":%q` .FilesTo)}}))
    {{if .ShowsFiles}}(global.set $shown (call $files_in (local.get $reply))){{end}}
    {{if .SendsFiles}}(call $send (call $files_in (local.get $reply))){{end}}
    (return)
    {{else}}(return (call $put_reply (call $call_tool {{text (json .Name)}} (local.get $arguments)))){{end}}))
  {{end}}
  {{range .OwnTools}}
  (if (call $starts_with (local.get $name) {{text (json .Name)}}) (then
    (return (call ${{.Name}} (call $object_in (local.get $arguments))))))
  {{end}}
  (call $put {{text `error: there is no tool of that name`}}))

{{if .Tools}}
;; $call_tool returns the host's reply. The host refuses arguments that are not JSON, and the model reads why.
(func $call_tool (param $name i32) (param $size i32) (param $arguments i32) (result i32)
  (local $resume i32) (local $start i32) (local $text i32)
  (local.set $resume (global.get $out))
  (local.set $start (call $begin (i32.add (call $length (local.get $arguments)) (i32.const 256))))
  (call $put {{text `{"name":`}})
  (call $put (local.get $name) (local.get $size))
  (call $put {{text `,"arguments":`}})
  (local.set $text (global.get $out))
  (if (local.get $arguments) (then (call $put_unescaped (local.get $arguments))))
  (if (i32.eqz (call $value_from (local.get $text))) (then (call $put {{text `{}`}})))
  (call $put {{text `}`}})
  (call $receive (call $tool (local.get $start) (i32.sub (global.get $out) (local.get $start))))
  (global.set $out (local.get $resume)))
{{end}}

{{template "unescape.wat"}}

{{if .Tools}}
;; $put_reply writes what the model reads: the tool's text, else its structured result, or the error.
(func $put_reply (param $reply i32)
  (local $ok i32) (local $text i32) (local $structured i32)
  (local.set $ok (call $field (local.get $reply) {{text `"ok"`}}))
  (local.set $text (select (call $field (local.get $ok) {{text `"content"`}}) (call $refusal (local.get $reply)) (local.get $ok)))
  (if (i32.le_u (call $length (local.get $text)) (i32.const 2)) (then
    (local.set $structured (call $field (local.get $ok) {{text `"structured"`}}))))
  (if (i32.eqz (call $fits (i32.add (call $length (local.get $text)) (i32.shl (call $length (local.get $structured)) (i32.const 1))))) (then
    (return (call $put {{text `error: the tool's answer is too large to read; ask for less`}}))))
  (if (i32.or (i32.eqz (local.get $ok)) (call $starts_with (call $field (local.get $ok) {{text `"is_error"`}}) {{text `true`}})) (then
    (call $put {{text `error: `}})))
  (call $put_inside (local.get $text))
  (if (local.get $structured) (then (call $put_escaped (local.get $structured)))))
{{end}}
