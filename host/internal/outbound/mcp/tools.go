// Package mcp calls the tools of the operator's MCP servers. It does not check grants.
package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
)

const (
	maxArguments = 1 << 20
	maxReply     = 1 << 20
	// maxMessage bounds what is read from a server, with the parts that a reply leaves out.
	maxMessage  = 8 << 20
	maxTools    = 1000
	maxPages    = 100
	maxInFlight = 64
	// A server may be started connectBurst times in a row, and then once a second.
	connectBurst = 5
	// maxTries is how many connections a call tries, while each ends before the call has reached it.
	maxTries = 3
)

// Servers are the operator's MCP servers. Each is started or reached on first use, and again after
// it dies. Its methods may be called concurrently.
type Servers struct {
	servers map[string]*server
	stop    context.CancelFunc
}

// New connects to nothing yet. The caller closes the result. log may be nil.
func New(configs map[string]config.MCPServer, getenv func(string) string, log *slog.Logger) *Servers {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	life, stop := context.WithCancel(context.Background())
	s := &Servers{servers: map[string]*server{}, stop: stop}
	for name, c := range configs {
		if c.InProcess {
			continue
		}
		c.Timeout = cmp.Or(c.Timeout, config.DefaultMCPTimeout)
		s.servers[name] = &server{
			name: name, config: c, getenv: getenv, log: log.With("mcp", name), life: life,
			connects: rate.NewLimiter(1, connectBurst), slots: make(chan struct{}, maxInFlight),
		}
	}
	return s
}

// Close ends the calls in flight, and returns once every process that was started has exited.
func (s *Servers) Close() error {
	s.stop()
	var all sync.WaitGroup
	for _, server := range s.servers {
		all.Go(server.wait)
	}
	all.Wait()
	return nil
}

// Call runs the tool that is named as server/tool. A call that may have reached the tool is never
// repeated, and its error says that it may have taken effect. The error's code is invalid, limit or
// unavailable, and its message is fit for a guest: the details of the connection go to the log.
func (s *Servers) Call(ctx context.Context, request abi.ToolRequest) (abi.ToolReply, *abi.Error) {
	name, tool, _ := strings.Cut(request.Name, "/")
	server := s.servers[name]
	arguments := json.RawMessage(bytes.TrimSpace(request.Arguments))
	if len(arguments) == 0 || string(arguments) == "null" {
		arguments = json.RawMessage("{}")
	}
	switch {
	case tool == "":
		return abi.ToolReply{}, abi.Errorf(abi.CodeInvalid, "%.100q is not a tool's name; write server/tool", request.Name)
	case server == nil:
		return abi.ToolReply{}, abi.Errorf(abi.CodeUnavailable, "there is no MCP server %.100q in this host; the operator adds it under mcp in baton.yaml", name)
	case len(arguments) > maxArguments:
		return abi.ToolReply{}, abi.Errorf(abi.CodeLimit, "the arguments are larger than %d bytes", maxArguments)
	case arguments[0] != '{' || !json.Valid(arguments):
		return abi.ToolReply{}, abi.Errorf(abi.CodeInvalid, "the arguments must be a JSON object")
	}
	result, failed := use(ctx, server, func(ctx context.Context, session *mcp.ClientSession) (*mcp.CallToolResult, error) {
		return session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	})
	if failed != nil {
		server.log.Warn("a tool call failed", "tool", tool, "error", failed.Error())
		return abi.ToolReply{}, failed.forGuest()
	}
	return server.reply(result)
}

// List returns a server's tools, named without the server. Its error is for the operator, with
// details such as the last words of a process that exited.
func (s *Servers) List(ctx context.Context, name string) ([]abi.Function, error) {
	server := s.servers[name]
	if server == nil {
		return nil, fmt.Errorf("there is no MCP server %q; add it under mcp in baton.yaml", name)
	}
	functions, failed := use(ctx, server, listTools)
	if failed != nil {
		return nil, failed
	}
	return functions, nil
}

func listTools(ctx context.Context, session *mcp.ClientSession) ([]abi.Function, error) {
	var functions []abi.Function
	cursor := ""
	for range maxPages {
		page, err := session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		for _, tool := range page.Tools {
			if tool == nil {
				continue
			}
			schema, err := json.Marshal(tool.InputSchema)
			if err != nil {
				return nil, err
			}
			functions = append(functions, abi.Function{Name: tool.Name, Description: tool.Description, Parameters: schema})
		}
		if len(functions) > maxTools {
			break
		}
		if cursor = page.NextCursor; cursor == "" {
			return functions, nil
		}
	}
	return nil, errTooManyTools
}
