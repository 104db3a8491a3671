package registry

import (
	"context"
	"encoding/json"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
)

const (
	maxLogLines  = 100
	maxLogLength = 2000
)

var declarationTime = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// declaringWorld is all that a guest sees while it declares itself. Nothing in it varies, so the
// same bytes declare the same on a reviewer's machine as in production.
type declaringWorld struct {
	logger  *slog.Logger // may be nil
	lines   int
	elapsed time.Duration
	random  *rand.ChaCha8
	stderr  []byte // its start, which explains a panic
}

func (w *declaringWorld) HostCall(ctx context.Context, name string, request []byte) ([]byte, error) {
	if name != abi.ImportLog {
		return refuse(abi.CodeDenied, "only log works outside "+abi.ExportHandle)
	}
	var entry abi.LogRequest
	if err := validate.Decode(request, &entry); err != nil {
		return refuse(abi.CodeInvalid, "bad request: "+err.Error())
	}
	var level slog.Level
	if level.UnmarshalText([]byte(entry.Level)) != nil {
		level = slog.LevelInfo
	}
	w.log(ctx, level, entry.Message)
	return []byte(`{"ok":{}}`), nil
}

func refuse(code abi.Code, message string) ([]byte, error) {
	return json.Marshal(abi.Reply{Error: &abi.Error{Code: code, Message: message}})
}

func (w *declaringWorld) log(ctx context.Context, level slog.Level, text string) {
	if w.lines++; w.logger != nil && w.lines <= maxLogLines {
		w.logger.Log(ctx, level, "plugin log", "text", validate.Shorten(text, maxLogLength))
	}
}

func (w *declaringWorld) Now(monotonic bool) int64 {
	w.elapsed += time.Microsecond // a guest that waits for the clock to move must not wait for ever
	if monotonic {
		return int64(w.elapsed)
	}
	return declarationTime.Add(w.elapsed).UnixNano()
}

func (w *declaringWorld) Random(p []byte) {
	if w.random == nil {
		w.random = rand.NewChaCha8([32]byte{})
	}
	_, _ = w.random.Read(p) // it never fails
}

// Sleep moves the guest's clock, and takes no time on ours.
func (w *declaringWorld) Sleep(_ context.Context, d time.Duration) error {
	if d > declarationTimeout-w.elapsed {
		return context.DeadlineExceeded
	}
	w.elapsed += d
	return nil
}

func (w *declaringWorld) Output(fd int, p []byte) {
	p = p[:min(len(p), maxLogLength)]
	if fd == 2 && len(w.stderr) < maxLogLength {
		w.stderr = append(w.stderr, p...)
	}
	w.log(context.Background(), slog.LevelDebug, string(p))
}
