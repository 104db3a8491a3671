package hostcall

import (
	"context"
	"log/slog"
	"strings"

	"github.com/baton/baton/abi"
)

const (
	// MaxLog bounds what one call may write to log, stdout and stderr together.
	MaxLog = 64 << 10
	// maxMatchText bounds the host's work on a match, which no fuel pays for.
	maxMatchText = 64 << 10
)

var logLevels = map[string]slog.Level{"debug": slog.LevelDebug, "warn": slog.LevelWarn, "error": slog.LevelError}

func (s *Seam) log(ctx context.Context, request abi.LogRequest) (struct{}, *abi.Error) {
	if s.logged += len(request.Message); s.logged > MaxLog {
		return struct{}{}, refuse(abi.CodeLimit, "this call has logged its %d KiB", MaxLog>>10)
	}
	// An unknown level is the zero level, which is info.
	s.services.Log.Log(ctx, logLevels[request.Level], "agent log", "agent", s.Agent.Name, "text", request.Message)
	return struct{}{}, nil
}

// Output implements sandbox.World.
func (s *Seam) Output(_ int, p []byte) {
	p = p[:min(len(p), max(MaxLog-s.logged, 0))]
	s.logged += len(p)
	s.output.Write(p)
}

// Close logs and returns what the guest wrote to stdout and stderr.
func (s *Seam) Close(ctx context.Context) string {
	output := strings.ToValidUTF8(s.output.String(), "\uFFFD")
	if output != "" {
		s.services.Log.InfoContext(ctx, "agent output", "agent", s.Agent.Name, "text", output)
	}
	return output
}

func (s *Seam) emit(_ context.Context, request abi.EmitRequest) (struct{}, *abi.Error) {
	return struct{}{}, s.Emit(request.Text)
}

func (s *Seam) match(_ context.Context, request abi.MatchRequest) (abi.MatchReply, *abi.Error) {
	if len(request.Text) > max(maxMatchText, len(s.Turn.Message)) {
		return abi.MatchReply{}, refuse(abi.CodeLimit, "match reads %d KiB of text at most", maxMatchText>>10)
	}
	return s.Router.Match(s.Agent.Name, request.Text), nil
}
