package telemetry

import (
	"io"
	"log/slog"

	"github.com/baton/baton/host/internal/config"
)

// NewLogger writes a record a line, in which nobody's text can start another. terminal says whether
// out is one.
func NewLogger(out io.Writer, terminal bool, settings config.Log) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(settings.Level)) // The configuration was checked.
	options := &slog.HandlerOptions{Level: level}
	if settings.Format == "text" || settings.Format == "auto" && terminal {
		return slog.New(slog.NewTextHandler(out, options))
	}
	return slog.New(slog.NewJSONHandler(out, options))
}
