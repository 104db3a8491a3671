package remote

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strconv"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/registry"
)

// maxID bounds the ids that a server gives to contexts and tasks, in bytes.
const maxID = 1024

// thread is where a conversation stands with the server. It is the agent's state, so whatever clears that, such
// as /forget, starts a new context.
type thread struct {
	// Of ties it to one conversation and endpoint, since a fork begins with a copy of the state.
	Of      string `json:"of"`
	Context string `json:"context"`
	// Task is the one that waits for the user's answer, and Envelope the latest that the server was sent.
	Task     a2a.TaskID `json:"task,omitempty"`
	Envelope string     `json:"envelope,omitempty"`
}

func threadOf(remote *registry.Remote, turn abi.Turn) thread {
	of := digest(turn.Conversation, remote.Endpoint, remote.Tenant)
	if kept := (thread{}); json.Unmarshal(turn.State, &kept) == nil && kept.Of == of {
		return kept
	}
	return thread{Of: of, Context: digest(of, turn.ID)}
}

// after is the thread once the server has answered a turn.
func (t thread) after(turn abi.Turn, result a2a.SendMessageResult) (thread, error) {
	info := result.TaskInfo()
	if max(len(info.ContextID), len(info.TaskID)) > maxID {
		return t, fail(KindInvalid, "its answer has an id of more than %d bytes", maxID)
	}
	t.Context, t.Task, t.Envelope = cmp.Or(info.ContextID, t.Context), "", envelopeID(turn)
	if task, isTask := result.(*a2a.Task); isTask && task.Status.State == a2a.TaskStateInputRequired {
		t.Task = task.ID
	}
	return t, nil
}

func envelopeID(turn abi.Turn) string {
	if turn.Envelope == nil || turn.Envelope.Provenance == nil {
		return ""
	}
	return turn.Envelope.Provenance.ID
}

// messageOf has the user's words as text, and the rest of the turn as data. Its id stays the same if it is sent again.
func messageOf(remote *registry.Remote, turn abi.Turn, at thread) *a2a.Message {
	attempt := 0
	if turn.Rejection != nil {
		attempt = turn.Rejection.Attempt
	}
	message := &a2a.Message{
		ID: digest(turn.ID, strconv.Itoa(attempt)), Role: a2a.MessageRoleUser, ContextID: at.Context, TaskID: at.Task,
		Parts: a2a.ContentParts{a2a.NewTextPart(turn.Message)},
	}
	var members map[string]json.RawMessage
	_ = json.Unmarshal(encode(turn), &members) // It is an object.
	keys := []string{"data", "attached", "rejection"}
	if remote.Extended {
		message.Extensions = []string{Extension}
		keys = append(keys, "id", "user", "history", "history_omitted", "targets", "context", "shared_by", "config")
	}
	// Any other agent has only its context to remember by, and is told of a handoff once.
	if remote.Extended || envelopeID(turn) != at.Envelope || at.Envelope == "" {
		keys = append(keys, "envelope", "inherited", "delegated")
	}
	data := map[string]json.RawMessage{}
	for _, key := range keys {
		if value, stated := members[key]; stated {
			data[key] = value
		}
	}
	if len(data) > 0 {
		message.Parts = append(message.Parts, &a2a.Part{Content: a2a.Data{Value: data}, MediaType: jsonType})
	}
	return message
}

// allText is a message for a server that has refused its data.
func allText(message *a2a.Message) *a2a.Message {
	again := *message
	again.ID, again.Parts = digest(message.ID, "text"), a2a.ContentParts{message.Parts[0], a2a.NewTextPart(string(encode(message.Parts[1].Data())))}
	return &again
}

func digest(parts ...string) string {
	sum := sha256.Sum256(encode(parts))
	return hex.EncodeToString(sum[:16])
}
