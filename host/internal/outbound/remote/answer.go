package remote

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/baton/baton/abi"
)

// answer is what a server said in a message, or in a task that has stopped working.
type answer struct {
	state a2a.TaskState
	texts []string
	// outcomes are the values under the key "outcome" in its data parts, and data is its other data parts.
	outcomes, data []any
	files          int
}

func readAnswer(result a2a.SendMessageResult) (said answer) {
	switch result := result.(type) {
	case *a2a.Message:
		said.state = a2a.TaskStateCompleted
		said.add(result.Parts)
	case *a2a.Task:
		said.state = result.Status.State
		for _, artifact := range result.Artifacts {
			if artifact != nil {
				said.add(artifact.Parts)
			}
		}
		if message := result.Status.Message; message != nil {
			said.add(message.Parts)
		}
	}
	return said
}

// add joins the text parts with nothing between, since they may be the pieces of a stream.
func (a *answer) add(parts a2a.ContentParts) {
	var text strings.Builder
	for _, part := range parts {
		if part == nil {
			continue
		}
		switch content := part.Content.(type) {
		case a2a.Text:
			text.WriteString(string(content))
		case a2a.Data:
			if members, _ := content.Value.(map[string]any); members["outcome"] != nil && len(members) == 1 {
				a.outcomes = append(a.outcomes, members["outcome"])
			} else {
				a.data = append(a.data, content.Value)
			}
		default:
			a.files++
		}
	}
	// Many servers repeat the result in the task's status.
	if last := len(a.texts) - 1; text.Len() > 0 && (last < 0 || a.texts[last] != text.String()) {
		a.texts = append(a.texts, text.String())
	}
}

func (a *answer) text() string { return strings.Join(a.texts, "\n\n") }

// outcome is the one that the server stated, or else the one that its answer amounts to. The state is never the server's to set.
func (a *answer) outcome(turn abi.Turn, at thread) ([]byte, error) {
	outcome := map[string]any{"kind": abi.KindReply}
	switch {
	case a.state == a2a.TaskStateAuthRequired:
		return nil, fail(KindDenied, "its task asks for credentials that it was not granted: %s", a.text())
	case a.state == a2a.TaskStateFailed || a.state == a2a.TaskStateCanceled:
		return nil, fail(KindAgentError, "its task ended as %s: %s", a.state, cmp.Or(a.text(), "it gave no reason"))
	case !slices.Contains([]a2a.TaskState{a2a.TaskStateCompleted, a2a.TaskStateInputRequired, a2a.TaskStateRejected}, a.state):
		return nil, fail(KindInvalid, "its task is in no state that A2A %s defines", a2a.Version)
	case len(a.outcomes) > 0:
		// A task that went on after a question still has its earlier artifacts.
		stated, isObject := a.outcomes[len(a.outcomes)-1].(map[string]any)
		if outcome = stated; !isObject {
			return nil, fail(KindInvalid, "the outcome in its data part is not an object")
		}
	case turn.Delegated:
		outcome = map[string]any{"kind": abi.KindResult, "result": a.result()}
	case a.state == a2a.TaskStateRejected:
		// Its reason for turning the message down is for the trail, and whoever takes it answers the user.
		return encode(abi.Outcome{Kind: abi.KindTransfer, To: abi.TargetRouter, State: encode(at)}), nil
	}
	if outcome["state"] = at; outcome["text"] == nil {
		outcome["text"] = a.text()
	}
	if outcome["data"] == nil && len(a.data) > 0 {
		outcome["data"] = a.data[len(a.data)-1]
	}
	return encode(outcome), nil
}

// result is a delegate's answer, from a server that knows nothing of Baton.
func (a *answer) result() abi.Result {
	status := map[a2a.TaskState]string{a2a.TaskStateInputRequired: abi.StatusNeedsDecision, a2a.TaskStateRejected: abi.StatusBlocked}[a.state]
	value := encode(a.text())
	if text := strings.TrimSpace(a.text()); len(a.data) > 0 {
		value = encode(a.data[len(a.data)-1])
	} else if json.Valid([]byte(text)) && (text[0] == '{' || text[0] == '[') {
		value = json.RawMessage(text)
	}
	return abi.Result{
		Status: cmp.Or(status, abi.StatusDone), Value: value, Changed: []string{},
		Unverified: []string{"The remote agent did not say what it changed, or what it checked."},
	}
}
