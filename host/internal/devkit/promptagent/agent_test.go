package promptagent

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
)

// scripted answers the imports in order, the last reply for good, and keeps what it was asked.
type scripted struct {
	sandbox.World
	model, tool []any
	asked       []abi.ModelRequest
	called      []abi.ToolRequest
}

func (s *scripted) HostCall(_ context.Context, name string, request []byte) ([]byte, error) {
	var reply any
	if name == abi.ImportModel {
		var asked abi.ModelRequest
		if err := validate.Decode(request, &asked); err != nil {
			return nil, fmt.Errorf("%w in %s", err, request)
		}
		reply, s.asked = s.model[min(len(s.asked), len(s.model)-1)], append(s.asked, asked)
	} else if called := new(abi.ToolRequest); validate.Decode(request, called) != nil {
		reply = &abi.Error{Code: abi.CodeInvalid, Message: "the request cannot be read"}
	} else {
		reply, s.called = s.tool[min(len(s.called), len(s.tool)-1)], append(s.called, *called)
	}
	if refusal, refused := reply.(*abi.Error); refused {
		return []byte(encode(abi.Reply{Error: refusal})), nil
	}
	// The host may add fields, anywhere.
	return []byte(`{"later": [1, {"ok": "}"}, true], "error": null, "ok": ` + encode(reply) + `}`), nil
}

type failer interface{ Fatalf(string, ...any) }

func (s *scripted) run(t failer, plugin *registry.Plugin, turn abi.Turn) abi.Outcome {
	result, err := plugin.Module.Call(context.Background(), sandbox.Call{Export: abi.ExportHandle, Input: []byte(encode(turn)), World: s})
	outcome, problems := validate.Outcome(result.Answer)
	if err != nil || len(problems) > 0 {
		t.Fatalf("%v %v in %s", err, problems, result.Answer)
	}
	return outcome
}

func (s *scripted) toolAnswers() (answers []string) {
	for _, message := range s.asked[len(s.asked)-1].Append {
		if message.Role == abi.RoleTool {
			answers = append(answers, message.ToolCallID+"="+message.Content)
		}
	}
	return answers
}

func says(text string) abi.ModelReply {
	return abi.ModelReply{Message: abi.ChatMessage{Content: `"outcome":{}`}, Outcome: &abi.Outcome{Kind: abi.KindReply, Text: text}}
}

// calls takes pairs of a name and arguments.
func calls(pairs ...string) (reply abi.ModelReply) {
	reply.Message.Role = abi.RoleAssistant
	for i := 0; i < len(pairs); i += 2 {
		reply.Message.ToolCalls = append(reply.Message.ToolCalls, abi.ToolCall{ID: fmt.Sprint(i / 2), Function: abi.FunctionCall{Name: pairs[i], Arguments: pairs[i+1]}})
	}
	return reply
}

func TestAsksOnceAndReturnsTheOutcome(t *testing.T) {
	world := &scripted{model: []any{says(`On "Friday" \`)}}
	outcome := world.run(t, load(t, plain), abi.Turn{Message: "when?"})
	want := abi.ModelRequest{System: "Orders arrive in three days.\nSay \"merci\" \\ 谢谢.", Transfers: true, Stream: true}
	if outcome.Text != `On "Friday" \` || len(world.asked) != 1 || encode(world.asked[0]) != encode(want) {
		t.Errorf("got %+v after %+v", outcome, world.asked)
	}
}

func TestNamesWhyThereIsNoModel(t *testing.T) {
	world := &scripted{model: []any{&abi.Error{Code: abi.CodeDenied, Message: `it is not "granted"`}}}
	if got := world.run(t, load(t, plain), abi.Turn{}); got.Kind != abi.KindError || got.Message != `a prompt agent needs a model: it is not "granted"` {
		t.Errorf("got %+v", got)
	}
}

func TestToolLoop(t *testing.T) {
	plugin := load(t, withTools)
	world := &scripted{
		model: []any{
			calls("shop_track_all", " ", "transfer_to_billing", "{}", "shop_track", "{\n\t\"order\": \"7\"}", "shop_tra", "{}", "shop_track", "{oops"),
			calls("shop_track", "{}", "shop_track", "{}", "shop_track", "{}"),
			says("Found."),
		},
		tool: []any{
			abi.ToolReply{Structured: json.RawMessage(`{"orders":["7\n"]}`)}, abi.ToolReply{Content: "in Oslo"},
			abi.ToolReply{Content: "which?", IsError: true}, &abi.Error{Code: abi.CodeUnavailable, Message: "it died"},
			abi.ToolReply{Content: strings.Repeat("x", 1<<20)},
		},
	}
	if got := world.run(t, plugin, abi.Turn{}); got.Text != "Found." {
		t.Fatalf("got %+v", got)
	}
	want := []string{
		`0={"orders":["7\n"]}`, "2=in Oslo", "3=error: there is no tool of that name", "4=error: the request cannot be read",
		"0=error: which?", "1=error: it died", "2=error: the tool's answer is too large to read; ask for less",
	}
	if got := world.toolAnswers(); !reflect.DeepEqual(got, want) {
		t.Errorf("the model read %q", got)
	}
	if got := encode(world.called[:2]); got != `[{"name":"shop/track.all","arguments":{}},{"name":"shop/track","arguments":{"order":"7"}}]` {
		t.Errorf("the tools got %s", got)
	}

	for want, reply := range map[string]abi.ModelReply{
		"still calling tools after 3 calls": calls("shop_track", "{}"),
		"no longer fit in one request":      calls("shop_track", `{"order":"`+strings.Repeat("x", 600_000)+`"}`),
	} {
		world = &scripted{model: []any{reply}, tool: []any{abi.ToolReply{Content: "again"}}}
		if got := world.run(t, plugin, abi.Turn{}); !strings.Contains(got.Message, want) || len(world.asked) > 3 {
			t.Errorf("got %+v after %d calls, want %s", got, len(world.asked), want)
		}
	}
}

func awkwardText() *rapid.Generator[string] {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1")
	}
	return rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("\"\\{}[],:nu \n\x00\u2028🙂"))))
}

func TestAnyTextCrossesUnchanged(t *testing.T) {
	plugin, text := load(t, withTools), awkwardText()
	rapid.Check(t, func(t *rapid.T) {
		arguments, content, customer := map[string]string{"order": text.Draw(t, "order")}, "a"+text.Draw(t, "content"), text.Draw(t, "customer")
		written := strings.ReplaceAll(encode(arguments), `:"`, ":\r\n\"")
		if !json.Valid([]byte(written)) {
			written = encode(arguments)
		}
		turn := abi.Turn{Message: content, Context: map[string]json.RawMessage{"customer": json.RawMessage(encode(customer))}}
		world := &scripted{model: []any{calls("shop_track", written), says(content)}, tool: []any{abi.ToolReply{Content: content}}}
		outcome := world.run(t, plugin, turn)
		if outcome.Text != content || world.toolAnswers()[0] != "0="+content || encode(world.called[0].Arguments) != encode(arguments) {
			t.Fatalf("got %+v, %q and %s", outcome, world.toolAnswers(), world.called[0].Arguments)
		}
		if system := world.asked[0].System; !strings.HasSuffix(system, "\n"+encode(turn.Context)) {
			t.Fatalf("the system text is %q", system)
		}
	})
}
