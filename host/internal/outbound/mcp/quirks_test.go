package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/testkit/must"
)

type rpc struct {
	ID     json.RawMessage
	Method string
	Params struct{ Arguments json.RawMessage }
}

// answer is that of a server written by hand, whose one tool has its arguments as its result.
func (r rpc) answer() string {
	outcome := `"error":{"code":-32601,"message":"no such method"}`
	switch r.Method {
	case "initialize":
		outcome = `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"crm","version":"1"}}`
	case "ping":
		outcome = `"result":{}`
	case "tools/call":
		outcome = `"result":` + string(r.Params.Arguments)
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, r.ID, outcome)
}

func saying(text string) string { return `{"content":[{"type":"text","text":"` + text + `"}]}` }

// runScripted prints each answer as script says. Its words in capitals stand for what varies.
func runScripted(script string) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var request rpc
		if json.Unmarshal(lines.Bytes(), &request) != nil || request.ID == nil {
			continue
		}
		if request.Method == "server/discover" && strings.Contains(script, "STRICT") {
			return
		}
		answer, flood, wrong := request.answer(), "", ""
		if request.Method == "tools/call" {
			_, _ = os.MkdirTemp(".", "charge-")
			wrong = fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, request.ID, saying("wrong"))
			if strings.Contains(script, "FLOOD") {
				flood = strings.Repeat("noise\n", 5000) + strings.Repeat("x", maxMessage+1)
				fmt.Fprintln(os.Stderr, flood)
			}
		}
		var indented bytes.Buffer
		_ = json.Indent(&indented, []byte(answer), "", "  ")
		fmt.Print(strings.NewReplacer("ANSWER", answer, "INDENTED", indented.String(), "REQUEST", lines.Text(),
			"WRONG", wrong, "FLOOD", flood, "EXIT", "", "STRICT", "").Replace(script))
		if request.Method == "tools/call" && strings.Contains(script, "EXIT") {
			time.Sleep(20 * time.Millisecond) // The next call is then most likely in the pipe already.
			return
		}
	}
}

func TestAProcessMayChatterAndExitBetweenCalls(t *testing.T) {
	for name, script := range map[string]string{
		"a banner":                "Shop server 1.0\n\n \r\nANSWER\r\n[info] done\n",
		"a byte order mark":       "\ufeffANSWER\n",
		"colour":                  "\x1b[32mready\x1b[0m\n\x1b[2K\x1b[1mANSWER\x1b[0m\n",
		"JSON logs":               `{"level":30,"id":1}` + "\n42\nnull\n[]\n[1]\n\"a\"\n" + `{"jsonrpc":"2.0","id":3}` + "\nANSWER\n",
		"broken JSON":             "{\"level\":\n{\n  port: 80\n}\n{\nANSWER\n\xff\xfe\n",
		"no line end":             "Working... ANSWER\n",
		"progress":                "50%\r100%ANSWER\n",
		"a log with no end":       `{"level":30}ANSWER` + "\n",
		"text after a message":    "ANSWER done\n",
		"logs quoting messages":   "REQUEST\ngot REQUEST\nupstream said: WRONG\n" + `{"sent":WRONG}` + "\nANSWER\n",
		"indented messages":       "INDENTED\n",
		"a batch":                 `[{"jsonrpc":"2.0","method":"notifications/tools/list_changed"},ANSWER]` + "\n",
		"floods":                  "FLOOD\nANSWER\n",
		"an exit":                 "ANSWER\nEXIT",
		"an exit at the greeting": "ANSWER\nSTRICT",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := overStdio(t, "mcp-scripted", script)
			for _, text := range []string{"one", "two", "three"} {
				must.Equal(t, f.call("any", saying(text)).Content, text)
			}
			must.Equal(t, f.charges(), 3, "runs")
		})
	}
}

func TestChatterIsLoggedAsBoundedText(t *testing.T) {
	var log bytes.Buffer
	c := newChatter(slog.New(slog.NewJSONHandler(&log, nil)), "stderr")
	c.allowance.SetLimit(0)
	fmt.Fprint(c, "\x1b[31mred\n\n", strings.Repeat("x", 2*maxChatterLine), "\n", strings.Repeat("noise\n", 2*chatterInABurst), "last")
	must.Contain(t, log.String(), `"line":"red"`)
	must.Contain(t, log.String(), `"line":"`+strings.Repeat("x", maxChatterLine)+`"`)
	must.Equal(t, c.lastLine(), "last")
	must.Equal(t, strings.Count(log.String(), "\n"), chatterInABurst, "lines")
}

// forgetful is a server with one session at a time. Its tool named fail runs, and is then refused.
type forgetful struct {
	session, runs atomic.Int32
	refuse        func(http.ResponseWriter, rpc)
}

func (s *forgetful) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request rpc
	body, _ := io.ReadAll(r.Body)
	_ = json.Unmarshal(body, &request)
	w.Header().Set("Content-Type", "application/json")
	switch {
	case r.URL.Path == "/moved":
		http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
		return
	case request.Method == "server/discover":
	case request.Method == "initialize":
		w.Header().Set("Mcp-Session-Id", fmt.Sprint(s.session.Add(1)))
	case r.Header.Get("Mcp-Session-Id") != fmt.Sprint(s.session.Load()):
		s.refuse(w, request)
		return
	case request.ID == nil:
		w.WriteHeader(http.StatusAccepted)
		return
	case request.Method == "tools/list":
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"tools":[]}}`, request.ID)
		return
	case request.Method == "tools/call":
		if s.runs.Add(1); bytes.Contains(body, []byte(`"fail"`)) {
			s.refuse(w, request)
			return
		}
	}
	fmt.Fprint(w, request.answer())
}

type refusal struct {
	status int
	body   string
}

func rpcError(id string, code int, message string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`, id, code, message)
}

func (no refusal) serve(t *testing.T, path string) (*forgetful, *fixture) {
	server := &forgetful{refuse: func(w http.ResponseWriter, r rpc) {
		w.WriteHeader(no.status)
		fmt.Fprint(w, strings.ReplaceAll(no.body, ":ID", ":"+string(r.ID)))
	}}
	listener := httptest.NewServer(server)
	t.Cleanup(listener.Close)
	return server, open(t, config.MCPServer{URL: listener.URL + path})
}

func TestASessionIsReplacedHoweverItIsRefused(t *testing.T) {
	for _, no := range []refusal{
		{404, ""}, {404, rpcError("null", -32001, "Session not found")}, {404, rpcError("ID", -32001, "Session not found")}, {401, "expired"},
		{400, ""}, {400, "Bad Request: No valid session ID provided"}, {400, rpcError("null", -32000, "Server not initialized")},
		{400, rpcError("ID", -32000, "Unbekannte Sitzung")}, {400, rpcError(`"server-error"`, -32600, "No such session")},
		{400, `{"detail":"unknown session","request":ID}`}, {410, "gone"},
		{200, rpcError("ID", -32000, "Session expired")}, {200, rpcError("ID", -32002, "Server not initialized")},
		{200, rpcError("ID", -32602, "Invalid request parameters")}, {200, rpcError("ID", -32600, "Invalid request")},
	} {
		for _, path := range []string{"", "/moved"} {
			t.Run(fmt.Sprint(no, path), func(t *testing.T) {
				server, f := no.serve(t, path)
				for _, text := range []string{"one", "two", "three"} {
					must.Equal(t, f.call("any", saying(text)).Content, text)
					server.session.Add(1)
				}
				must.Equal(t, server.runs.Load(), 3, "runs")
			})
		}
	}
}

func TestACallThatFailsInALiveSessionIsNotRepeated(t *testing.T) {
	for _, no := range []refusal{
		{400, ""}, {400, "No valid session"}, {400, rpcError("ID", -32000, "Server not initialized")}, {409, "conflict"},
		{500, "Session not found"}, {503, ""}, {200, rpcError("ID", -32000, "Session expired")}, {200, rpcError("ID", -32600, "Invalid request")},
	} {
		t.Run(fmt.Sprint(no), func(t *testing.T) {
			server, f := no.serve(t, "")
			f.fails("crm/fail", "", abi.CodeUnavailable, "may have taken effect")
			must.Equal(t, f.call("any", saying("next")).Content, "next")
			must.Equal(t, server.runs.Load(), 2, "runs")
		})
	}
}

func TestAnErrorIsMaskedBeforeItIsCutShort(t *testing.T) {
	const card = "4111 1111 1111 1111"
	for padding := 478; padding < 500; padding += 3 {
		_, f := refusal{200, rpcError("ID", -32000, strings.Repeat("a", padding)+card+strings.Repeat("b", 99))}.serve(t, "")
		call := request("crm/fail", "")
		call.Mask = strings.NewReplacer(card, "{{card}}").Replace
		_, err := f.Call(t.Context(), call)
		must.Contain(t, err.Message, "answered with an error: aaa")
		if strings.Contains(err.Message, "4") || strings.Contains(err.Message, strings.Repeat("b", 20)) {
			t.Errorf("it should be masked, and then cut: %s", err.Message)
		}
	}
}

func TestARefusalThatMayBeACrashCostsOneCall(t *testing.T) {
	for _, no := range []refusal{
		{500, ""}, {500, rpcError("ID", -32000, "Session not found")},
		{200, rpcError("ID", -32603, "Session closed")}, {200, rpcError("ID", -32000, "Oops")},
	} {
		t.Run(fmt.Sprint(no), func(t *testing.T) {
			server, f := no.serve(t, "")
			f.call("any", saying("first"))
			server.session.Add(1)
			f.fails("crm/any", saying("lost"), abi.CodeUnavailable, "may have taken effect")
			must.Equal(t, f.call("any", saying("next")).Content, "next")
			must.Equal(t, server.runs.Load(), 2, "runs")
		})
	}
}

func TestAListOfToolsMayChange(t *testing.T) {
	for _, stateless := range []bool{false, true} {
		server := newMCPServer(t.TempDir(), nil, nil)
		listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: stateless}))
		t.Cleanup(listener.Close)
		f := open(t, config.MCPServer{URL: listener.URL})
		before := must.Get(f.List(t.Context(), "crm"))
		server.RemoveTools("echo", "fail")
		server.AddTool(&mcp.Tool{Name: "new", InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{StructuredContent: []int{1}}, nil
			})
		must.Equal(t, f.call("new", "").Content, "[1]")
		f.fails("crm/echo", "", abi.CodeInvalid, "the tool did not run")
		must.Equal(t, len(must.Get(f.List(t.Context(), "crm"))), len(before)-1, "tools")
	}
}

func TestResultsOfEveryShape(t *testing.T) {
	f := overStdio(t, "mcp-scripted", "ANSWER\n")
	resource := func(fields string) string {
		return `{"content":[{"type":"resource","resource":{"uri":"crm://1",` + fields + `}}]}`
	}
	for result, want := range map[string]string{
		`{}`: "", `{"content":[]}`: "", `{"content":null,"structuredContent":null}`: "",
		`{"structuredContent":{"a":1}}`:                                       `{"a":1}`,
		`{"content":[{"type":"text","text":""}],"structuredContent":{"a":1}}`: `{"a":1}`,
		`{"content":[],"isError":true}`:                                       "the tool failed, and did not say why",
		`{"content":[{"type":"resource_link","uri":"crm://1","name":"a"}]}`:   "crm://1",
		resource(`"text":"Oslo"`):                                             "Oslo",
		resource(`"text":"Oslo","blob":""`):                                   "Oslo",
		resource(`"mimeType":"text/csv","blob":"T3Nsbw=="`):                   "Oslo",
		resource(`"mimeType":"application/pdf","blob":"T3Nsbw=="`):            "[4 bytes of application/pdf left out]",
	} {
		must.Equal(t, f.call("any", result).Content, want, result)
	}
	first := f.servers["crm"].current
	for _, result := range []string{`{"content":"Oslo"}`, `{"content":[null]}`, `{"content":[{"type":"video"}]}`, `{"content":[{"type":"image","data":"?"}]}`} {
		f.fails("crm/any", result, abi.CodeUnavailable, "not valid MCP; the call may have taken effect")
	}
	must.Equal(t, f.servers["crm"].current == first, true, "the process was kept")
}
