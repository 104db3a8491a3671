package hosttest

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/mcp"
)

// Tools stands in for an in_process server, and keeps its calls. A tool whose name has "get_" is read-only.
type Tools struct {
	// During, if set, runs in each call once that has been kept.
	During func(context.Context, mcp.Request)
	// Answer, if set, gives the reply.
	Answer func(mcp.Request) abi.ToolReply

	mu    sync.Mutex
	calls []mcp.Request
}

// Call implements hostcall.ToolCaller.
func (t *Tools) Call(ctx context.Context, request mcp.Request) (abi.ToolReply, *abi.Error) {
	t.mu.Lock()
	t.calls = append(t.calls, request)
	t.mu.Unlock()
	if t.During != nil {
		t.During(ctx, request)
	}
	if t.Answer != nil {
		return t.Answer(request), nil
	}
	return abi.ToolReply{Content: "ran " + request.Name}, nil
}

// Describe implements hostcall.ToolCaller.
func (t *Tools) Describe(_ context.Context, request mcp.Request) (mcp.Tool, *abi.Error) {
	return mcp.Tool{ReadOnly: strings.Contains(request.Name, "get_")}, nil
}

// Calls returns the calls so far.
func (t *Tools) Calls() []mcp.Request {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.calls)
}

// Ran names the tools that have been called, in order.
func (t *Tools) Ran() string {
	var names []string
	for _, call := range t.Calls() {
		names = append(names, call.Name)
	}
	return strings.Join(names, " ")
}

// Tool is a host call of a tool.
func Tool(name string, arguments any) Call {
	return Call{Import: abi.ImportTool, Request: Object{"name": name, "arguments": arguments}}
}

// Airline is the configuration that [Flights] needs.
const Airline = "mcp: {air: {in_process: true}}\nagents: {flights: {grants: {tools: [air/get_booking, air/cancel_flight]}}}\n"

// Flights looks a booking up and cancels it, when it is asked to "cancel".
var Flights = Agent{Name: "flights", Needs: abi.Needs{Tools: []string{"air/get_booking", "air/cancel_flight"}}, Rules: []Rule{{
	When:    "cancel",
	Calls:   []Call{{Import: abi.ImportEmit, Request: Object{"text": "Found it."}}, Tool("air/get_booking", nil), Tool("air/cancel_flight", Object{"booking": "LL0EZ6"})},
	Outcome: Object{"kind": "reply", "text": "Finished."},
}}}

// Halfway is a [Tools.During] that reports progress.
func Halfway(_ context.Context, request mcp.Request) {
	if request.Progress != nil {
		request.Progress(mcp.Progress{Tool: request.Name, Progress: 1, Total: 2, Message: "Halfway."})
	}
}
