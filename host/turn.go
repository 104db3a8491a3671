package host

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn"
)

// Request is one message from a user.
type Request struct {
	// Conversation is the caller's id for the conversation, which its first turn creates. Leave it
	// empty to have one made, and read it from the result.
	Conversation string
	// Message "/reset" clears the conversation's active agent, and "/forget" also all that agents can read of it.
	Message string
	// Data is anything that encodes as JSON, such as a click on a widget. With it or an attachment, Message may be empty.
	Data any
	// Attachments must not be changed until the turn has ended.
	Attachments []File
	// User defaults to the conversation's user, and in a new conversation to its id.
	User string
	// Agent names an agent that must take this turn.
	Agent string
	// Org names an organisation. A new conversation begins in it, and no conversation outside it is found.
	Org string
	// Context says what is known of the user. An agent sees the keys that it is granted.
	Context map[string]any
	// Secrets gives this turn's values for the secrets declared without `env`. They are never stored.
	Secrets map[string]string
	// IdempotencyKey makes a repeated request return the first one's result.
	IdempotencyKey string
	// Decision is [Approve] or [Deny], for a question that the host has put to the user. Message may then be
	// empty. Approval, if set, is the id of the question that is meant.
	Decision, Approval string
	// Background returns [StatusAccepted] at once, and the turn ends even if this process does first.
	// [Host.Await] gives its result. Its Stream and Events are not called.
	Background bool
	// Stream, if set, gets the answer in pieces as it comes. The agent is empty for the host's words.
	Stream func(agent, text string)
	// Events, if set, gets each step of the turn as it is recorded, one at a time, and the turn waits for it.
	// It does not get the closing `turn` event, nor the `approval` event of a decision. It also gets a tool's
	// `progress`, which is not recorded.
	Events func(Event)
}

// The values of a request's Decision.
const (
	Approve = string(policy.Approve)
	Deny    = string(policy.Deny)
)

// Event is a step of a turn, as the audit trail keeps it. docs/audit.md lists the kinds, and the
// payload of each.
type Event struct {
	Kind, Agent string
	Payload     json.RawMessage
}

// The result of a turn, and its parts. As JSON it is what `baton run --json` prints.
type (
	// Result has the answer in Text, and in Status one of the Status constants.
	Result = record.Result
	// Step is an agent on a turn's path, and how the turn reached it.
	Step = record.Step
	// Defect is something that an agent did wrong in a turn.
	Defect = record.Fault
	// Usage counts a turn's model calls, router decisions and tokens.
	Usage = record.Usage
)

// The values of a result's Status.
const (
	StatusOK = record.StatusOK
	// StatusUnrouted is a message that no agent takes.
	StatusUnrouted = record.StatusUnrouted
	// StatusPendingApproval waits for [Host.Decide] on the result's Approval.ID, or for the user's
	// next turn if Approval.By is "user".
	StatusPendingApproval = record.StatusPendingApproval
	// StatusBlocked is a message or a reply that a guard did not let pass.
	StatusBlocked = record.StatusBlocked
	// StatusEscalated is a conversation that has passed to a person, and is in [Host.Queue].
	StatusEscalated = record.StatusEscalated
	// StatusFailed is an agent's failure, which the result's Defects explain.
	StatusFailed = record.StatusFailed
	// StatusAccepted is a background turn that has begun. Only the result's Conversation and Turn are set.
	StatusAccepted = record.StatusAccepted
	// StatusWorking is a message that was not taken, since a background turn of its conversation is running.
	StatusWorking = record.StatusWorking
)

// Turn answers one message, and stores the turn before it returns. The turns of one conversation
// wait for each other. An agent's failure is no error, but a result with [StatusFailed]. An
// error means that there was no turn; unless it is [ErrInvalid], the request may be tried again.
func (h *Host) Turn(ctx context.Context, request Request) (Result, error) {
	known, err := turn.EncodeContext(request.Context)
	data, errData := encode("the data", request.Data)
	if err = cmp.Or(err, errData); err == nil {
		err = h.catchUp(ctx)
	}
	org := ""
	if err == nil && request.Org != "" {
		org, err = h.app.Agents.OrgID(ctx, request.Org)
	}
	if err != nil {
		return Result{}, named(err)
	}
	result, err := h.app.Turns.Run(ctx, turn.Request{
		Org: org, Conversation: cmp.Or(request.Conversation, turn.NewConversationID()), Message: request.Message, User: request.User, Agent: request.Agent,
		Context: known, Secrets: request.Secrets, IdempotencyKey: request.IdempotencyKey, Observer: observer(request.Stream, request.Events),
		Decision: policy.Answer(request.Decision), Approval: request.Approval, Background: request.Background, Data: data, Attachments: request.Attachments,
	})
	return result, named(err)
}

// encode returns a value as JSON, or nothing for nil.
func encode(what string, value any) (json.RawMessage, error) {
	encoded, err := record.Encode(value)
	if err != nil {
		return nil, fmt.Errorf("%w: %s cannot be encoded as JSON: %w", turn.ErrInvalid, what, err)
	} else if string(encoded) == "null" {
		return nil, nil
	}
	return encoded, nil
}

// awaitInterval is how often Await looks for its turn, which any replica may store.
const awaitInterval = 50 * time.Millisecond

// Await returns the result of a conversation's turn of that number, once it has ended.
func (h *Host) Await(ctx context.Context, conversation string, number int) (Result, error) {
	for {
		found, err := h.app.Store.Conversation(ctx, conversation)
		if err == nil && found.Turns >= number {
			var turns []view.TranscriptTurn
			if turns, err = view.Turns(ctx, h.app.Store, conversation, number-1, 1); len(turns) > 0 {
				return turns[0].Result, nil
			}
		}
		if err != nil {
			return Result{}, named(err)
		}
		select {
		case <-ctx.Done():
			return Result{}, ctx.Err()
		case <-time.After(awaitInterval):
		}
	}
}

func observer(stream func(agent, text string), events func(Event)) turn.Observer {
	if events == nil {
		return turn.Observer{Text: stream}
	}
	tell := func(kind, agent string, payload any) {
		encoded, _ := record.Encode(payload) // If it fails, so does the turn.
		events(Event{Kind: kind, Agent: agent, Payload: encoded})
	}
	return turn.Observer{Text: stream, Event: tell, Progress: func(agent string, progress mcp.Progress) { tell("progress", agent, progress) }}
}
