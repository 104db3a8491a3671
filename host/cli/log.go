package cli

import (
	"context"
	"log/slog"
	"slices"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/text/terminal"
)

// lineHandler logs to stderr for a person to read, a line each.
type lineHandler struct {
	application *application
	level       slog.Level
	attrs       []slog.Attr
}

func (h *lineHandler) Enabled(context.Context, slog.Level) bool { return true }

func (h *lineHandler) Handle(_ context.Context, entry slog.Record) error {
	if entry.Message == app.Loading {
		entry.Attrs(func(file slog.Attr) bool { h.application.showLoading(file.Value.String()); return false })
		return nil
	} else if entry.Level < h.level {
		return nil
	}
	line := entry.Message
	if entry.Level >= slog.LevelWarn {
		line = "warning: " + line
	}
	entry.AddAttrs(h.attrs...)
	entry.Attrs(func(attr slog.Attr) bool {
		line += ": " + attr.Value.String()
		return true
	})
	h.application.notef("%s", terminal.Line(line))
	return nil
}

func (h *lineHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return &lineHandler{application: h.application, level: h.level, attrs: slices.Concat(h.attrs, attrs)}
}

func (h *lineHandler) WithGroup(string) slog.Handler { return h }
