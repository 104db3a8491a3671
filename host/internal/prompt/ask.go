// Package prompt is the `model` import: it turns a guest's request into one call to a model, and
// the model's message into an outcome that the guest can return. [Ask] is all of it.
//
// System text and tool definitions hold only the words of the host and of the asking agent. What
// any other vendor wrote reaches the model as quoted data, in the user's role.
package prompt

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/model"
)

// Briefing is what the host knows of the agent that asks. [Ask] does not change it.
type Briefing struct {
	Agent     string
	Scope     abi.Scope
	Transfers abi.Transfers
	Turn      *abi.Turn
	Now       time.Time
}

// Ask answers a guest's request with at most one model call, and none if the request only
// completes a transfer that was waiting for the guest's own tools. The usage is set beside an error
// too. Text goes to onText, which may be nil, only if the guest asked for a stream; the outcome
// does not repeat it. Ask is safe for concurrent use.
func Ask(ctx context.Context, completer model.Completer, briefing Briefing, request abi.ModelRequest, onText func(string)) (abi.ModelReply, model.Usage, *abi.Error) {
	q, refusal := newQuestion(briefing, request)
	if refusal != nil {
		return abi.ModelReply{}, model.Usage{}, refusal
	}
	// A delegate does not speak to the user, and an answer under a schema must be checked first.
	q.streamed = request.Stream && onText != nil && q.format == nil && !q.Turn.Delegated
	if reply, ok := q.resume(); ok {
		return reply, model.Usage{}, nil
	}
	call, refusal := q.modelRequest()
	if refusal != nil {
		return abi.ModelReply{}, model.Usage{}, refusal
	}
	answer, err := completer.Complete(ctx, call, q.stream(onText))
	if err != nil {
		return abi.ModelReply{}, answer.Usage, modelError(err)
	}
	reply, refusal := q.read(answer)
	return reply, answer.Usage, refusal
}

// stream returns where the model's text goes. In a tool loop it starts a new paragraph, so that it
// does not run into what the model said before the tools.
func (q *question) stream(onText func(string)) func(string) {
	if !q.streamed {
		return nil
	}
	gap := ""
	if q.spokeEarlier() {
		gap = "\n\n"
	}
	return func(text string) {
		onText(gap + text)
		gap = ""
	}
}

func modelError(err error) *abi.Error {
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

func refuse(code abi.Code, format string, args ...any) *abi.Error {
	return &abi.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}
