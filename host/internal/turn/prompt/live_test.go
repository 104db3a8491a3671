//go:build live

package prompt

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/model"
)

// These tests hold the host to account, not the model: a real server must accept each prompt, and
// whatever the model says must come back as a well-formed outcome. What it chose is logged.

func askLive(t *testing.T, b Briefing, request abi.ModelRequest) abi.ModelReply {
	t.Helper()
	if os.Getenv("BATON_LIVE_URL") == "" {
		t.Skip("BATON_LIVE_URL is not set: run this through .ci/live-model")
	}
	client, err := model.New(config.Model{BaseURL: os.Getenv("BATON_LIVE_URL"), Name: os.Getenv("BATON_LIVE_MODEL"),
		Temperature: new(0.0), MaxTokens: 100, Timeout: 10 * time.Minute}, os.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	var streamed strings.Builder
	request.Stream = true
	reply, refusal := Ask(t.Context(), client, b, request, func(text string) { streamed.WriteString(text) })
	if refusal != nil {
		t.Fatal(refusal)
	}
	t.Logf("streamed %q; %s", &streamed, encode(reply.ModelReply))
	if reply.Outcome != nil {
		if _, problems := validate.Outcome([]byte(encode(reply.Outcome))); problems != nil {
			t.Errorf("the outcome is malformed: %v", problems)
		}
	}
	if strings.Contains(streamed.String(), "<tool_call>") {
		t.Error("a tool call reached the user as text")
	}
	return reply.ModelReply
}

func TestLiveOwnTopic(t *testing.T) {
	askLive(t, billing("How do refunds work?"), withTransfers)
}

func TestLiveChangeOfTopic(t *testing.T) {
	b := billing("I need to rotate the API key of account a-17.")
	b.Turn.History = []abi.Message{{Role: abi.RoleUser, Text: "Is my invoice paid?"}, {Role: abi.RoleAssistant, Text: "Yes, it is paid."}}
	if outcome := askLive(t, b, withTransfers).Outcome; outcome.Kind == abi.KindTransfer {
		_, problems := validate.Envelope(outcome.Envelope, validate.Rules{})
		t.Logf("the envelope's problems: %v", problems)
	}
}

func TestLiveRepair(t *testing.T) {
	b := billing("I need to rotate the API key of account a-17.")
	b.Turn.Rejection = &abi.Rejection{To: "account", Attempt: 1, Envelope: json.RawMessage(`{"task":"Rotate the key.","inputs":{},"constraints":[]}`)}
	_, b.Turn.Rejection.Problems = validate.Envelope([]byte(`{"version":1,"task":"Rotate the key.","inputs":{},"constraints":[]}`), validate.Rules{})
	askLive(t, b, withTransfers)
}

func TestLiveToolAnswer(t *testing.T) {
	call := abi.ToolCall{ID: "c00000001", Function: abi.FunctionCall{Name: lookup.Function.Name, Arguments: `{"id": malformed`}}
	request := withTransfers
	request.Tools = []abi.Tool{lookup}
	request.Append = []abi.ChatMessage{{Role: abi.RoleAssistant, ToolCalls: []abi.ToolCall{call}}, answer(call, "Invoice 4411: 30 EUR, paid.")}
	askLive(t, billing("How much was my last invoice?"), request)
}

func TestLiveDelegation(t *testing.T) {
	// llama.cpp refuses a pattern without anchors, and a reference that has lost its root.
	format := `{"type":"object","properties":{"sum":{"$ref":"#/$defs/n"},"unit":{"type":"string","pattern":"[a-z]+"}},"required":["sum"],"$defs":{"n":{"type":"integer"}}}`
	askLive(t, delegated(format), abi.ModelRequest{Transfers: true})
}

func TestLiveResponseSchema(t *testing.T) {
	schema := `{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`
	reply := askLive(t, billing("What is the capital of France?"), abi.ModelRequest{ResponseSchema: json.RawMessage(schema)})
	var got struct{ City string }
	if err := json.Unmarshal([]byte(reply.Outcome.Text), &got); err != nil || got.City == "" {
		t.Errorf("got %q: %v", reply.Outcome.Text, err)
	}
}
