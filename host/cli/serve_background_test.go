package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/audit/replay"
	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

// bank is an MCP server that counts its calls, by conversation and arguments.
type bank struct {
	mu    sync.Mutex
	calls map[string]int
}

func (b *bank) open(t *testing.T) (url string) {
	b.calls = map[string]int{}
	server := mcp.NewServer(&mcp.Implementation{Name: "bank", Version: "1"}, nil)
	server.AddTool(&mcp.Tool{Name: "pay", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		caller, _ := request.Params.Meta["baton/caller"].(map[string]any)
		b.mu.Lock()
		b.calls[fmt.Sprint(caller["conversation"], " ", string(request.Params.Arguments))]++
		b.mu.Unlock()
		time.Sleep(rand.N(4 * time.Millisecond))
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "paid"}}}, nil
	})
	listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(listener.Close)
	return listener.URL
}

func (b *bank) count(conversation string, payment int) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.calls[fmt.Sprintf(`%s {"n":%d}`, conversation, payment)]
}

func TestKillingBackgroundTurnsRepeatsNoCallAndLosesNoTurn(t *testing.T) {
	t.Parallel()
	const payments = 3
	kills := 5
	if isFullRun() {
		kills = 200
	}
	storetest.Each(t, func(t *testing.T, database store.Options) {
		t.Parallel()
		b, plugins := new(bank), t.TempDir()
		payer := hosttest.Fixed{Name: "flights", Version: "1.0.0", Needs: abi.Needs{KV: true, Tools: []string{"bank/pay"}}}
		for n := range payments {
			payer.Calls = append(payer.Calls, hosttest.Tool("bank/pay", hosttest.Object{"n": n}))
		}
		payer.Write(t, plugins, "")
		servers := newDeployment(t, database, "entry: flights\nmcp: {bank: {identify: true, url: "+b.open(t)+"}}\nagents: {flights: {grants: {kv: true, tools: [bank/pay]}}}")
		servers.env = append(servers.env, "BATON_PLUGINS="+plugins)

		var accepted sync.Map
		var started atomic.Int64
		random := rand.New(rand.NewPCG(1, 6))
		for range kills {
			victim := servers.start()
			var callers sync.WaitGroup
			for range 3 {
				callers.Go(func() {
					for ; ; time.Sleep(8 * time.Millisecond) {
						id := fmt.Sprint("c", started.Add(1))
						response, err := http.Post(victim.url+"/v1/conversations/"+id+"/turns", "application/json", strings.NewReader(`{"message":"pay","background":true}`))
						if err != nil {
							return
						}
						if response.Body.Close(); response.StatusCode != http.StatusAccepted {
							t.Errorf("%s got the status %d", id, response.StatusCode)
						}
						accepted.Store(id, true)
						victim.answered.Add(1)
					}
				})
			}
			must.Eventually(t, func() bool { return victim.answered.Load() > 0 }, "a turn is accepted")
			time.Sleep(time.Duration(random.Int64N(int64(50 * time.Millisecond))))
			victim.kill()
			callers.Wait()
		}

		servers.start()
		stored, lost, turns := storetest.Open(t, database), 0, 0
		player := replay.NewPlayer(stored, replay.Options{Runtime: hosttest.Runtime(t, "wazero")})
		defer player.Close()
		for n := range started.Load() {
			id := fmt.Sprint("c", n+1)
			_, err := stored.Conversation(t.Context(), id)
			if _, promised := accepted.Load(id); !promised && err != nil {
				continue
			}
			must.Eventually(t, func() bool { return must.Get(stored.Conversation(t.Context(), id)).Turns > 0 }, id, "ends")
			transcript := must.Get(view.ReadTranscript(t.Context(), stored, id))
			must.Equal(t, []any{len(transcript.Turns), transcript.Status}, []any{1, "ok"}, id)
			for payment, reply := range hosttest.Read(transcript.Turns[0].Data).Replies[:payments] {
				switch seen := b.count(id, payment); {
				case reply.Error == nil && seen == 1:
				case reply.Error != nil && reply.Error.Code == abi.CodeUnavailable && seen <= 1:
					lost++
				default:
					t.Errorf("%s: the bank saw payment %d %d times, and the guest got %+v", id, payment, seen, reply)
				}
			}
			must.Equal(t, must.Get(player.Conversation(t.Context(), id)).OK, true, id, "replays")
			turns++
		}
		t.Logf("%d kills: all %d turns ended, and %d of their %d calls were cut off", kills, turns, lost, turns*payments)
		must.Equal(t, lost > 0 || !isFullRun(), true, "a kill met a call")
	})
}
