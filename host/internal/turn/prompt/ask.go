// Package prompt is the `model` import: it turns a guest's request into a call to a model, and the
// model's message into an outcome that the guest can return. [Ask] is all of it.
//
// System text and tool definitions hold only the words of the host and of the asking agent. What
// any other vendor wrote reaches the model as quoted data, in the user's role.
package prompt

import (
	"context"
	"errors"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/storage/record"
)

// Briefing is what the host knows of the agent that asks. [Ask] does not change it.
type Briefing struct {
	Agent     string
	Scope     abi.Scope
	Transfers abi.Transfers
	Turn      *abi.Turn
	Now       time.Time
	// Advice says whose the user's message plainly is. The zero value is doubt.
	Advice abi.MatchReply
	// PassedTo names the agents to which this one has handed the same message, before it came back.
	PassedTo []string
	// LastCall is set when the turn can pay for no model call after this one.
	LastCall bool
	// Judging is what a guard is asked about. It takes the place of the conversation.
	Judging *abi.GuardInput
	// Holds picks the agent's placeholders, and is nil if nothing is masked.
	Holds func(text string) bool
	// Files are opened for the model if their type is among Reads.
	Files      Files
	Reads      config.MediaTypes
	FileLimits config.AttachmentLimits
	Duty
}

// Duty is what the host demands of an agent that it calls again for want of an answer.
type Duty struct {
	// MustAnswer is set when the message has nowhere left to go.
	MustAnswer bool
	// Unfinished is a tool loop that ended in no answer, for the model to answer from.
	Unfinished []abi.ChatMessage
}

// Answer is the reply for the guest, and what the host should remember of it.
type Answer struct {
	abi.ModelReply
	// Doubts concern the outcome's envelope. See [Standing].
	Doubts []record.Doubt
	// Loop is the tool loop so far.
	Loop []abi.ChatMessage
	// CutOff is set when the message's text ends at the model's cap on tokens.
	CutOff bool
}

// Ask answers a guest's request, as a rule with one model call. It makes none if the request only
// completes a transfer that was waiting for the guest's own tools, and two if the first message is of
// no use as it is. An error of completer that is an *abi.Error reaches the guest unchanged.
//
// Text goes to onText, which may be nil, only if the guest asked for a stream; the outcome does not
// repeat it. Ask is safe for concurrent use.
func Ask(ctx context.Context, completer model.Completer, briefing Briefing, request abi.ModelRequest, onText func(string)) (Answer, *abi.Error) {
	q, refusal := newQuestion(briefing, request)
	if refusal != nil {
		return Answer{}, refusal
	}
	// A delegate does not speak to the user, and an answer under a schema must be checked first.
	q.streamed = request.Stream && onText != nil && q.format == nil && !q.Turn.Delegated
	q.spoke = q.streamed && spokeIn(q.loop())
	q.offer = q.firstOffer()

	if answer, ok := q.resume(); ok {
		return answer, nil
	}
	reply, refusal := q.call(ctx, completer, onText)
	if refusal != nil {
		return Answer{}, refusal
	}
	if second, again := q.secondOffer(reply); again && !q.LastCall {
		q.offer, q.spoke = second, q.spoke || q.streamed && !blank(reply.Message.Content)
		if reply, refusal = q.call(ctx, completer, onText); refusal != nil {
			return Answer{}, refusal
		}
	}
	return q.read(reply)
}

func (q *question) call(ctx context.Context, completer model.Completer, onText func(string)) (model.Reply, *abi.Error) {
	request, refusal := q.modelRequest()
	if refusal == nil {
		refusal = q.addFiles(ctx, &request)
	}
	if refusal != nil {
		return model.Reply{}, refusal
	}
	reply, err := completer.Complete(ctx, request, q.stream(onText))
	// A file that the provider will not take stays in the history, and would fail every later turn.
	if len(q.Reads) > 0 && q.hasFiles() && (errors.Is(err, model.ErrRejected) || errors.Is(err, model.ErrContextTooLong)) {
		q.Reads = nil
		return q.call(ctx, completer, onText)
	}
	if err != nil {
		return model.Reply{}, modelError(err)
	}
	q.decodeArguments(reply.Message.ToolCalls)
	return reply, nil
}

// stream returns where the model's text goes. It starts a new paragraph if the model has spoken before.
func (q *question) stream(onText func(string)) func(string) {
	if !q.streamed {
		return nil
	}
	gap := ""
	if q.spoke {
		gap = "\n\n"
	}
	return func(text string) {
		onText(gap + text)
		gap = ""
	}
}

func modelError(err error) *abi.Error {
	if refusal, ok := errors.AsType[*abi.Error](err); ok {
		return refusal
	}
	code, message := abi.CodeUnavailable, err.Error()
	if failure, ok := errors.AsType[*model.Error](err); ok {
		message = failure.Public()
	}
	switch {
	case errors.Is(err, model.ErrContextTooLong), errors.Is(err, model.ErrTooLarge):
		code = abi.CodeLimit
	case errors.Is(err, model.ErrRejected):
		code = abi.CodeInvalid
	}
	return &abi.Error{Code: code, Message: message}
}
