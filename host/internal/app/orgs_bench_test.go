//go:build unix

package app_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

const benchOrgs, benchAgents = 1000, 50

// BenchmarkOrganisations serves 1,000 organisations, each with its own draw from 50 Wasm agents, or one of a few such draws, its own
// role and its own setting. The agents do next to nothing, so that the host's share of a turn is as large as it can be. Every turn begins a
// conversation, and so is routed. Run one size at a time, with -benchtime 1x, since the peak of memory is the process's.
func BenchmarkOrganisations(b *testing.B) {
	for _, size := range []struct{ each, draws int }{{10, benchOrgs}, {45, 20}, {15, benchOrgs}} {
		b.Run(fmt.Sprintf("each=%d,draws=%d", size.each, size.draws), func(b *testing.B) {
			cfg, random := hosttest.Config(b, "defaults: {grants: {kv: true, model: true}}"), rand.New(rand.NewPCG(1, 2))
			messages := writeInventedAgents(b, cfg.Plugins, random)
			draws := storeOrganisations(b, must.Get(app.OpenStore(b.Context(), cfg)), random, size.each, size.draws)

			began, spent := time.Now(), processorTime(b)
			host := hosttest.OpenFolder(b, app.Options{Config: cfg})
			b.ReportMetric(time.Since(began).Seconds(), "start-s")
			b.ReportMetric((processorTime(b) - spent).Seconds(), "start-cpu-s")

			// round has each organisation, or as many keys with none, take one turn, and returns the processor time of one.
			round := func(inOrg bool) float64 {
				spent, next, users := processorTime(b), atomic.Int64{}, sync.WaitGroup{}
				for range 16 {
					users.Go(func() {
						for i := int(next.Add(1)) - 1; i < benchOrgs; i = int(next.Add(1)) - 1 {
							request := turn.Request{Conversation: turn.NewConversationID(), Owner: fmt.Sprint("key_", i), Message: messages[draws[i][0]]}
							if inOrg {
								request.Owner = store.OwnerIn(fmt.Sprint("org-", i), request.Owner)
							}
							if result, err := host.Turns.Run(b.Context(), request); err != nil || result.Agent != agentName(draws[i][0]) {
								b.Errorf("%+v gave %+v, %v", request, result, err)
								return
							}
						}
					})
				}
				users.Wait()
				return float64((processorTime(b) - spent).Microseconds()) / benchOrgs
			}
			round(false)
			var plain, confined float64
			// Enough for collections, which are rare and long, to fall evenly on both kinds.
			const rounds = 25
			for range rounds { // Before the organisations' rosters take memory, which makes collections rarer and longer.
				plain += round(false) / rounds
			}
			b.ReportMetric(plain, "alone-cpu-µs/turn")
			b.ReportMetric(round(true), "first-cpu-µs/turn")
			var done float64
			for plain = 0; done < rounds && confined <= 10*plain; done++ { // Routers that do not all fit are trained again in each round.
				plain, confined = plain+round(false), confined+round(true)
			}
			b.ReportMetric(plain/done, "plain-cpu-µs/turn")
			b.ReportMetric(confined/done, "org-cpu-µs/turn")

			var memory runtime.MemStats
			var usage syscall.Rusage
			runtime.GC()
			runtime.ReadMemStats(&memory)
			must.OK(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
			b.ReportMetric(float64(memory.HeapAlloc>>20), "heap-MiB")
			b.ReportMetric(float64(usage.Maxrss>>10), "peak-rss-MiB") // Linux counts KiB.
			b.ReportMetric(0, "ns/op")
		})
	}
}

func agentName(i int) string { return fmt.Sprint("agent-", i) }

// writeInventedAgents gives each agent three topics of eight examples, in words of its own, and returns a message for each.
func writeInventedAgents(b *testing.B, dir string, random *rand.Rand) (messages []string) {
	openings := []string{"how do I", "can you help me with", "I need to", "what about my", "please", "is it possible to"}
	word := func() string {
		var letters []byte
		for range 2 + random.IntN(2) {
			letters = append(letters, "bcdfgklmnprstvz"[random.IntN(15)], "aeiou"[random.IntN(5)], "lnrst"[random.IntN(5)])
		}
		return string(letters)
	}
	must.OK(b, os.MkdirAll(dir, 0o700))
	for i := range benchAgents {
		var scope abi.Scope
		for range 3 {
			words := []string{word(), word(), word(), word(), word(), word(), word(), word()}
			topic := abi.Topic{Topic: words[0], Description: strings.Join(words[:4], " ")}
			for range 8 {
				random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
				topic.Examples = append(topic.Examples, openings[random.IntN(len(openings))]+" "+strings.Join(words[:4], " "))
			}
			scope.Topics = append(scope.Topics, topic)
		}
		messages = append(messages, scope.Topics[0].Examples[0])
		must.OK(b, os.WriteFile(filepath.Join(dir, agentName(i)+".wasm"), hosttest.Constant(map[string]string{
			"describe": `{"name":"` + agentName(i) + `","needs":{"kv":true}}`, "scope": string(must.Get(json.Marshal(scope))), "handle": `{"kind":"reply","text":"Done."}`,
			"transfers": `{"transfers":[{"when":"The user wants more help.","to":"help"}],"otherwise":"router","done":"The user has an answer."}`,
		}), 0o600))
	}
	return messages
}

// storeOrganisations returns the agents that each one drew, and closes the store.
func storeOrganisations(b *testing.B, stored *store.Store, random *rand.Rand, each, distinct int) (draws [][]int) {
	defer stored.Close()
	must.OK(b, stored.UpdateMarket(b.Context(), nil, func(market *store.Market) ([]trail.Event, error) {
		for i := range benchOrgs {
			if draws = append(draws, random.Perm(benchAgents)[:each]); i >= distinct {
				draws[i] = draws[i%distinct]
			}
			org := store.Org{Name: fmt.Sprint("org-", i)}
			for _, agent := range draws[i] {
				org.Agents = append(org.Agents, agentName(agent))
			}
			org.Roles, org.Config = map[string]string{"help": org.Agents[1]}, map[string]map[string]any{org.Agents[0]: {"shop": org.Name}}
			market.Orgs[org.Name] = org
		}
		return []trail.Event{loader.ChangeEvent("", record.Change{Action: "add_org"})}, nil
	}))
	return draws
}
