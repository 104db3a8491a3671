//go:build wasip1

// Puppet is a guest for tests, on the bare ABI. It does whatever the rules in its config say; see
// hosttest.Rule.
package main

import (
	"crypto/rand"
	"encoding/json"
	"strings"
	"time"
	"unsafe"
)

//go:wasmimport baton_v1 read
func read(unsafe.Pointer)

//go:wasmimport baton_v1 write
func write(unsafe.Pointer, int32)

//go:wasmimport baton_v1 log
func log(unsafe.Pointer, int32) int32

//go:wasmimport baton_v1 emit
func emit(unsafe.Pointer, int32) int32

//go:wasmimport baton_v1 match
func match(unsafe.Pointer, int32) int32

//go:wasmimport baton_v1 model
func model(unsafe.Pointer, int32) int32

//go:wasmimport baton_v1 http
func http(unsafe.Pointer, int32) int32

//go:wasmimport baton_v1 kv
func kv(unsafe.Pointer, int32) int32

//go:wasmimport baton_v1 tool
func tool(unsafe.Pointer, int32) int32

//go:wasmimport baton_v1 delegate
func delegate(unsafe.Pointer, int32) int32

var imports = map[string]func(unsafe.Pointer, int32) int32{
	"log": log, "emit": emit, "match": match, "model": model, "http": http, "kv": kv, "tool": tool, "delegate": delegate,
}

type rule struct {
	When     string
	Rejected *bool
	Calls    []struct {
		Import  string
		Request json.RawMessage
		Times   int
	}
	Act     string
	Outcome map[string]json.RawMessage
}

type turn struct {
	Message   string
	Rejection json.RawMessage
	Config    struct{ Rules []rule }
}

func pending(size int32) []byte {
	data := make([]byte, size+1)
	read(unsafe.Pointer(&data[0]))
	return data[:size]
}

func answer(data []byte) { write(unsafe.Pointer(unsafe.SliceData(data)), int32(len(data))) }

func call(name string, request []byte) []byte {
	return pending(imports[name](unsafe.Pointer(unsafe.SliceData(request)), int32(len(request))))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

//go:wasmexport baton_handle
func handle(size int32) {
	input := pending(size)
	var t turn
	must(0, json.Unmarshal(input, &t))
	var chosen rule
	for _, r := range t.Config.Rules {
		if strings.Contains(t.Message, r.When) && (r.Rejected == nil || *r.Rejected == (t.Rejection != nil)) {
			chosen = r
			break
		}
	}

	var replies []json.RawMessage
	for _, c := range chosen.Calls {
		var reply []byte
		for range max(c.Times, 1) {
			reply = call(c.Import, c.Request)
		}
		replies = append(replies, reply)
	}
	if misbehave(chosen.Act) {
		return
	}

	outcome := chosen.Outcome
	if outcome == nil {
		outcome = map[string]json.RawMessage{"kind": []byte(`"reply"`), "text": must(json.Marshal("re: " + t.Message))}
	}
	seen := map[string]any{"turn": json.RawMessage(input), "replies": replies}
	if chosen.Act == "sense" {
		time.Sleep(time.Millisecond)
		seen["now"], seen["random"] = time.Now().UnixNano(), rand.Text()
	}
	if kind := string(outcome["kind"]); kind == `"reply"` || kind == `"done"` {
		outcome["data"] = must(json.Marshal(seen))
	}
	answer(must(json.Marshal(outcome)))
}

// misbehave reports whether the call should end with no further answer.
func misbehave(act string) bool {
	switch act {
	case "panic":
		panic("the puppet was told to")
	case "spin":
		for {
			sink++
		}
	case "sleep":
		time.Sleep(time.Hour)
	case "garbage":
		answer([]byte("not JSON \xff"))
		return true
	case "quiet":
		answer([]byte(`{"kind":"reply","text":"noted"}`))
		return true
	case "silence":
		return true
	}
	return false
}

var sink int

// accept has no config to go by, so it obeys the envelope's input "accept".
//
//go:wasmexport baton_accept
func accept(size int32) {
	var envelope struct{ Inputs struct{ Accept string } }
	must(0, json.Unmarshal(pending(size), &envelope))
	switch act := envelope.Inputs.Accept; {
	case misbehave(act):
	case act == "reject":
		answer([]byte(`{"reject":{"field":"inputs.accept","reason":"not today"}}`))
	case act == "emit":
		reply := call("emit", []byte(`{"text":"too early"}`))
		answer(must(json.Marshal(map[string]any{"reject": map[string]string{"field": "emit", "reason": string(reply)}})))
	default:
		answer([]byte(`{"ack":true}`))
	}
}

// init readies encoding/json once, and not in every call.
func init() {
	must(0, json.Unmarshal([]byte(`{"config":{"rules":[{"calls":[{}],"outcome":{"a":1}}]}}`), new(turn)))
	must(json.Marshal(map[string]any{"a": []json.RawMessage{[]byte("1")}}))
}

func main() {}
