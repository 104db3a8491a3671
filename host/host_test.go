package host_test

import (
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/baton/baton/host"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/sandbox/wat"
)

// openPinned opens a host on the plugin that pins ABI version 1.
func openPinned(t *testing.T) *host.Host {
	dir := t.TempDir()
	for name, content := range map[string][]byte{
		"pinned.wasm": wat.MustAssemble(string(must.Get(os.ReadFile("testdata/v1/pinned.wat")))),
		"baton.yaml":  []byte("plugins: .\nentry: pinned\ndefaults: {grants: {kv: true}}"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("BATON_CACHE", t.TempDir())
	agents := must.Get(host.Open(t.Context(), host.Options{Config: filepath.Join(dir, "baton.yaml"), Log: slog.New(slog.DiscardHandler)}))
	t.Cleanup(func() { _ = agents.Close() })
	return agents
}

func TestAPluginOfABIVersion1StillWorks(t *testing.T) {
	agents := openPinned(t)
	first := must.Get(agents.Turn(t.Context(), host.Request{Message: "echo this"}))
	var streamed strings.Builder
	result := must.Get(agents.Turn(t.Context(), host.Request{
		Conversation: first.Conversation, Message: "say it back", Stream: func(_, text string) { streamed.WriteString(text) },
	}))
	if result.Text != "echo this!" || streamed.String() != result.Text || len(result.Path) != 1 || result.Path[0].Via != "pointer" {
		t.Fatalf("got %+v, and %q streamed", result, &streamed)
	}
	var seen []json.RawMessage
	if err := json.Unmarshal(result.Data, &seen); err != nil || len(seen) != 10 {
		t.Fatalf("the data is %s: %v", result.Data, err)
	}
	const denied = `"code":"denied"`
	for i, parts := range [][]string{
		{`"id":"`, `"conversation":"`, `"user":"`, `"message":"say it back"`, `"role":"user"`, `"text":"echo this!"`, `"state":{"seen":true}`, `"state_version":"1.0.0"`, `"can":["kv"]`},
		{`{"ok":{}}`}, {`{"ok":{}}`}, {`"verdict":"mine"`, `"topic":"echo"`, `"confidence":`},
		{`"ok":`}, {`"found":true`, `"value":1`}, {denied}, {denied}, {denied}, {denied},
	} {
		for _, part := range parts {
			if !strings.Contains(string(seen[i]), part) {
				t.Errorf("%s lacks %s", seen[i], part)
			}
		}
	}
}

func TestARequestThatCannotSucceedIsErrInvalid(t *testing.T) {
	agents := openPinned(t)
	for name, request := range map[string]host.Request{
		"empty":         {Message: " "},
		"oversized":     {Message: strings.Repeat("a", 1<<20)},
		"unknown agent": {Message: "hello", Agent: "nobody"},
		"not JSON":      {Message: "hello", Context: map[string]any{"f": func() {}}},
	} {
		if _, err := agents.Turn(t.Context(), request); !errors.Is(err, host.ErrInvalid) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAClosedHostRefusesTurns(t *testing.T) {
	agents := openPinned(t)
	if err := errors.Join(agents.Close(), agents.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := agents.Turn(t.Context(), host.Request{Message: "hello"}); err == nil || errors.Is(err, host.ErrInvalid) {
		t.Errorf("got %v", err)
	}
}
