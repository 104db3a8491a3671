// Package clients_test holds the billing conversation through the official clients, against the real
// server and the example agents. It also sends files in each protocol, and calls the tools of the official MCP server.
package clients_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/server"
	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
	"github.com/baton/baton/plugins/examples/exampletest"
	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/guesttest"
)

var billing = []string{
	"I want to end my subscription", "how often am I billed?", "could last month be refunded?", "do my API keys stop working then?",
}

// desk is a running server, and a chat key for it.
type desk struct {
	host     *app.App
	url, key string
}

// heard is one turn as a client got it.
type heard struct {
	Text   string
	Result struct{ Conversation string }
}

func TestOfficialClientsHoldTheBillingConversation(t *testing.T) {
	d := serve(t)
	for name, converse := range map[string]func(t *testing.T, d desk, mode string) []heard{
		"a2a-go":                throughA2A,
		"a2a-python":            script(python, "a2a_chat.py"),
		"openai-python":         script(python, "openai_chat.py"),
		"openai-node":           script(node, "openai_chat.mjs"),
		"openai-node-responses": script(node, "openai_responses.mjs"),
		"openai-agents-resend":  script(python, "openai_agents_chat.py", "resend"),
		"openai-agents-chain":   script(python, "openai_agents_chat.py", "chain"),
		"vercel":                script(node, "vercel_chat.mjs"),
	} {
		for _, mode := range []string{"plain", "stream"} {
			t.Run(name+"/"+mode, func(t *testing.T) { d.check(t, converse(t, d, mode)) })
		}
	}
	// The second begins with a handshake, as the protocol did before its version of 2026-07-28.
	for _, mode := range []string{"auto", "legacy"} {
		t.Run("mcp-python/"+mode, func(t *testing.T) { d.check(t, script(python, "mcp_chat.py")(t, d, mode)) })
	}
}

func serve(t *testing.T) desk {
	cfg := hosttest.Config(t, "entry: intake\nserver: {listen: '127.0.0.1:0'}\ndefaults: {grants: {kv: true}}")
	cfg.Plugins = exampletest.Dir(t)
	runtime := must.Get(sandbox.Open(sandbox.Options{CacheDir: guesttest.CacheDir(t)}))
	t.Cleanup(func() { must.OK(t, runtime.Close()) })
	host, err := app.Open(t.Context(), app.Options{Config: cfg, Runtime: runtime})
	must.OK(t, err)
	t.Cleanup(func() { must.OK(t, host.Close()) })
	return listen(t, host)
}

func listen(t *testing.T, host *app.App) desk {
	_, key, err := auth.Add(t.Context(), host.Store, auth.Wanted{Name: "clients", Role: "chat"})
	must.OK(t, err)
	s, err := server.Listen(host, nil)
	must.OK(t, err)
	stopped := make(chan error)
	go func() { stopped <- s.Serve(t.Context()) }()
	t.Cleanup(func() { must.OK(t, <-stopped) })
	return desk{host: host, url: s.URL(), key: key}
}

// check holds what a client heard against the one conversation that the server stored.
func (d desk) check(t *testing.T, got []heard) {
	if len(got) != len(billing) {
		t.Fatalf("the client heard %+v", got)
	}
	stored, err := d.host.Store.TurnsAfter(t.Context(), got[0].Result.Conversation, 0, 0)
	must.OK(t, err)
	var paths []string
	for i, row := range stored {
		one, err := turn.Decode(row)
		must.OK(t, err)
		result := one.Result
		if result.Status != record.StatusOK || result.Text != got[i].Text || result.Conversation != got[i].Result.Conversation {
			t.Errorf("the client heard %+v, and the server stored %+v", got[i], result)
		}
		paths = append(paths, fmt.Sprint(result.Path, result.Usage.RouterCalls))
	}
	want := []string{"[{intake entry} {billing transfer}] 0", "[{billing pointer}] 0", "[{billing pointer}] 0", "[{billing pointer} {account transfer}] 0"}
	if !slices.Equal(paths, want) {
		t.Errorf("the paths and router calls are\n%s\nwant\n%s", strings.Join(paths, "\n"), strings.Join(want, "\n"))
	}
}

// throughA2A finds the endpoint, and how to present the key, from the card.
func throughA2A(t *testing.T, d desk, mode string) (got []heard) {
	card, err := agentcard.DefaultResolver.Resolve(t.Context(), d.url)
	must.OK(t, err)
	credentials := a2aclient.NewInMemoryCredentialsStore()
	for scheme := range card.SecuritySchemes {
		credentials.Set("session", scheme, a2aclient.AuthCredential(d.key))
	}
	ctx := a2aclient.AttachSessionID(t.Context(), "session")
	client, err := a2aclient.NewFromCard(ctx, card, a2aclient.WithCallInterceptors(&a2aclient.AuthInterceptor{Service: credentials}))
	must.OK(t, err)

	var last heard
	for _, text := range billing {
		message := a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(text))
		message.ContextID = last.Result.Conversation
		last = sendA2A(ctx, t, client, &a2a.SendMessageRequest{Message: message}, mode)
		got = append(got, last)
	}
	return got
}

func sendA2A(ctx context.Context, t *testing.T, client *a2aclient.Client, request *a2a.SendMessageRequest, mode string) (got heard) {
	if mode == "plain" {
		result, err := client.SendMessage(ctx, request)
		must.OK(t, err)
		task := result.(*a2a.Task)
		got.Text, got.Result.Conversation = task.Artifacts[0].Parts[0].Text(), task.ContextID
		return got
	}
	for event, err := range client.SendStreamingMessage(ctx, request) {
		must.OK(t, err)
		if chunk, ok := event.(*a2a.TaskArtifactUpdateEvent); ok {
			got.Text, got.Result.Conversation = got.Text+chunk.Artifact.Parts[0].Text(), chunk.ContextID
		}
	}
	return got
}

func script(language toolchain, file string, options ...string) func(*testing.T, desk, string) []heard {
	return func(t *testing.T, d desk, mode string) (got []heard) {
		for line := range strings.Lines(language.run(t, file, slices.Concat([]string{d.url, d.key, mode}, options, billing))) {
			var one heard
			must.OK(t, json.Unmarshal([]byte(line), &one))
			got = append(got, one)
		}
		return got
	}
}
