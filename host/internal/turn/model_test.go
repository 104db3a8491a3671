package turn_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/audit/replay"
	"github.com/baton/baton/host/internal/devkit/promptagent"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

// These tests run prompt agents, whose every step is a model's, against a scripted weak model.

// asked is a request to the model, by the agent whose name is its whole prompt.
type asked struct {
	agent string
	model.Request
}

func (a asked) offers(tool string) bool {
	return slices.ContainsFunc(a.Tools, func(offered abi.Tool) bool { return offered.Function.Name == tool })
}

func (a asked) reads(text string) bool {
	return slices.ContainsFunc(a.Messages, func(m abi.ChatMessage) bool { return strings.Contains(m.Content, text) })
}

type weakModel struct {
	script   func(asked) model.Reply
	mu       sync.Mutex
	requests []asked
}

func (w *weakModel) Complete(_ context.Context, request model.Request, onText func(string)) (model.Reply, error) {
	name, _, _ := strings.Cut(request.Messages[0].Content, "\n")
	w.mu.Lock()
	defer w.mu.Unlock()
	w.requests = append(w.requests, asked{name, request})
	reply := w.script(asked{name, request})
	reply.Message.Role, reply.Usage = abi.RoleAssistant, model.Usage{Calls: 1, In: 10, Out: 1}
	for i := range reply.Message.ToolCalls {
		reply.Message.ToolCalls[i].ID = fmt.Sprint("call-", len(w.requests), "-", i)
	}
	if onText != nil && reply.Message.Content != "" {
		onText(reply.Message.Content)
	}
	return reply, nil
}

func says(text string) model.Reply { return model.Reply{Message: abi.ChatMessage{Content: text}} }

func calls(tool string, arguments any) model.Reply {
	function := abi.FunctionCall{Name: tool, Arguments: string(must.Get(json.Marshal(arguments)))}
	return model.Reply{Message: abi.ChatMessage{ToolCalls: []abi.ToolCall{{Function: function}}}}
}

type countedTool struct{ runs atomic.Int32 }

func (*countedTool) Describe(context.Context, mcp.Request) (mcp.Tool, *abi.Error) {
	return mcp.Tool{}, nil
}

func (c *countedTool) Call(context.Context, mcp.Request) (abi.ToolReply, *abi.Error) {
	return abi.ToolReply{Content: fmt.Sprint("Finding ", c.runs.Add(1), ".")}, nil
}

type modelDesk struct {
	*hosttest.Host
	model *weakModel
	tool  *countedTool
}

// openDesk serves weather and recipes, which know each other and have one tool. With released set, their
// loops do not announce the last round, as those of the first release do not.
func openDesk(t *testing.T, yaml string, released bool, script func(asked) model.Reply) modelDesk {
	t.Helper()
	cfg := hosttest.Config(t, yaml+"\nmcp: {web: {in_process: true}}\ndefaults: {grants: {model: true, tools: [web/find]}}")
	must.OK(t, os.MkdirAll(cfg.Plugins, 0o755))
	for name, other := range map[string]string{"weather": "recipes", "recipes": "weather"} {
		manifest := object{
			"name": name, "prompt": name, "done": "The user has an answer.", "max_model_calls": 3,
			"scope":     []object{{"topic": name, "description": name, "examples": hosttest.Topics[name]}},
			"transfers": []object{{"when": other, "to": other, "examples": hosttest.Topics[other][:3]}},
			"tools":     []object{{"name": "web/find", "description": "Finds things."}},
		}
		wasm, _, err := promptagent.Compile(name, must.Get(json.Marshal(manifest)))
		must.OK(t, err)
		if announcement := []byte(`,"last_round":true`); released {
			must.Equal(t, bytes.Count(wasm, announcement), 1, "announcements")
			wasm = bytes.Replace(wasm, announcement, bytes.Repeat([]byte(" "), len(announcement)), 1)
		}
		must.OK(t, os.WriteFile(filepath.Join(cfg.Plugins, name+".wasm"), wasm, 0o600))
	}
	d := modelDesk{model: &weakModel{script: script}, tool: new(countedTool)}
	runtime := hosttest.Runtime(t, cfg.Engine)
	d.Host = hosttest.OpenPlugins(t, app.Options{Config: cfg, Runtime: runtime, Model: d.model, Tools: d.tool})
	return d
}

func (d modelDesk) replays(t *testing.T) {
	t.Helper()
	report, err := replay.Conversation(t.Context(), d.Store, "c", replay.Options{Runtime: d.Runtime})
	if err != nil || !report.OK {
		t.Fatalf("the replay: %+v, %v", report, err)
	}
}

func codes(result record.Result) (all []abi.Code) {
	for _, defect := range result.Defects {
		all = append(all, defect.Code)
	}
	return all
}

func TestTheClassifierDecidesWhatAModelIsOffered(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "", false, func(asked) model.Reply { return says("Well.") })
	for message, want := range map[string]string{
		"will it rain tomorrow": "web_find transfer_to_router",
		"how do I bake bread":   "transfer_to_recipes",
		"hmm":                   "web_find transfer_to_recipes transfer_to_router finish",
	} {
		d.Run(turn.Request{Conversation: message, Agent: "weather", Message: message})
		var offered []string
		for _, tool := range d.model.requests[len(d.model.requests)-1].Tools {
			offered = append(offered, tool.Function.Name)
		}
		must.Equal(t, strings.Join(offered, " "), want, message)
	}
}

// passesOn hands every message to the other agent while it is offered any way to.
func passesOn(a asked) model.Reply {
	if !slices.ContainsFunc(a.Tools, func(tool abi.Tool) bool { return strings.HasPrefix(tool.Function.Name, "transfer_to_") }) {
		return says("From " + a.agent + ".")
	}
	other := map[string]string{"weather": "recipes", "recipes": "weather"}[a.agent]
	return calls("transfer_to_"+other, envelope("constraints", []string{"Asked by " + a.agent + "."}))
}

func TestAMessagePassedBackAndForthStaysWithTheLikeliest(t *testing.T) {
	t.Parallel()
	for message, want := range map[string]string{
		"will it rain tomorrow": "ok weather/direct recipes/transfer weather/return -> weather",
		"how do I bake bread":   "ok weather/direct recipes/transfer -> recipes",
	} {
		d := openDesk(t, "", false, passesOn)
		var streamed strings.Builder
		result := d.Run(turn.Request{Agent: "weather", Message: message, Observer: turn.Observer{Text: func(_, text string) { streamed.WriteString(text) }}})
		expect(t, result, want)
		must.Equal(t, [2]string{result.Text, streamed.String()}, [2]string{"From " + result.Active + ".", result.Text}, "the text, and the stream")
		must.Equal(t, codes(result), []abi.Code{abi.CodeHandoffLoop}, "defects")
		must.Equal(t, result.Usage.ModelCalls, 3, "model calls")

		// The next turn, and a branch from this one, find the answer in the history and no handoff.
		for _, parent := range []*int{nil, new(1)} {
			d.model.requests = nil
			d.Run(turn.Request{Message: message, Position: turn.Position{Parent: parent}})
			next := d.model.requests[0]
			must.Equal(t, next.agent, result.Active, "the agent of the next turn")
			must.Equal(t, next.reads(result.Text) && !next.reads("(That was handed"), true, "its history")
		}
		d.replays(t)
	}
}

func TestAMessageThatTheRouterCannotPassOnReturnsToItsOwner(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "router: {use_model: never}", false, func(a asked) model.Reply {
		if a.offers("transfer_to_router") {
			return calls("transfer_to_router", object{})
		}
		return says("From " + a.agent + ".")
	})
	expect(t, d.Tell("weather", "will it rain tomorrow"), "ok weather/direct -> weather")
	expect(t, d.Run(turn.Request{Conversation: "other", Agent: "weather", Message: "who won the tennis final"}), "unrouted weather/direct ->")
}

func TestAReturnDoesNotRunAToolAgain(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "", false, func(a asked) model.Reply {
		switch {
		case a.agent == "weather" && !a.reads("Finding 1"):
			return calls("web_find", object{})
		case a.agent == "weather" && len(a.Tools) == 0:
			return says("Found.")
		}
		return passesOn(a)
	})
	result := d.Tell("weather", "will it rain tomorrow")
	expect(t, result, "ok weather/direct recipes/transfer weather/return -> weather")
	must.Equal(t, result.Text, "Found.")
	must.Equal(t, d.tool.runs.Load(), 1, "runs of the tool")
	d.replays(t)
}

func TestAnAgentsOwnCodeMayRepairALoop(t *testing.T) {
	t.Parallel()
	back := agent{Name: "recipes", To: []string{"weather", "flights"}, Rules: []rule{
		{Rejected: new(true), Outcome: transfer("flights", envelope())}, {Outcome: transfer("weather", envelope())},
	}}
	h := hosttest.Open(t, "", agent{Name: "weather", To: []string{"recipes"}, Rules: []rule{{Outcome: transfer("recipes", envelope())}}}, back, flights)
	expect(t, h.Tell("weather", "will it rain tomorrow"), "ok weather/direct recipes/transfer flights/transfer -> flights")
}

func TestAReturnDoesNotGetRoundAnApproval(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "approvals: [{from: recipes, to: weather}]", false, passesOn)
	result := d.Tell("weather", "will it rain tomorrow")
	expect(t, result, "ok weather/direct recipes/transfer -> recipes")
	must.Equal(t, result.Text, "From recipes.")
}

func TestAToolLoopEndsInWords(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		yaml            string
		released, alike bool
		runs, calls     int
	}{
		"the same call":                  {alike: true, runs: 1, calls: 3},
		"the same call, a released loop": {released: true, alike: true, runs: 1, calls: 3},
		"ever new calls":                 {runs: 2, calls: 3},
		"ever new, a released loop":      {released: true, runs: 2, calls: 4},
		"the turn's budget":              {yaml: "turn: {model_calls: 2}", released: true, runs: 1, calls: 2},
	} {
		t.Run(name, func(t *testing.T) {
			d := openDesk(t, c.yaml, c.released, func(a asked) model.Reply {
				switch {
				case !a.offers("web_find") && a.reads(fmt.Sprint("Finding ", c.runs)):
					return says("Found.")
				case c.alike:
					return calls("web_find", object{"page": 1})
				}
				return calls("web_find", object{"page": len(a.Messages)})
			})
			result := d.Tell("weather", "will it rain tomorrow")
			expect(t, result, "ok weather/direct -> weather")
			must.Equal(t, result.Text, "Found.")
			must.Equal(t, [2]int{int(d.tool.runs.Load()), result.Usage.ModelCalls}, [2]int{c.runs, c.calls}, "runs of the tool, and model calls")
			d.replays(t)
		})
	}
}

func TestAModelsEnvelopeNeedsSubstance(t *testing.T) {
	t.Parallel()
	invented := envelope("inputs", object{"account_id": "12345", "dish": "bread"})
	for name, c := range map[string]struct {
		first, repair object
		defects       []abi.Code
		inputs        string
	}{
		"a name for a task": {envelope("task", "web_find"), envelope(), []abi.Code{abi.CodeEnvelopeVague}, `{}`},
		"an id, mended":     {invented, envelope("inputs", object{"account_id": "77310"}), []abi.Code{abi.CodeEnvelopeUnfounded}, `{"account_id":"77310"}`},
		"an id, kept":       {invented, invented, []abi.Code{abi.CodeEnvelopeUnfounded}, `{"dish":"bread"}`},
	} {
		t.Run(name, func(t *testing.T) {
			d := openDesk(t, "", false, func(a asked) model.Reply {
				switch {
				case a.agent == "recipes":
					return says("Knead it.")
				case a.reads("refused transfer"):
					return calls("transfer_to_recipes", c.repair)
				}
				return calls("transfer_to_recipes", c.first)
			})
			result := d.Tell("weather", "how do I bake bread, on account 77310")
			expect(t, result, "ok weather/direct recipes/transfer -> recipes")
			must.Equal(t, codes(result), c.defects, "defects")
			must.Equal(t, string(d.Handled("recipes")[0].Envelope.Inputs), c.inputs, "inputs")
			d.replays(t)
		})
	}
}

func TestAnEnvelopeFromAnAgentsOwnCodeIsNotDoubted(t *testing.T) {
	t.Parallel()
	h := hosttest.Open(t, "", sender(transfer("recipes", envelope("inputs", object{"account_id": "12345"}))), recipes)
	must.Equal(t, codes(h.Tell("weather", baking)), nil, "defects")
}

func TestAnAnswerThatIsCutOffIsMarked(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "", false, func(a asked) model.Reply {
		reply := says("It will")
		reply.Truncated = !a.reads("go on")
		return reply
	})
	result := d.Tell("weather", "will it rain tomorrow")
	expect(t, result, "ok weather/direct -> weather")
	must.Equal(t, result.Text, "It will")
	must.Equal(t, result.CutOff(), true, "cut off")
	must.Equal(t, codes(d.Say("go on")), nil, "defects of the next turn")
}
