package replay

import (
	"context"
	"errors"

	"github.com/baton/baton/host/internal/outbound/remote"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
)

func loadCard(card []byte) loaded {
	plugin, err := remote.Read(card)
	if err != nil {
		return loaded{refusal: "its card is refused: " + excerpt(err.Error())}
	}
	return loaded{remote: plugin.Remote}
}

// runRemote runs the host's side of a call to a remote agent again, on the replies that were recorded.
func (r *reading) runRemote(ctx context.Context, call recorded, agent *registry.Remote) (*Departure, error) {
	cutShort := call.Failure != nil && (call.Failure.Kind == sandbox.KindTimeout || call.Failure.Kind == sandbox.KindCancelled)
	w := newWorld(call, true, cutShort)
	w.files = &r.files
	result, err := remote.Call(ctx, agent, sandbox.Call{Input: call.input, World: w, Timeout: r.options.Timeout})
	stopped, _ := errors.AsType[*sandbox.Failure](err)
	failure := record.FailureOf(stopped)
	r.report.HostCalls += w.next
	r.report.Remote++
	switch {
	case ctx.Err() != nil || w.departure != nil:
		return w.departure, ctx.Err()
	case w.next < len(w.requests):
		return w.unasked(result, failure), nil
	case cutShort && failure != nil: // It asked the same, and again has no answer.
		return nil, nil
	}
	return w.compareEnd(call, result, failure, false), nil
}
