package hostcall

import (
	"context"
	"log/slog"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/turn/mask"
)

const (
	// MaxLog bounds what one call may write to log, stdout and stderr together.
	MaxLog = 64 << 10
	// maxMatchText bounds the host's work on a match, which no fuel pays for.
	maxMatchText = 64 << 10
)

var logLevels = map[string]slog.Level{"debug": slog.LevelDebug, "warn": slog.LevelWarn, "error": slog.LevelError}

func (d *Dispatcher) log(ctx context.Context, request abi.LogRequest) (struct{}, *abi.Error) {
	if d.logged += len(request.Message); d.logged > MaxLog {
		return struct{}{}, abi.Errorf(abi.CodeLimit, "this call has logged its %d KiB", MaxLog>>10)
	}
	// An unknown level is the zero level, which is info.
	d.services.Log.Log(ctx, logLevels[request.Level], "agent log", "agent", d.Agent.Name, "text", request.Message)
	return struct{}{}, nil
}

// Output implements sandbox.World.
func (d *Dispatcher) Output(_ int, p []byte) {
	p = p[:min(len(p), max(MaxLog-d.logged, 0))]
	d.logged += len(p)
	d.output.Write(p)
}

// Close logs and returns what the guest wrote to stdout and stderr.
func (d *Dispatcher) Close(ctx context.Context) string {
	output := strings.ToValidUTF8(d.output.String(), "\uFFFD")
	if output != "" && !d.Suspended { // The guest writes it again when it goes on.
		d.services.Log.InfoContext(ctx, "agent output", "agent", d.Agent.Name, "text", output)
	}
	return output
}

func (d *Dispatcher) emit(_ context.Context, request abi.EmitRequest) (struct{}, *abi.Error) {
	refusal := d.Emit(request.Text)
	// The limit on text bounds what the user has heard, but not a request's padding.
	d.needed = refusal == nil && !d.Turn.Delegated && len(d.entry.Request) <= 2*len(request.Text)
	return struct{}{}, refusal
}

func (d *Dispatcher) match(_ context.Context, request abi.MatchRequest) (abi.MatchReply, *abi.Error) {
	if len(request.Text) > max(maxMatchText, len(d.Turn.Message)) {
		return abi.MatchReply{}, abi.Errorf(abi.CodeLimit, "match reads %d KiB of text at most", maxMatchText>>10)
	}
	return d.Router.Match(d.Agent.Name, mask.WithoutTails(request.Text)), nil
}
