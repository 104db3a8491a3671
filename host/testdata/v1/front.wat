;; Hands every conversation to the role "echo". This file is never edited.
(module
  (import "baton_v1" "write" (func $write (param i32 i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "{\"name\":\"front\",\"version\":\"1.0.0\"}")
  (data (i32.const 256) "{\"topics\":[{\"topic\":\"greeting\",\"description\":\"Greetings\",\"examples\":[\"hello\",\"good morning\",\"is anyone there\"]}]}")
  (data (i32.const 512) "{\"transfers\":[{\"when\":\"Anything to echo\",\"examples\":[\"echo this\"],\"to\":\"echo\"}],\"otherwise\":\"router\",\"done\":\"It is handed on.\"}")
  (data (i32.const 768) "{\"kind\":\"transfer\",\"to\":\"echo\",\"envelope\":{\"version\":1,\"task\":\"Echo the message.\",\"inputs\":{},\"constraints\":[\"Add nothing.\"],\"done_criteria\":[\"It is echoed.\"]}}")
  (func (export "baton_describe") (param i32) (call $write (i32.const 0) (i32.const 34)))
  (func (export "baton_scope") (param i32) (call $write (i32.const 256) (i32.const 113)))
  (func (export "baton_transfers") (param i32) (call $write (i32.const 512) (i32.const 127)))
  (func (export "baton_handle") (param i32) (call $write (i32.const 768) (i32.const 160))))
