package a2a

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn"
)

// extras are the fields of a native turn that the protocol has no place for, as metadata.
type extras struct {
	User    string                     `json:"user"`
	Agent   string                     `json:"agent"`
	Context map[string]json.RawMessage `json:"context"`
	Secrets map[string]string          `json:"secrets"`
}

// SendMessage takes a turn, and returns its task once it is stored.
func (p *peer) SendMessage(ctx context.Context, send *a2a.SendMessageRequest) (a2a.SendMessageResult, error) {
	request, err := p.turnRequest(ctx, send)
	if err != nil {
		return nil, err
	}
	done, err := p.run(ctx, request)
	if err != nil {
		return nil, err
	}
	return done.view(historyLength(send), true), nil
}

// SendStreamingMessage takes a turn, and gives its task, its text and handoffs as they come, and then
// its status.
func (p *peer) SendStreamingMessage(ctx context.Context, send *a2a.SendMessageRequest) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		out := &stream{yield: yield}
		request, err := p.turnRequest(ctx, send)
		if err != nil {
			out.fail(err)
			return
		}
		out.task = newTask(request.Conversation, request.MessageID, request.Message).view(historyLength(send), false)
		request.Observer = turn.Observer{Text: out.say, Event: out.observe}
		if done, err := p.run(ctx, request); err != nil {
			out.fail(err)
		} else {
			out.finish(done)
		}
	}
}

func historyLength(send *a2a.SendMessageRequest) *int {
	if send.Config == nil {
		return nil
	}
	return send.Config.HistoryLength
}

func (p *peer) run(ctx context.Context, request turn.Request) (*task, error) {
	result, err := p.Turns.Run(ctx, request)
	if err != nil {
		return nil, p.explain(ctx, err)
	}
	// Read back, since a repeated message's task may have moved on.
	done, err := p.load(ctx, request.Conversation, request.IdempotencyKey)
	if err != nil {
		done = newTask(request.Conversation, request.MessageID, request.Message)
		done.add(&record.Turn{Result: result})
	}
	return done, nil
}

func (p *peer) turnRequest(ctx context.Context, send *a2a.SendMessageRequest) (turn.Request, error) {
	m := send.Message
	switch err := p.checkVersion(); {
	case err != nil:
		return turn.Request{}, err
	case m == nil || m.ID == "" || m.Role != a2a.MessageRoleUser:
		return turn.Request{}, fail(a2a.ErrInvalidParams, "a message is required, with a messageId and the role %s", a2a.MessageRoleUser)
	case send.Config != nil && send.Config.PushConfig != nil:
		return turn.Request{}, noPush()
	case m.TaskID != "":
		return turn.Request{}, p.refuseFollowUp(ctx, m)
	}
	text, err := textOf(m.Parts)
	if err != nil {
		return turn.Request{}, err
	}
	more, err := extrasOf(send.Metadata, m.Metadata)
	return turn.Request{
		Conversation: cmp.Or(m.ContextID, turn.NewConversationID()), Message: text, Owner: p.owner,
		MessageID: m.ID, IdempotencyKey: taskKey(m.ID),
		User: more.User, Agent: more.Agent, Context: more.Context, Secrets: more.Secrets,
	}, err
}

// refuseFollowUp answers a message for a task. No task waits for one: each message is a task of its own.
func (p *peer) refuseFollowUp(ctx context.Context, m *a2a.Message) error {
	t, err := p.find(ctx, m.TaskID)
	switch {
	case err != nil:
		return err
	case m.ContextID != "" && m.ContextID != t.ContextID:
		return fail(a2a.ErrInvalidParams, "the task is not in that context")
	case t.state.Terminal():
		return fail(a2a.ErrUnsupportedOperation, "the task has ended; send the message with its contextId and no taskId")
	}
	return fail(a2a.ErrUnsupportedOperation, "the task waits for a person, not for a message; subscribe to it, or cancel it")
}

func textOf(parts a2a.ContentParts) (string, error) {
	texts := make([]string, len(parts))
	for i, part := range parts {
		if part == nil {
			return "", fail(a2a.ErrInvalidParams, "parts[%d] is null", i)
		}
		text, ok := part.Content.(a2a.Text)
		if !ok {
			return "", fail(a2a.ErrUnsupportedContentType, "parts[%d] is not text, which is all that agents read; facts about the user go in metadata.baton.context", i)
		}
		texts[i] = string(text)
	}
	return strings.Join(texts, "\n"), nil
}

// extrasOf reads each metadata's extras over those before it.
func extrasOf(metadata ...map[string]any) (more extras, _ error) {
	for _, one := range metadata {
		encoded, _ := json.Marshal(one[metadataKey]) // It was decoded from JSON.
		decoder := json.NewDecoder(bytes.NewReader(encoded))
		decoder.DisallowUnknownFields()
		if decoder.Decode(&more) != nil {
			return more, fail(a2a.ErrInvalidParams, "metadata.baton may have the strings user and agent, the object context, and secrets, an object of strings")
		}
	}
	return more, nil
}
