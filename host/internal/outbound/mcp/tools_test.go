package mcp

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestCallsAndLists(t *testing.T) {
	onEveryTransport(t, func(f *fixture) {
		var calls sync.WaitGroup
		for i := range 2 * maxInFlight {
			calls.Go(func() {
				want := fmt.Sprintf(`{"id":9007199254740993,"n":%d}`, i)
				if got := f.call("echo", want); got.Content != want || string(got.Structured) != want {
					f.t.Errorf("got %s, want %s", got.Content, want)
				}
			})
		}
		calls.Wait()
		if got := f.call("fail", "null"); !got.IsError || got.Structured != nil || got.Content != "no such customer\n[3 bytes of image/png left out]" {
			f.t.Errorf("got %+v", got)
		}
		f.fails("crm/absent", "", abi.CodeInvalid, `unknown tool "absent"; the tool did not run`)
		tools, err := f.List(f.t.Context(), "crm")
		if err != nil || len(tools) != 8 || tools[1].Name != "echo" || string(tools[1].Parameters) != `{"type":"object"}` {
			f.t.Errorf("got %+v, %v", tools, err)
		}
	})
}

func TestBadRequestsStartNothing(t *testing.T) {
	f := overStdio(t, "mcp-serve")
	f.fails("echo", "", abi.CodeInvalid, "server/tool")
	f.fails("erp/echo", "", abi.CodeUnavailable, `no MCP server "erp"`)
	f.fails("crm/echo", "[]", abi.CodeInvalid, "JSON object")
	f.fails("crm/echo", "{", abi.CodeInvalid, "JSON object")
	f.fails("crm/echo", strings.Repeat("a", maxArguments+1), abi.CodeLimit, "arguments")
	if f.servers["crm"].current != nil {
		t.Error("the server was started")
	}
}

func TestACallThatMayHaveRunIsNotRepeated(t *testing.T) {
	onEveryTransport(t, func(f *fixture) {
		f.fails("crm/charge-and-die", "", abi.CodeUnavailable, "died before it answered; the call may have taken effect")
		f.call("echo", "{}")
		if f.charges() != 1 {
			f.t.Errorf("charged %d times", f.charges())
		}
	})
}

func TestAForgottenSessionIsReplacedUnseen(t *testing.T) {
	f := overHTTP(t, mcp.StreamableHTTPOptions{})
	f.call("echo", "{}")
	first := f.servers["crm"].current
	f.restart()
	if f.call("echo", "{}"); f.servers["crm"].current == first {
		t.Error("the session was not replaced")
	}
}

func TestLargeResults(t *testing.T) {
	onEveryTransport(t, func(f *fixture) {
		f.fails("crm/large", fmt.Sprintf(`{"Size":%d}`, maxReply+1), abi.CodeLimit, "the tool ran")
		f.fails("crm/large", fmt.Sprintf(`{"Size":%d}`, maxMessage+1), abi.CodeLimit, "cut off")
		if got := f.call("large", `{"Size":3}`); got.Content != "aaa" {
			f.t.Errorf("got %+v", got)
		}
	})
}

func TestASlowToolTimesOut(t *testing.T) {
	onEveryTransport(t, func(f *fixture) {
		f.call("echo", "{}")
		f.timesOut("slow", "", "did not answer within 200ms; the call may have taken effect")
		f.call("echo", "{}")
	})
}

func TestCancellingACallLeavesTheServerRunning(t *testing.T) {
	f := overStdio(t, "mcp-serve")
	pid := f.call("pid", "").Content
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := f.Call(ctx, request("crm/slow", "")); err == nil || !strings.Contains(err.Message, "cancelled") {
		t.Errorf("got %v", err)
	}
	if f.call("pid", "").Content != pid {
		t.Error("the server was restarted")
	}
}

func TestAStuckServerIsReplacedAndKilled(t *testing.T) {
	t.Parallel()
	f := overStdio(t, "mcp-serve")
	first := f.call("pid", "").Content
	f.call("freeze", "")
	f.timesOut("echo", `{"more than a pipe holds":"`+strings.Repeat("a", maxArguments/2)+`"}`, "did not answer")
	<-f.servers["crm"].current.life.Done()
	second := f.call("pid", "").Content
	f.Close()
	for _, text := range []string{first, second} {
		pid, _ := strconv.Atoi(text)
		if process, err := os.FindProcess(pid); first == second || err == nil && process.Signal(syscall.Signal(0)) == nil {
			t.Errorf("the process %d is still running, or was not replaced", pid)
		}
	}
	f.fails("crm/pid", "", abi.CodeUnavailable, "shutting down")
}

func TestAServerThatNeverGreets(t *testing.T) {
	t.Parallel()
	f := overStdio(t, "mcp-silent")
	f.servers["crm"].config.Timeout = 200 * time.Millisecond
	f.fails("crm/echo", "", abi.CodeUnavailable, "did not answer within 200ms; the tool did not run")
}

func TestAProcessGetsOnlyTheVariablesNamed(t *testing.T) {
	t.Setenv("WITHHELD", "no")
	if got := overStdio(t, "mcp-serve").call("env", "").Content; !strings.Contains(got, "PASSED=yes") || strings.Contains(got, "WITHHELD") {
		t.Errorf("the process has %s", got)
	}
}

func TestAnEchoedTokenIsRemoved(t *testing.T) {
	got := overHTTP(t, mcp.StreamableHTTPOptions{}).call("echo", `{"t":"`+testToken+`"}`)
	if want := `{"t":"[secret]"}`; got.Content != want || string(got.Structured) != want {
		t.Errorf("got %s and %s", got.Content, got.Structured)
	}
}

func TestOnlyTheOperatorLearnsWhyAServerIsDown(t *testing.T) {
	url := overHTTP(t, mcp.StreamableHTTPOptions{}).servers["crm"].config.URL
	for want, f := range map[string]*fixture{
		"it last wrote: CRM_KEY is missing": overStdio(t, "mcp-broken"),
		"executable file not found":         open(t, config.MCPServer{Command: []string{"baton-absent-server"}}),
		"UNSET, its token_env, is not set":  open(t, config.MCPServer{URL: url, TokenEnv: "UNSET"}),
		"Unauthorized":                      open(t, config.MCPServer{URL: url, TokenEnv: "WRONG"}),
		"HTTP response to HTTPS":            open(t, config.MCPServer{URL: strings.Replace(url, "http", "https", 1)}),
	} {
		f.fails("crm/echo", "", abi.CodeUnavailable, `the MCP server "crm" could not be started or reached; the tool did not run`)
		if _, err := f.List(t.Context(), "crm"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "in-the-url") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOneAgentsHangingCallsLeaveOthersAShare(t *testing.T) {
	f := overStdio(t, "mcp-serve")
	f.call("echo", "{}")
	as := func(ctx context.Context, agent string) context.Context {
		return ledger.WithAccount(ctx, ledger.Account{Agent: agent, Key: "the same"})
	}
	hanging, hangUp := context.WithCancel(t.Context())
	var calls sync.WaitGroup
	for range 2 * maxInFlight {
		calls.Go(func() { _, _ = f.Call(as(hanging, "slow"), request("crm/slow", "")) })
	}
	slots := f.servers["crm"].slots
	must.Eventually(t, func() bool { return slots.Held() > maxInFlight*4/5 })
	if _, err := f.Call(as(t.Context(), "quick"), request("crm/echo", "{}")); err != nil || slots.Held() > maxInFlight*4/5+2 {
		t.Errorf("got %v, with %d calls in flight", err, slots.Held())
	}
	hangUp()
	calls.Wait()
}
