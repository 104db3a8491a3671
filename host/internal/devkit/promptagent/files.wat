;; Passes a tool's files on, to the model and to the user.

;; $shown is the list of files for the tool's message that is being written.
(global $shown (mut i32) (i32.const 0))

(func $files_in (param $reply i32) (result i32)
  (call $field (call $field (local.get $reply) {{text `"ok"`}}) {{text `"attachments"`}}))

;; $end_answer closes a tool's message.
(func $end_answer
  (local $file i32) (local $id i32)
  (call $put {{text `"`}})
  (if (local.tee $file (call $first (global.get $shown))) (then
    (call $put {{text `,"attachments":[`}})
    (loop $next
      (local.set $id (call $field (local.get $file) {{text `"id"`}}))
      (call $put (local.get $id) (call $length (local.get $id)))
      (call $put {{text `,`}})
      (br_if $next (local.tee $file (call $after (local.get $file)))))
    (call $close (i32.const 0x5d))))
  (global.set $shown (i32.const 0))
  (call $put {{text `}`}}))

{{if .SendsFiles}}
;; $sent holds the ids of the files for the user, each with a comma after it.
(global $sent (mut i32) (i32.const 0))
(global $sent_size (mut i32) (i32.const 0))
(global $sent_count (mut i32) (i32.const 0))

;; $send keeps a list of files for the user, and tells the model so.
(func $send (param $files i32)
  (local $file i32)
  (if (i32.eqz (local.tee $file (call $first (local.get $files)))) (then (return)))
  (loop $next
    (if (i32.eqz (call $keep (call $field (local.get $file) {{text `"id"`}}))) (then
      (return (call $put {{text `\n(The user will not get all of these files: the answer has too many.)`}}))))
    (br_if $next (local.tee $file (call $after (local.get $file)))))
  (call $put {{text `\n(The user gets what this tool attached, with your answer. Write no link to it.)`}}))

;; $keep adds an id once. It returns 0 if an outcome could not hold it.
(func $keep (param $id i32) (result i32)
  (local $at i32) (local $size i32)
  (if (i32.eqz (global.get $sent)) (then (global.set $sent (call $allocate (i32.const 0x4000)))))
  (local.set $size (call $length (local.get $id)))
  (local.set $at (call $value_from (global.get $sent)))
  (loop $next
    (if (local.get $at) (then
      (if (call $starts_with (local.get $at) (local.get $id) (local.get $size)) (then (return (i32.const 1))))
      (local.set $at (call $after (local.get $at)))
      (br $next))))
  (if (i32.or (i32.eq (global.get $sent_count) (i32.const 64)) (i32.gt_u (local.get $size) (i32.const 255))) (then (return (i32.const 0))))
  (memory.copy (local.tee $at (i32.add (global.get $sent) (global.get $sent_size))) (local.get $id) (local.get $size))
  (i32.store8 (i32.add (local.get $at) (local.get $size)) (i32.const 0x2c))
  (global.set $sent_size (i32.add (i32.add (global.get $sent_size) (local.get $size)) (i32.const 1)))
  (global.set $sent_count (i32.add (global.get $sent_count) (i32.const 1)))
  (i32.const 1))
{{end}}
