package conformance

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/media"
	"github.com/baton/baton/host/internal/turn/hostcall"
	"github.com/baton/baton/sandbox"
)

// judge gives the guard one input. The witness's result has its text and, if it failed, its defect.
func (st *stage) judge(ctx context.Context, input abi.GuardInput, files ...media.File) (*witness, error) {
	seen := &witness{agent: st.plugin.Name, result: record.Result{Status: record.StatusOK}}
	st.judging = seen
	answer, err := st.host.Turns.TryGuard(ctx, st.plugin.Name, input, files...)
	switch {
	case err == nil:
		seen.verdict, seen.result.Text = answer, answer.Text
	case ctx.Err() != nil || !seen.guarded:
		return nil, err
	default:
		// The host words a guest's failure as "code: message".
		code, message, _ := strings.Cut(err.Error(), ": ")
		seen.result.Status, seen.result.Defects = record.StatusFailed, []record.Fault{{Agent: seen.agent, Code: abi.Code(code), Message: message}}
	}
	return seen, nil
}

// watched shows the stage's witness each call of a guard, which is on no trail.
func (st *stage) watched(guard roster.Handler) roster.Handler {
	return func(ctx context.Context, call roster.Call) (roster.Answer, error) {
		tap := &tap{Dispatcher: call.World.(*hostcall.Dispatcher), seen: st.judging}
		// The calls of one stage are one user's, so that they share their storage.
		tap.Secrets, tap.Who.User, tap.seen.guarded, call.World = st.secrets, "user", true, tap
		answer, err := guard(ctx, call)
		stopped, _ := errors.AsType[*sandbox.Failure](err)
		tap.seen.note(record.KindCall, st.plugin.Name, record.Call{
			Export: abi.ExportGuard, Fuel: answer.Fuel, Failure: record.FailureOf(stopped), Output: tap.output.String(),
		})
		return answer, err
	}
}

// maxOutput bounds what is kept of a guard's stdout and stderr, to explain its crash.
const maxOutput = 64 << 10

// tap stands between a guard and the host.
type tap struct {
	*hostcall.Dispatcher
	seen   *witness
	output strings.Builder
}

func (t *tap) HostCall(ctx context.Context, name string, request []byte) ([]byte, error) {
	reply, err := t.Dispatcher.HostCall(ctx, name, request)
	event := record.HostCall{Import: name, Request: request, Reply: reply}
	var read abi.Reply
	if json.Unmarshal(reply, &read) == nil && read.Error != nil {
		event.Code = read.Error.Code
	}
	if name == abi.ImportModel && event.Code != abi.CodeDenied {
		t.seen.result.Usage.ModelCalls++
	}
	t.seen.note(record.KindHostCall, t.seen.agent, event)
	return reply, err
}

func (t *tap) Output(fd int, p []byte) {
	t.Dispatcher.Output(fd, p)
	t.output.Write(p[:min(len(p), maxOutput-t.output.Len())])
}
