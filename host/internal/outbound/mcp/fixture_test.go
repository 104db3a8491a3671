package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
)

const testToken = "tok-5c1d9e77"

// TestMain makes the test binary an MCP server when it is started as one.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || !strings.HasPrefix(os.Args[1], "mcp-") {
		os.Exit(m.Run())
	}
	switch os.Args[1] {
	case "mcp-broken":
		fmt.Fprint(os.Stderr, "starting\n\x1b[31mCRM_KEY is missing")
		os.Exit(3)
	case "mcp-scripted":
		runScripted(os.Args[2])
		return
	case "mcp-silent":
		time.Sleep(time.Minute)
	}
	stdin := &freezable{ReadCloser: os.Stdin}
	server := newMCPServer(".", func() { os.Exit(1) }, func() { stdin.frozen.Store(true) })
	_ = server.Run(context.Background(), &mcp.IOTransport{Reader: stdin, Writer: os.Stdout})
}

// freezable stands for a process that has stopped reading its input.
type freezable struct {
	io.ReadCloser
	frozen atomic.Bool
}

func (f *freezable) Read(p []byte) (int, error) {
	n, err := f.ReadCloser.Read(p)
	if f.frozen.Load() {
		time.Sleep(time.Minute)
	}
	return n, err
}

func newMCPServer(dir string, die, freeze func()) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "crm", Version: "1"}, &mcp.ServerOptions{PageSize: 3})
	type arguments struct{ Size int }
	text := func(s string) *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: s}}}
	}
	for name, run := range map[string]func(context.Context, json.RawMessage) *mcp.CallToolResult{
		"echo": func(_ context.Context, raw json.RawMessage) *mcp.CallToolResult {
			return &mcp.CallToolResult{StructuredContent: raw}
		},
		"fail": func(context.Context, json.RawMessage) *mcp.CallToolResult {
			return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{
				&mcp.TextContent{Text: "no such customer"}, &mcp.ImageContent{MIMEType: "image/png", Data: []byte("png")},
			}}
		},
		"pid": func(context.Context, json.RawMessage) *mcp.CallToolResult { return text(fmt.Sprint(os.Getpid())) },
		"env": func(context.Context, json.RawMessage) *mcp.CallToolResult {
			return text(strings.Join(os.Environ(), " "))
		},
		"large": func(_ context.Context, raw json.RawMessage) *mcp.CallToolResult {
			var in arguments
			_ = json.Unmarshal(raw, &in)
			return text(strings.Repeat("a", in.Size))
		},
		"slow": func(ctx context.Context, _ json.RawMessage) *mcp.CallToolResult {
			select {
			case <-ctx.Done():
			case <-time.After(3 * time.Second): // The cancellation can be lost as the client closes, and the server could then never close.
			}
			return text("late")
		},
		"freeze": func(context.Context, json.RawMessage) *mcp.CallToolResult { freeze(); return text("frozen") },
		"charge-and-die": func(context.Context, json.RawMessage) *mcp.CallToolResult {
			_, _ = os.MkdirTemp(dir, "charge-")
			die()
			return text("charged")
		},
	} {
		server.AddTool(&mcp.Tool{Name: name, Description: "The tool " + name, InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return run(ctx, request.Params.Arguments), nil
			})
	}
	return server
}

// fixture is Servers with one server, named crm.
type fixture struct {
	*Servers
	t       *testing.T
	dir     string
	restart func() // makes an HTTP server forget its sessions
}

func open(t *testing.T, c config.MCPServer) *fixture {
	variables := map[string]string{"TOKEN": testToken, "WRONG": "wrong-token", "PASSED": "yes", "WITHHELD": "no"}
	f := &fixture{t: t, dir: c.Dir}
	f.Servers = New(map[string]config.MCPServer{"crm": c}, func(name string) string { return variables[name] }, nil)
	t.Cleanup(func() { f.Close() })
	return f
}

func overStdio(t *testing.T, arguments ...string) *fixture {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return open(t, config.MCPServer{Command: append([]string{self}, arguments...), Dir: t.TempDir(), PassEnv: []string{"PASSED"}})
}

func overHTTP(t *testing.T, options mcp.StreamableHTTPOptions) *fixture {
	var handler atomic.Pointer[mcp.StreamableHTTPHandler]
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+testToken {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.Load().ServeHTTP(w, r)
	}))
	t.Cleanup(listener.Close)
	dir := t.TempDir()
	server := newMCPServer(dir, listener.CloseClientConnections, nil)
	f := open(t, config.MCPServer{URL: listener.URL + "/?key=in-the-url", TokenEnv: "TOKEN", Dir: dir})
	f.restart = func() {
		handler.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &options))
	}
	f.restart()
	return f
}

func onEveryTransport(t *testing.T, test func(*fixture)) {
	t.Run("stdio", func(t *testing.T) { test(overStdio(t, "mcp-serve")) })
	t.Run("sessions", func(t *testing.T) { test(overHTTP(t, mcp.StreamableHTTPOptions{})) })
	t.Run("stateless", func(t *testing.T) {
		test(overHTTP(t, mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, PropagateRequestCancellation: true}))
	})
}

func (f *fixture) call(tool, arguments string) abi.ToolReply {
	f.t.Helper()
	reply, err := f.Call(f.t.Context(), request("crm/"+tool, arguments))
	if err != nil {
		f.t.Errorf("%s: %v", tool, err)
	}
	return reply
}

func (f *fixture) fails(name, arguments string, code abi.Code, words string) {
	f.t.Helper()
	_, err := f.Call(f.t.Context(), request(name, arguments))
	if err == nil || err.Code != code || !strings.Contains(err.Message, words) {
		f.t.Errorf("%s: got %v, want %s: %s", name, err, code, words)
	}
}

// timesOut makes one call under a short time-out, which a busy machine would not let every call meet.
func (f *fixture) timesOut(tool, arguments, words string) {
	f.t.Helper()
	timeout := &f.servers["crm"].config.Timeout
	*timeout = 200 * time.Millisecond
	f.fails("crm/"+tool, arguments, abi.CodeUnavailable, words)
	*timeout = config.DefaultMCPTimeout
}

func (f *fixture) charges() int {
	found, _ := filepath.Glob(filepath.Join(f.dir, "charge-*"))
	return len(found)
}

func request(name, arguments string) Request {
	return Request{ToolRequest: abi.ToolRequest{Name: name, Arguments: json.RawMessage(arguments)}}
}
