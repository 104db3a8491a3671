//go:build !wasip1

package baton

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/vectors"
	"github.com/baton/baton/plugins/sdk/go/internal/calls"
)

type vector struct {
	Name, Text, Import string
	Expect             abi.Reply
	Outcome, Reply     json.RawMessage
	Message            abi.ChatMessage
	Create             *abi.AttachmentRequest
	Read               struct {
		ID     string
		Offset int
		Length *int
	}
	Calls []struct {
		Request abi.AttachmentRequest
		Reply   json.RawMessage
	}
}

func decode[T any](t *testing.T, data []byte) (v T) {
	t.Helper()
	if err := json.Unmarshal(data, &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func eachVector(t *testing.T, file string, check func(*testing.T, vector)) {
	data, err := vectors.Files.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for _, v := range decode[[]vector](t, data) {
		t.Run(v.Name, func(t *testing.T) { check(t, v) })
	}
}

func asJSON(t *testing.T, v any) any {
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return decode[any](t, data)
}

func TestReplyVectors(t *testing.T) {
	eachVector(t, "replies.json", func(t *testing.T, v vector) {
		turn := &Turn{host: func(string, []byte) []byte { return []byte(v.Text) }}
		var got any
		var err error
		switch v.Import {
		case abi.ImportLog:
			got, err = calls.Call[struct{}](turn.host.Log, nil)
		case abi.ImportEmit:
			got, err = struct{}{}, turn.Emit("")
		case abi.ImportMatch:
			got, err = turn.Match("")
		case abi.ImportModel:
			got, err = turn.Model(abi.ModelRequest{})
		case abi.ImportHTTP:
			got, err = turn.HTTP(abi.HTTPRequest{})
		case abi.ImportKV:
			got, err = calls.KV(calls.On(turn.host), abi.KVRequest{})
		case abi.ImportTool:
			got, err = turn.CallTool("", nil)
		case abi.ImportDelegate:
			var reply abi.DelegateReply
			reply.Results, err = turn.Delegate()
			got = reply
		}
		if refusal, _ := errors.AsType[*abi.Error](err); v.Expect.Error != nil {
			if refusal == nil || *refusal != *v.Expect.Error {
				t.Errorf("got %v, want %v", err, v.Expect.Error)
			}
			return
		}
		want := reflect.New(reflect.TypeOf(got)).Interface()
		if err := errors.Join(err, json.Unmarshal(v.Expect.OK, want)); err != nil {
			t.Fatal(err)
		}
		if got, want := asJSON(t, got), asJSON(t, want); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %v\nwant %v", got, want)
		}
	})
}

func TestAttachmentVectors(t *testing.T) {
	eachVector(t, "attachments.json", func(t *testing.T, v vector) {
		turn := &Turn{host: func(name string, request []byte) []byte {
			if len(v.Calls) == 0 || name != abi.ImportAttachment || !reflect.DeepEqual(decode[abi.AttachmentRequest](t, request), v.Calls[0].Request) {
				t.Fatalf("called %s with %s, want %+v", name, request, v.Calls)
			}
			reply := v.Calls[0].Reply
			v.Calls = v.Calls[1:]
			return reply
		}}
		var got any
		var content []byte
		var err error
		switch {
		case v.Create != nil:
			got, err = turn.CreateAttachment(v.Create.Name, v.Create.Type, v.Create.BodyBase64)
		case v.Read.Length == nil:
			got, err = turn.ReadAttachment(v.Read.ID)
		default:
			content, err = turn.ReadAttachmentRange(v.Read.ID, v.Read.Offset, *v.Read.Length)
			got = append([]byte{}, content...)
		}
		if v.Expect.Error != nil && !Is(err, v.Expect.Error.Code) ||
			v.Expect.Error == nil && (err != nil || !reflect.DeepEqual(asJSON(t, got), decode[any](t, v.Expect.OK))) || len(v.Calls) > 0 {
			t.Errorf("got %v, %v, with %d calls left", got, err, len(v.Calls))
		}
	})
}

func TestToolMessageVectors(t *testing.T) {
	eachVector(t, "tool-messages.json", func(t *testing.T, v vector) {
		var requests [][]byte
		replies := []string{
			`{"ok":{"message":{"tool_calls":[{"id":"1","function":{"name":"map","arguments":"{\"flight\":7}"}}]}}}`,
			string(v.Reply), `{"ok":{"outcome":{"kind":"reply"}}}`,
		}
		turn := &Turn{host: func(_ string, request []byte) []byte {
			requests = append(requests, request)
			return []byte(replies[len(requests)-1])
		}}
		turn.Ask(Prompt{Tools: []Tool{turn.MCPTool("map", "air/seat_map", nil)}})
		last := decode[abi.ModelRequest](t, requests[2])
		v.Message.Role, v.Message.ToolCallID = abi.RoleTool, "1"
		got := []any{last.Tools[0], string(requests[1]), last.Append[1]}
		want := []any{
			abi.Tool{Type: "function", Function: abi.Function{Name: "map"}, Describes: "air/seat_map"},
			`{"name":"air/seat_map","arguments":{"flight":7}}`, v.Message,
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	})
}

func TestWriteVectors(t *testing.T) {
	eachVector(t, "writes.json", func(t *testing.T, v vector) {
		agent := Agent{Handle: func(turn *Turn) Outcome { return write(t, turn, decode[abi.Outcome](t, v.Outcome)) }}
		got := agent.answer([]byte(`{}`), nil)
		if !reflect.DeepEqual(decode[any](t, got), decode[any](t, v.Outcome)) {
			t.Errorf("got  %s\nwant %s", got, v.Outcome)
		}
	})
}

// write makes an outcome through the public API alone.
func write(t *testing.T, turn *Turn, want abi.Outcome) (o Outcome) {
	switch want.Kind {
	case abi.KindReply:
		o = Reply(want.Text)
	case abi.KindDone:
		o = Done(want.Text)
	case abi.KindError:
		o = Fail(errors.New(want.Message))
	case abi.KindResult:
		r := decode[abi.Result](t, want.Result)
		o = Result(r.Status, r.Value, r.Changed, r.Unverified)
	case abi.KindTransfer:
		o = Transfer(want.To, build(t, want.Envelope))
		o.Text = want.Text
	}
	if want.Data != nil {
		o = WithData(o, want.Data)
	}
	for key, value := range want.Share {
		turn.Share(key, decode[any](t, value))
	}
	for _, id := range want.Attachments {
		turn.Attach(id)
	}
	if string(want.State) == "null" {
		turn.Forget()
	} else if want.State != nil {
		_ = turn.Remember(new(decode[any](t, want.State)))
	}
	return o
}

func build(t *testing.T, data json.RawMessage) *Envelope {
	if data == nil {
		return nil
	}
	want := decode[abi.Envelope](t, data)
	e := NewEnvelope(want.Task).Constraint(want.Constraints...).DoneWhen(want.DoneCriteria...)
	for name, value := range decode[map[string]any](t, want.Inputs) {
		e.Input(name, value)
	}
	if want.Decisions != nil {
		e.Decision(want.Decisions...)
	}
	if want.Claims != nil {
		e.Claim(want.Claims...)
	}
	if want.NotChecked != nil {
		e.NotChecked(want.NotChecked...)
	}
	return e
}
