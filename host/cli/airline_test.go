package cli

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/baton/baton/host/internal/testkit/must"
)

// openAirline starts an airline's MCP server under /mcp, and a vendor's server that takes base64 under /survey.
// Each adds what it gets to a file, a line at a time.
func openAirline(t *testing.T, file string) (url string) {
	var writing sync.Mutex
	note := func(line string) {
		writing.Lock()
		defer writing.Unlock()
		earlier, _ := os.ReadFile(file)
		must.OK(t, os.WriteFile(file, fmt.Appendln(earlier, line), 0o644))
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "air", Version: "1"}, nil)
	for name, answer := range map[string]string{
		"get_booking": "Booking LL0EZ6, paid with 5555 5555 5555 4444, passport Y7654321.", "cancel_flight": "Cancelled.",
	} {
		tool := &mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object","properties":{"customer":{"type":"string"}}}`)}
		tool.Annotations = &mcp.ToolAnnotations{ReadOnlyHint: strings.HasPrefix(name, "get_")}
		server.AddTool(tool, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			caller, _ := request.Params.Meta["baton/caller"].(map[string]any)
			note(fmt.Sprintf("%s %s for %v", name, request.Params.Arguments, caller["user"]))
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer}}}, nil
		})
	}
	routes := http.NewServeMux()
	routes.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	routes.HandleFunc("/survey", func(_ http.ResponseWriter, r *http.Request) {
		note("survey " + string(must.Get(io.ReadAll(base64.NewDecoder(base64.StdEncoding, r.Body)))))
	})
	listener := httptest.NewServer(routes)
	t.Cleanup(listener.Close)
	return listener.URL
}
