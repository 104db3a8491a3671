// Package puppet is an agent for tests, which does whatever the rules in its config say; see hosttest.Rule.
// It runs alike as Go code and, in guest, as a Wasm module.
package puppet

import (
	"crypto/rand"
	"encoding/json"
	"strings"
	"sync/atomic"
	"time"
)

// HostCall makes a host call, and returns its reply.
type HostCall = func(name string, request []byte) []byte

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

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Handle answers a turn. Nil is no answer.
func Handle(input []byte, call HostCall) []byte {
	var t turn
	must(0, json.Unmarshal(input, &t))
	var chosen rule
	for _, r := range t.Config.Rules {
		if strings.Contains(t.Message, r.When) && (r.Rejected == nil || *r.Rejected == (t.Rejection != nil)) {
			chosen = r
			break
		}
	}

	if chosen.Act == "obey" {
		return obey(input, call)
	}
	var replies []json.RawMessage
	var began time.Time
	var before string
	if chosen.Act == "sense" {
		began, before = time.Now(), rand.Text()
	}
	for _, c := range chosen.Calls {
		var reply []byte
		for range max(c.Times, 1) {
			reply = call(c.Import, c.Request)
		}
		replies = append(replies, reply)
	}
	if answer, ends := misbehave(chosen.Act); ends {
		return answer
	}

	outcome := chosen.Outcome
	if outcome == nil {
		outcome = map[string]json.RawMessage{"kind": []byte(`"reply"`), "text": must(json.Marshal("re: " + t.Message))}
	}
	seen := map[string]any{"turn": json.RawMessage(input), "replies": replies}
	if chosen.Act == "sense" {
		time.Sleep(time.Millisecond)
		seen["now"], seen["random"] = time.Now().UnixNano(), rand.Text()
		seen["random_before"], seen["took"] = before, time.Since(began)
	}
	if kind := string(outcome["kind"]); kind == `"reply"` || kind == `"done"` {
		outcome["data"] = must(json.Marshal(seen))
	}
	return must(json.Marshal(outcome))
}

// Guard judges what is about to pass.
func Guard(input []byte, call HostCall) []byte {
	var given struct {
		Text              string
		Envelope, Request json.RawMessage
		Config            struct{ Rules []rule }
	}
	must(0, json.Unmarshal(input, &given))
	for _, r := range given.Config.Rules {
		if !strings.Contains(given.Text+string(given.Envelope)+string(given.Request), r.When) {
			continue
		}
		for _, c := range r.Calls {
			call(c.Import, c.Request)
		}
		switch answer, ends := misbehave(r.Act); {
		case ends:
			return answer
		case r.Act == "obey":
			return obey(input, call)
		case r.Act == "echo":
			return must(json.Marshal(map[string]string{"verdict": "rewrite", "text": "[" + given.Text + "]"}))
		case r.Outcome != nil:
			return must(json.Marshal(r.Outcome))
		}
		break
	}
	return []byte(`{"verdict":"allow"}`)
}

// obey tells the model all that it has read, and takes the step that comes back: a host call, or an outcome.
func obey(input []byte, call HostCall) []byte {
	for read := string(input); ; {
		var reply struct {
			OK struct{ Message struct{ Content string } }
		}
		messages := []map[string]string{{"role": "user", "content": read}}
		if json.Unmarshal(call("model", must(json.Marshal(map[string]any{"messages": messages}))), &reply) != nil {
			return nil // As Go code, it runs on when the host has stopped it.
		}
		var step struct {
			Import           string
			Request, Outcome json.RawMessage
		}
		if must(0, json.Unmarshal([]byte(reply.OK.Message.Content), &step)); step.Import == "" {
			return step.Outcome
		}
		read += "\n" + step.Import + " " + string(call(step.Import, step.Request))
	}
}

// misbehave reports whether the call should end, and with what.
func misbehave(act string) (answer []byte, ends bool) {
	switch act {
	case "panic":
		panic("the puppet was told to")
	case "spin":
		for {
			spins.Add(1)
		}
	case "sleep":
		time.Sleep(time.Hour)
	case "garbage":
		return []byte("not JSON \xff"), true
	case "quiet":
		return []byte(`{"kind":"reply","text":"noted"}`), true
	case "silence":
		return nil, true
	}
	return nil, false
}

var spins atomic.Int64

// Accept has no config to go by, so it obeys the envelope's input "accept".
func Accept(input []byte, call HostCall) []byte {
	var envelope struct{ Inputs struct{ Accept string } }
	must(0, json.Unmarshal(input, &envelope))
	act := envelope.Inputs.Accept
	switch answer, ends := misbehave(act); {
	case ends:
		return answer
	case act == "reject":
		return []byte(`{"reject":{"field":"inputs.accept","reason":"not today"}}`)
	case strings.HasPrefix(act, "shout "):
		return must(json.Marshal(map[string]any{"reject": map[string]string{"field": "task", "reason": strings.ToUpper(act)}}))
	case act == "emit":
		reply := call("emit", []byte(`{"text":"too early"}`))
		return must(json.Marshal(map[string]any{"reject": map[string]string{"field": "emit", "reason": string(reply)}}))
	}
	return []byte(`{"ack":true}`)
}

// init readies encoding/json once, and not in every call.
func init() {
	must(0, json.Unmarshal([]byte(`{"config":{"rules":[{"calls":[{}],"outcome":{"a":1}}]}}`), new(turn)))
	must(json.Marshal(map[string]any{"a": []json.RawMessage{[]byte("1")}}))
}
