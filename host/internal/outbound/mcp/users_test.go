package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/testkit/must"
)

// serve runs a server with the tool "who", which is read-only and answers as answer does.
func serve(t *testing.T, answer func(context.Context, *mcp.CallToolRequest) string) string {
	server := mcp.NewServer(&mcp.Implementation{Name: "crm", Version: "1"}, nil)
	tool := &mcp.Tool{Name: "who", InputSchema: json.RawMessage(`{"type":"object","properties":{"customer":{}}}`), Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
	server.AddTool(tool, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer(ctx, request)}}}, nil
	})
	listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(listener.Close)
	return listener.URL
}

func TestUsersShareNoSession(t *testing.T) {
	var tokens sync.Map // by session
	url := serve(t, func(_ context.Context, request *mcp.CallToolRequest) string {
		token := request.Extra.Header.Get("Authorization")
		if first, _ := tokens.LoadOrStore(request.Session, token); first != token {
			t.Errorf("a session had both %s and %s", first, token)
		}
		return strings.TrimPrefix(token, "Bearer token-of-") + " has " + token
	})
	f := open(t, config.MCPServer{URL: url, TokenSecret: "login"})
	var users sync.WaitGroup
	for i := range 40 {
		users.Go(func() {
			call := request("crm/who", "")
			call.Caller.User = fmt.Sprint("user", i%20)
			call.Token = "token-of-" + call.Caller.User + "\n"
			if reply, err := f.Call(t.Context(), call); err != nil || !strings.HasPrefix(reply.Content, call.Caller.User+" has") || strings.Contains(reply.Content, "token-of") {
				t.Errorf("%s got %+v, %v", call.Caller.User, reply, err)
			}
		})
	}
	users.Wait()
	must.Equal(t, len(f.servers["crm"].users), 20, "users")
	for _, token := range []string{"", " ", "a\r\nb: c"} {
		_, err := f.Call(t.Context(), Request{ToolRequest: abi.ToolRequest{Name: "crm/who"}, Token: token})
		must.Equal(t, err.Code, abi.CodeDenied)
	}
}

func TestAnIdleUserMakesRoomForAnother(t *testing.T) {
	shared := open(t, config.MCPServer{URL: serve(t, nil), TokenSecret: "login"}).servers["crm"]
	enter := func(n int) (func(), *abi.Error) {
		_, done, refusal := shared.asUser(Request{Token: fmt.Sprint(n)})
		return done, refusal
	}
	var done func()
	for n := range maxUsers {
		done, _ = enter(n)
	}
	_, refusal := enter(maxUsers)
	must.Equal(t, refusal.Code, abi.CodeLimit)
	done()
	_, refusal = enter(maxUsers)
	must.Equal(t, []any{refusal == nil, len(shared.users)}, []any{true, maxUsers})
}

func TestOnlyAServerWithIdentifyIsToldWhoAsks(t *testing.T) {
	url := serve(t, func(_ context.Context, request *mcp.CallToolRequest) string {
		return string(must.Get(json.Marshal(request.Params.Meta["baton/caller"])))
	})
	call := request("crm/who", "")
	call.Caller = Caller{User: "ann", Conversation: "c", Agent: "booking", Call: "1"}
	for identify, want := range map[bool]string{true: `{"agent":"booking","call":"1","conversation":"c","user":"ann"}`, false: "null"} {
		reply, _ := open(t, config.MCPServer{URL: url, Identify: &identify}).Call(t.Context(), call)
		must.Equal(t, reply.Content, want)
	}
}

func TestDescribe(t *testing.T) {
	f := open(t, config.MCPServer{URL: serve(t, nil)})
	known, _ := f.Describe(t.Context(), request("crm/who", ""))
	unknown, _ := f.Describe(t.Context(), request("crm/new", ""))
	composed := Tool{Function: abi.Function{Parameters: []byte(`{"$ref":"#/$defs/in","$defs":{"in":{"properties":{"customer":{}}}}}`)}}
	for _, c := range []struct {
		tool Tool
		want []bool
	}{{known, []bool{true, true, false}}, {unknown, []bool{false, true, true}}, {composed, []bool{false, true, false}}} {
		must.Equal(t, []bool{c.tool.ReadOnly, c.tool.Has("customer"), c.tool.Has("other")}, c.want)
	}
}

func TestProgressIsPassedOnCleanAndWithinItsLimits(t *testing.T) {
	heard := make(chan Progress, 1000)
	url := serve(t, func(ctx context.Context, request *mcp.CallToolRequest) string {
		for i := range 500 {
			_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: request.Params.GetProgressToken(), Progress: float64(i), Total: 500, Message: "\x1b[2Jseat\n" + testToken + strings.Repeat(".", 999),
			})
		}
		must.Eventually(t, func() bool { return len(heard) > 0 })
		return "done"
	})
	call := request("crm/who", "")
	call.Progress = func(progress Progress) { heard <- progress }
	_, err := open(t, config.MCPServer{URL: url, TokenEnv: "TOKEN"}).Call(t.Context(), call)
	first := <-heard
	must.Equal(t, []any{err == nil, first.Tool, first.Total, len(heard) < 400}, []any{true, "crm/who", 500.0, true})
	must.Equal(t, []bool{strings.HasPrefix(first.Message, "seat "), strings.Contains(first.Message, testToken), len(first.Message) < 250}, []bool{true, false, true})
}
