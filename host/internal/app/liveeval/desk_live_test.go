//go:build live

package liveeval_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/app/liveeval"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/router/eval"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/plugins/examples/exampletest"
)

const maxTokens = 256

// desk lists the agents that the messages are meant for. Baton also serves the three other examples.
var desk = []string{"billing", "account", "tech-support"}

// openDesk returns the desk and the messages on which it is measured: 12 of billing's, and 6 of each
// other agent's. Tune on the suite's first 50, never on these.
func openDesk(t *testing.T, stand model.Completer) (*hosttest.Host, *eval.Suite) {
	t.Helper()
	if os.Getenv("BATON_LIVE_URL") == "" {
		t.Skip("BATON_LIVE_URL is not set: run `make test-live`")
	}
	cfg := hosttest.Config(t, fmt.Sprintf(`
model: {base_url: %q, name: %q, temperature: 0, max_tokens: %d, timeout: 30m}
turn: {timeout: 60m}
defaults: {limits: {timeout: 60m}, grants: {model: true}}`, os.Getenv("BATON_LIVE_URL"), os.Getenv("BATON_LIVE_MODEL"), maxTokens))
	cfg.Plugins = exampletest.Dir(t)
	host := hosttest.OpenPlugins(t, app.Options{Config: cfg, Model: stand})
	suite, err := eval.LoadCases("../../../../plugins/examples/testdata", host.Agents.Roster().Profiles)
	must.OK(t, err)
	suite.Cases = slices.Concat(suite.Cases[50:62], suite.Cases[67:73], suite.Cases[83:89])
	return host, suite
}

// role is an agent as its vendor wrote it, with nothing of the host's.
type role struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Prompt      string         `json:"prompt"`
	Tools       []abi.Function `json:"tools"`
}

type silentModel struct{}

func (silentModel) Complete(context.Context, model.Request, func(string)) (model.Reply, error) {
	return model.Reply{Message: abi.ChatMessage{Role: abi.RoleAssistant, Content: "."}}, nil
}

// deskRoles reads each agent's prompt and tools from the request that it makes of the host.
func deskRoles(t *testing.T) (roles []role, suite *eval.Suite) {
	t.Helper()
	host, suite := openDesk(t, silentModel{})
	for _, name := range desk {
		host.Run(turn.Request{Conversation: name, Agent: name, Message: "hello"})
		for _, event := range host.Events(record.KindHostCall) {
			if call := hosttest.Payload[record.HostCall](t, event); event.Agent == name && call.Import == abi.ImportModel {
				var request abi.ModelRequest
				must.OK(t, json.Unmarshal(call.Request, &request))
				r := role{Name: name, Description: host.Agents.Roster().Agent(name).Description(), Prompt: request.System}
				for _, tool := range request.Tools {
					r.Tools = append(r.Tools, tool.Function)
				}
				roles = append(roles, r)
			}
		}
	}
	must.Equal(t, len(roles), len(desk), "roles")
	return roles, suite
}

func logTurn(t *testing.T, labelled router.Exchange, r record.Result) {
	t.Helper()
	t.Logf("%q, for %s: %s from %s, %d calls, defects %v: %q", labelled.User, labelled.Agent, r.Status, r.Agent, r.Usage.ModelCalls, r.Defects, r.Text)
}

func TestLiveDesk(t *testing.T) {
	roles, _ := deskRoles(t)
	host, suite := openDesk(t, nil)
	var report liveeval.Report
	must.OK(t, host.WithScratch(t.Context(), func(scratch *app.App) (err error) {
		progress := func(p liveeval.Played) { logTurn(t, router.Exchange{User: p.User, Agent: p.Expected}, p.Result) }
		report, err = liveeval.Player{Turns: scratch.Turns, First: desk[0], Progress: progress}.Play(t.Context(), suite)
		return err
	}))
	t.Logf("Baton: %d of %d right, %d failed; %+v; defects %v", report.Right, report.Turns, report.Failed, report.Usage, report.Defects)
	if report.Right < 19 || report.Failed > 0 {
		t.Error("want at least 19 right, and none failed")
	}

	// This is cruder than the host's own check, and independent of it. A date is no id, and a model may work one out.
	date := regexp.MustCompile(`\b\d{4}-\d\d-\d\d\b`)
	id := regexp.MustCompile(`(?i)"\w*id":"?([^",}]+)|(\d{3,}|\w+@\w+)`)
	for _, played := range report.Played {
		for _, delivered := range played.Envelopes {
			e := delivered.Envelope
			written := fmt.Sprint(e.Task, string(e.Inputs), e.Constraints, e.DoneCriteria)
			t.Logf("%s, to %s: %s", played.Case, delivered.To, written)
			for _, match := range id.FindAllStringSubmatch(date.ReplaceAllString(written, ""), -1) {
				if value := match[1] + match[2]; !strings.Contains(fmt.Sprint(played.User, roles), value) {
					t.Errorf("%s: %q is invented", played.Case, value)
				}
			}
		}
	}
}

// counting has the real model count the tokens of each prompt, and answers nothing.
type counting struct {
	client *model.Client
	tokens int
}

func (c *counting) Complete(ctx context.Context, request model.Request, _ func(string)) (model.Reply, error) {
	request.MaxTokens = 1
	reply, err := c.client.Complete(ctx, request, nil)
	c.tokens, reply.Message = reply.Usage.In, abi.ChatMessage{Role: abi.RoleAssistant, Content: "."}
	return reply, err
}

func TestLiveHostAddsLittleToAnAgentsOwnTurn(t *testing.T) {
	const message = "how often am I billed?"
	roles, _ := deskRoles(t)
	counter := new(counting)
	host, _ := openDesk(t, counter)
	counter.client = must.Get(model.New(host.Config.Model, os.Getenv))
	host.Tell(roles[0].Name, message)
	with := counter.tokens

	alone := model.Request{Messages: []abi.ChatMessage{{Role: abi.RoleSystem, Content: roles[0].Prompt}, {Role: abi.RoleUser, Content: message}}}
	for _, tool := range roles[0].Tools {
		alone.Tools = append(alone.Tools, abi.Tool{Type: "function", Function: tool})
	}
	must.Get(counter.Complete(t.Context(), alone, nil))
	t.Logf("the prompt has %d tokens as the agent wrote it, and %d as the host sends it", counter.tokens, with)
	if added := with - counter.tokens; added <= 0 || added > 150 {
		t.Errorf("the host adds %d tokens, want at most 150", added)
	}
}

// TestLivePeer measures the OpenAI Agents SDK on the same model, prompts and messages.
func TestLivePeer(t *testing.T) {
	roles, suite := deskRoles(t)
	var messages []string
	for _, c := range suite.Cases {
		messages = append(messages, c.Turns[0].User)
	}
	dir := t.TempDir()
	must.OK(t, os.CopyFS(dir, os.DirFS("peer")))
	run := func(input []byte, name string, args ...string) []byte {
		command := exec.CommandContext(t.Context(), name, args...)
		command.Dir, command.Stdin, command.Stderr = dir, bytes.NewReader(input), os.Stderr
		out, err := command.Output()
		must.OK(t, err)
		return out
	}
	run(nil, "npm", "install", "--loglevel=error", "--no-audit", "--no-fund", "--ignore-scripts")
	task := map[string]any{"url": os.Getenv("BATON_LIVE_URL"), "model": os.Getenv("BATON_LIVE_MODEL"), "max_tokens": maxTokens, "agents": roles, "messages": messages}
	lines := slices.Collect(bytes.Lines(run(must.Get(json.Marshal(task)), "node", "peer.mjs")))
	must.Equal(t, len(lines), len(messages), "answers")

	var report liveeval.Report
	for i, line := range lines {
		labelled := suite.Cases[i].Turns[0]
		played := liveeval.Played{}
		must.OK(t, json.Unmarshal(line, &played.Result))
		played.Right = played.Status == record.StatusOK && played.Agent == labelled.Agent
		logTurn(t, labelled, played.Result)
		report.Add(played)
	}
	t.Logf("the OpenAI Agents SDK: %d of %d right, %d failed; %+v", report.Right, report.Turns, report.Failed, report.Usage)
	if report.TokensIn == 0 {
		t.Error("the SDK never reached the model")
	}
}
