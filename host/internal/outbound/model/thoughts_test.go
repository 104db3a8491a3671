package model

import (
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/testkit/must"
)

var thoughtCases = []struct {
	text, want string
	// unopened marks a thought that a stream can hide only if it is expected.
	unopened bool
}{
	{"<think>Code 4471.</think>\n\nOslo.", "Oslo.", false},
	{"\n <think></think><think>Code 4471.</think>Oslo.", "Oslo.", false},
	{"<thinking>Code 4471.</thinking> Oslo.", "Oslo.", false},
	{"<thought>Code 4471.</thought>Oslo.", "Oslo.", false},
	{"<reasoning>Code 4471.</reasoning>Oslo.", "Oslo.", false},
	{"<seed:think>Code 4471.</seed:think>Oslo.", "Oslo.", false},
	{"[THINK]Code 4471.[/THINK]Oslo.", "Oslo.", false},
	{"◁think▷Code 4471.◁/think▷Oslo.", "Oslo.", false},
	{"<|channel|>analysis<|message|>Code 4471.<|end|><|start|>assistant<|channel|>final<|message|>Oslo.", "Oslo.", false},
	{"Let me see.<think>Code 4471.</think> Oslo.", "Let me see. Oslo.", false},
	{"Oslo.\n<think>Code 4471.", "Oslo.\n", false},
	{`<think>Or <tool_call>{"name":"f"}</tool_call>?</think>Oslo.`, "Oslo.", false},

	{"Code 4471.\n</think>\n\nOslo.", "Oslo.", true},
	{"</think>Oslo.", "Oslo.", true},
	{"Code 4471.</thinking>Oslo.", "Oslo.", true},
	{"Code 4471.[/THINK]Oslo.", "Oslo.", true},
	{"Code 4471.</think><think>Again.</think>Oslo.", "Oslo.", true},
	{`Code 4471.</think><tool_call>{"name":"f"}</tool_call>`, "|f{}", true},
	{"No thought this time.", "No thought this time.", true},

	{"Models write <think> and </think>.", "Models write <think> and </think>.", false},
	{"End it with `</think>`.", "End it with `</think>`.", false},
	{"<thin ice>\n[1] a < b.\n<", "<thin ice>\n[1] a < b.\n<", false},
}

func TestThoughtsAreRemoved(t *testing.T) {
	for _, c := range thoughtCases {
		url := newProvider(t, saying(c.text, "stop")).url
		client, _ := newClient(t, config.Model{BaseURL: url})
		must.Equal(t, summary(complete(t, client, hello, false).Message), c.want, c.text)

		streamed := []config.Model{{BaseURL: url}}
		if c.unopened {
			streamed = []config.Model{{BaseURL: url, Thoughts: config.ThoughtsUnopened}, {BaseURL: url, Name: "Qwen3-Next-Thinking"}}
		}
		for _, settings := range streamed {
			client, _ := newClient(t, settings)
			must.Equal(t, summary(complete(t, client, hello, true).Message), c.want, "streamed:", c.text)
		}
	}
}

func TestTagsThatAreNoThoughtAreKept(t *testing.T) {
	for text, system := range map[string]string{
		`{"quote":"a</think>b.<tool_call>{}"}`: "Answer in JSON.",
		"It lacks a </reasoning> tag.":         "Check the XML.",
		"<reasoning>Late.</reasoning> Refund.": "Give your grounds in <reasoning> tags.",
	} {
		c, _ := newClient(t, config.Model{BaseURL: newProvider(t, saying(text, "stop")).url})
		request := Request{Messages: []abi.ChatMessage{{Role: abi.RoleSystem, Content: system}, hello.Messages[0]}}
		must.Equal(t, summary(complete(t, c, request, false).Message), text)
	}
}

// pieces returns an answer as it was streamed.
func pieces(t *testing.T, c *Client) (shown []string) {
	t.Helper()
	_, err := c.Complete(t.Context(), hello, func(text string) { shown = append(shown, text) })
	must.OK(t, err)
	return shown
}

func TestUnopenedThoughtsAreExpectedWhileTheyLast(t *testing.T) {
	thinking, plain := saying("Code 4471.</think>ok", "stop"), saying("ok", "stop")
	for _, stream := range []bool{false, true} {
		c, _ := newClient(t, config.Model{BaseURL: newProvider(t, thinking, thinking, plain).url})
		complete(t, c, hello, stream)
		must.Contain(t, c.Advice(), "`thoughts: unopened`")
		must.Equal(t, pieces(t, c), []string{"o", "k"}, "after a thought")
		must.Equal(t, pieces(t, c), []string{"ok"}, "held for a thought that does not come")
		must.Equal(t, pieces(t, c), []string{"o", "k"}, "after that")
	}
}

func TestOneAgentsThoughtDoesNotCostAnotherItsAnswer(t *testing.T) {
	c, _ := newClient(t, config.Model{BaseURL: newProvider(t, saying("x</think>y", "stop"), saying("Cut o", "length")).url})
	complete(t, c, Request{Agent: "hostile", Messages: hello.Messages}, false)
	must.Equal(t, complete(t, c, hello, true).Message.Content, "Cut o")
}

func TestStreamIsNotHeldWithoutNeed(t *testing.T) {
	c, _ := newClient(t, config.Model{BaseURL: newProvider(t, saying("ok", "stop")).url, Name: "qwq", Thoughts: config.ThoughtsOpened})
	must.Equal(t, pieces(t, c), []string{"o", "k"}, "by the setting")

	parsed := events(deltaOf(`"reasoning_content":"Hm."`), deltaOf(`"content":"o"`), deltaOf(`"content":"k"`), stop)
	c, _ = newClient(t, config.Model{BaseURL: newProvider(t, parsed).url, Name: "qwq"})
	must.Equal(t, pieces(t, c), []string{"o", "k"}, "when the server takes thoughts out")
}
