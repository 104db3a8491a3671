// Package mcp calls the tools of the operator's MCP servers. It does not check grants.
package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/host/internal/text/media"
)

const (
	maxArguments = 1 << 20
	maxReply     = 1 << 20
	// maxMessage bounds what is read from a server, with the parts that a reply leaves out.
	maxMessage = 8 << 20
	maxTools   = 1000
	maxPages   = 100
	// One agent, for one key, may have four fifths of the calls in flight.
	maxInFlight, callerGreed = 64, 4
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
			connects: rate.NewLimiter(1, connectBurst), slots: &ledger.Pool{Capacity: maxInFlight, Greed: callerGreed},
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

// Request is a call of the tool that is named as server/tool.
type Request struct {
	abi.ToolRequest
	Caller Caller
	// Token is the user's own, for a server with token_secret.
	Token string
	// Progress, if set, is told how the call is going, until it returns.
	Progress func(Progress)
	// Mask, if set, is applied to the server's error before that is cut short, perhaps within a value.
	Mask func(string) string
	// Attach, if set, is given each file in the result. Any text that it returns stands for the file there.
	Attach func(media.File) string
	// Unsent, if set, is called if the tool is known not to have run.
	Unsent func()
}

// Caller is who makes a call, as a server with identify is told.
type Caller struct {
	// User is empty if the application named none, and Owner is that of the application's API key.
	User  string `json:"user,omitempty"`
	Owner string `json:"owner,omitempty"`
	// Org is the id of that key's organisation, if it has one.
	Org          string `json:"org,omitempty"`
	Conversation string `json:"conversation"`
	Agent        string `json:"agent"`
	// Call stays the same if the call is tried again.
	Call string `json:"call"`
}

const callerKey = "baton/caller"

// Call runs a tool. A call that may have reached the tool is never repeated, and its error says that it
// may have taken effect. The error's code is invalid, limit or unavailable, and its message is fit for a
// guest: the details of the connection go to the log.
func (s *Servers) Call(ctx context.Context, request Request) (abi.ToolReply, *abi.Error) {
	ran := false
	defer func() {
		if !ran && request.Unsent != nil {
			request.Unsent()
		}
	}()
	arguments := json.RawMessage(bytes.TrimSpace(request.Arguments))
	if len(arguments) == 0 || string(arguments) == "null" {
		arguments = json.RawMessage("{}")
	}
	server, tool, done, refusal := s.serverFor(request)
	if refusal != nil {
		return abi.ToolReply{}, refusal
	}
	defer done()
	switch {
	case len(arguments) > maxArguments:
		return abi.ToolReply{}, abi.Errorf(abi.CodeLimit, "the arguments are larger than %d bytes", maxArguments)
	case arguments[0] != '{' || !json.Valid(arguments):
		return abi.ToolReply{}, abi.Errorf(abi.CodeInvalid, "the arguments must be a JSON object")
	}
	progressToken, stop := server.followProgress(request)
	defer stop()
	identifies := server.config.Identifies() // Read here, because an abandoned request outlives this call.
	result, failed := use(ctx, server, func(ctx context.Context, session *mcp.ClientSession) (*mcp.CallToolResult, error) {
		params := &mcp.CallToolParams{Name: tool, Arguments: arguments}
		if identifies {
			params.Meta = mcp.Meta{callerKey: request.Caller}
		}
		if progressToken != "" {
			params.SetProgressToken(progressToken)
		}
		return session.CallTool(ctx, params)
	})
	if ran = failed == nil || failed.mayHaveRun; failed != nil {
		if request.Mask != nil {
			failed.said = request.Mask(failed.said)
		}
		server.log.Warn("a tool call failed", "tool", tool, "error", failed.Error())
		return abi.ToolReply{}, failed.forGuest()
	}
	return server.reply(result, request.TextFor)
}

// serverFor returns the server that takes a request, and the tool's name there. The caller calls done after it.
func (s *Servers) serverFor(request Request) (_ *server, tool string, done func(), _ *abi.Error) {
	name, tool, _ := strings.Cut(request.Name, "/")
	switch shared := s.servers[name]; {
	case tool == "":
		return nil, "", nil, abi.Errorf(abi.CodeInvalid, "%.100q is not a tool's name; write server/tool", request.Name)
	case shared == nil:
		return nil, "", nil, abi.Errorf(abi.CodeUnavailable, "there is no MCP server %.100q in this host; the operator adds it under mcp in baton.yaml", name)
	case shared.config.TokenSecret == "":
		return shared, tool, func() {}, nil
	default:
		own, done, refusal := shared.asUser(request)
		return own, tool, done, refusal
	}
}
