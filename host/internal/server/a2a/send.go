package a2a

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn"
)

// extras are the fields of a native turn that the protocol has no place for, as metadata.
type extras struct {
	User     string                     `json:"user"`
	Agent    string                     `json:"agent"`
	Context  map[string]json.RawMessage `json:"context"`
	Secrets  map[string]string          `json:"secrets"`
	Decision policy.Answer              `json:"decision"`
}

// SendMessage takes a turn, and returns its task once that is stored, or has been accepted for the background.
func (p *peer) SendMessage(ctx context.Context, send *a2a.SendMessageRequest) (a2a.SendMessageResult, error) {
	request, t, err := p.turnRequest(ctx, send)
	if err != nil {
		return nil, err
	}
	request.Background = send.Config != nil && send.Config.ReturnImmediately
	if t, err = p.run(ctx, request, t); err != nil {
		return nil, err
	}
	return t.view(historyLength(send), true), nil
}

// SendStreamingMessage takes a turn, and gives its task, its text and handoffs as they come, and then
// its status.
func (p *peer) SendStreamingMessage(ctx context.Context, send *a2a.SendMessageRequest) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		out := &stream{yield: yield}
		request, t, err := p.turnRequest(ctx, send)
		if err != nil {
			out.fail(err)
			return
		}
		out.task, out.earlier = t.view(historyLength(send), true), len(t.turns)
		out.task.Status.State, out.task.Status.Message = a2a.TaskStateWorking, nil
		request.Observer = turn.Observer{Text: out.say, Event: out.observe, Progress: out.progress}
		if done, err := p.run(ctx, request, t); err != nil {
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

// run takes a turn for a task, and returns the task as it then stands.
func (p *peer) run(ctx context.Context, request turn.Request, t *task) (*task, error) {
	if t.resent {
		return t, nil
	}
	result, err := p.Turns.Run(ctx, request)
	if err != nil {
		return nil, p.explain(ctx, err)
	}
	if result.Status == record.StatusAccepted {
		t.state, t.why, t.at = a2a.TaskStateWorking, "", time.Now()
		return t, nil
	}
	// Read back, since a repeated message's task may have moved on.
	conversation, key := splitTaskID(t.TaskID)
	if done, err := p.load(ctx, conversation, key); err == nil {
		return done, nil
	}
	t.add(&record.Turn{Result: result})
	return t, nil
}

// turnRequest returns a message's turn, and the task that it begins or answers.
func (p *peer) turnRequest(ctx context.Context, send *a2a.SendMessageRequest) (turn.Request, *task, error) {
	m := send.Message
	switch err := p.checkVersion(); {
	case err != nil:
		return turn.Request{}, nil, err
	case m == nil || m.ID == "" || m.Role != a2a.MessageRoleUser:
		return turn.Request{}, nil, fail(a2a.ErrInvalidParams, "a message is required, with a messageId and the role %s", a2a.MessageRoleUser)
	case send.Config != nil && send.Config.PushConfig != nil:
		return turn.Request{}, nil, noPush()
	}
	more, err := extrasOf(send.Metadata, m.Metadata)
	if err != nil {
		return turn.Request{}, nil, err
	}
	request := turn.Request{
		Conversation: cmp.Or(m.ContextID, turn.NewConversationID()), Owner: p.owner,
		MessageID: m.ID, IdempotencyKey: taskKey(m.ID),
		User: more.User, Agent: more.Agent, Context: more.Context, Secrets: more.Secrets, Decision: more.Decision,
	}
	if err := p.readParts(ctx, m.Parts, &request); err != nil {
		return turn.Request{}, nil, err
	}
	if m.TaskID == "" {
		return request, p.newTask(request.Conversation, m.ID, request.Message, record.Enclosed{Data: request.Data}), nil
	}
	t, err := p.followUp(ctx, m, &request)
	return request, t, err
}

// followUp makes a request of the answer to a task's question. Any other message is a task of its own.
func (p *peer) followUp(ctx context.Context, m *a2a.Message, request *turn.Request) (*task, error) {
	t, err := p.find(ctx, m.TaskID)
	answer := cmp.Or(request.Decision, policy.Hear(p.Config.Answers, request.Message))
	switch {
	case err != nil:
		return nil, err
	case m.ContextID != "" && m.ContextID != t.ContextID:
		return nil, fail(a2a.ErrInvalidParams, "the task is not in that context")
	case p.wasTaken(ctx, t.ContextID, request.IdempotencyKey):
		t.resent = true
		return t, nil
	case t.state.Terminal():
		return nil, fail(a2a.ErrUnsupportedOperation, "the task has ended; send the message with its contextId and no taskId")
	case t.state != a2a.TaskStateInputRequired:
		return nil, fail(a2a.ErrUnsupportedOperation, "the task is running or waits for a person, and needs no message; subscribe to it, or cancel it")
	case answer == policy.Pleasantry || answer == policy.Other || request.Encloses():
		return nil, fail(a2a.ErrInvalidParams, "the task waits for %q or %q; send any other message with its contextId and no taskId",
			p.Config.Answers.Approve[0], p.Config.Answers.Deny[0])
	}
	// The answer belongs to the task, and is not listed as another.
	request.Conversation, request.MessageID = t.ContextID, ""
	if request.Decision != "" {
		request.Approval = t.result().Approval.ID
	}
	return t, nil
}

// wasTaken reports whether a message has begun a turn. If the store is away, so is the turn that would follow.
func (p *peer) wasTaken(ctx context.Context, id, key string) bool {
	conversation, err := p.Conversation(ctx, p.owner, id)
	if err != nil {
		return false
	}
	running, _ := p.Turns.Running(ctx, conversation)
	_, err = p.Store.TurnByIdempotencyKey(ctx, id, key)
	return err == nil || running != nil && running.IdempotencyKey == key
}

// extrasOf reads each metadata's extras over those before it.
func extrasOf(metadata ...map[string]any) (more extras, _ error) {
	for _, one := range metadata {
		encoded, _ := json.Marshal(one[metadataKey]) // It was decoded from JSON.
		decoder := json.NewDecoder(bytes.NewReader(encoded))
		decoder.DisallowUnknownFields()
		if decoder.Decode(&more) != nil {
			return more, fail(a2a.ErrInvalidParams, "metadata.baton may have the strings user, agent and decision, the object context, and secrets, an object of strings")
		}
	}
	return more, nil
}
