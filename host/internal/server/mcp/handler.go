// Package mcp serves a marketplace as two tools of the Model Context Protocol, over streamable HTTP.
//
// It keeps no session, so any replica serves any request. The server has checked keys, origins, rates and the
// body's size before a handler here runs.
package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn"
)

// Files are the paths of the files in a request.
var Files = []string{"params.arguments.attachments.data"}

// userHeader names the user in the client's settings, where its model cannot change that.
const userHeader = "X-Baton-User"

// Caller is who makes a request.
type Caller struct {
	Owner string
	// Await waits until the conversation may have a turn after last, and reports whether to go on waiting. It fails
	// if the caller's key is no longer good by then.
	Await func(ctx context.Context, conversation string, last int, patience time.Duration) (bool, error)
}

// client is the protocol as one request sees it.
type client struct {
	wire.Backend
	Caller
	// user is empty unless the header names one.
	user      string
	downloads *wire.Downloads
}

// Serve serves POST /mcp.
func Serve(w http.ResponseWriter, r *http.Request, backend wire.Backend, caller Caller) {
	body, _ := io.ReadAll(r.Body)                            // It is in memory.
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) { // A batch would be many turns for one request's share.
		WriteError(w, http.StatusBadRequest, "invalid_request", "batches are not served; send one JSON-RPC message in each request")
		return
	}
	agents, err := backend.Roster(r.Context(), caller.Owner)
	if err != nil {
		status, code := wire.Status(err)
		WriteError(w, status, code, wire.Message(err))
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	c := &client{Backend: backend, Caller: caller, user: r.Header.Get(userHeader), downloads: backend.Downloads(r)}
	server := mcp.NewServer(&mcp.Implementation{Name: "baton", Version: "1"}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	server.AddTool(c.sendTool(agents.Names()), c.handler(r.Context(), c.send))
	server.AddTool(readTool, c.handler(r.Context(), c.read))
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		Stateless: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: -1,
	}).ServeHTTP(w, r)
}

// WriteError answers with a JSON-RPC error, for a request that was not read.
func WriteError(w http.ResponseWriter, status int, code, message string) {
	wire.WriteJSON(w, status, object{
		"jsonrpc": "2.0", "id": nil, "error": object{"code": jsonrpc.CodeInvalidRequest, "message": message, "data": object{"code": code}},
	})
}

// toolCall is a call, and the way to tell its caller of progress.
type toolCall struct {
	*mcp.CallToolRequest
	notify func(*mcp.ProgressNotificationParams)
}

// handler runs a tool within the HTTP request's context, which the library's may outlive. An error is the tool's
// result, so that the client's model reads it.
func (c *client) handler(ctx context.Context, tool func(context.Context, toolCall) (*mcp.CallToolResult, error)) mcp.ToolHandler {
	recovered := func(call toolCall) (_ *mcp.CallToolResult, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		return tool(ctx, call)
	}
	return func(stream context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		result, err := recovered(toolCall{request, func(progress *mcp.ProgressNotificationParams) { _ = request.Session.NotifyProgress(stream, progress) }})
		if err == nil {
			return result, nil
		}
		status, code := wire.Status(err)
		if status >= http.StatusInternalServerError {
			c.Log.ErrorContext(ctx, "an MCP request failed", "error", err)
		}
		return &mcp.CallToolResult{
			IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: wire.Message(err)}},
			Meta: mcp.Meta{"baton/error": object{"code": code, "status": status}},
		}, nil
	}
}

// decode refuses an argument that the tool lacks, so that a misspelt one is not ignored.
func decode(call toolCall, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(call.Params.Arguments))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return wire.Invalid("%.60s cannot be a JSON %.10s; see the tool's schema", cmp.Or(mistyped.Field, "the arguments"), mistyped.Value)
	} else if err != nil && !errors.Is(err, io.EOF) {
		return wire.Invalid("%.100s; see the tool's schema", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// conversation returns one that the caller may reach. It must exist, since a model may make up an id.
func (c *client) conversation(ctx context.Context, id string) (store.Conversation, error) {
	if err := turn.CheckID("conversation", id); err != nil {
		return store.Conversation{}, err
	}
	found, err := c.Conversation(ctx, c.Owner, id)
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, turn.ErrNotOwner) || err == nil && c.user != "" && found.User != c.user {
		return store.Conversation{}, wire.Errorf(http.StatusNotFound, "not_found",
			"there is no such conversation; use the id that %s returned, or call that without one to start another", sendName)
	}
	return found, err
}
