package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func TestTheBillHoldsOverHangUpsKillsAndAFullDisk(t *testing.T) {
	if !isFullRun() {
		t.Skip("takes ten seconds: set BATON_TEST_FULL")
	}
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		t.Parallel()
		var counted atomic.Int64
		// The provider counts every prompt that reaches it, and its answer of one token.
		model := modeltest.New(t, func(request modeltest.Request) modeltest.Response {
			counted.Add(int64(request.PromptTokens) + 1)
			return modeltest.Response{Text: "Monthly", Delay: 60 * time.Millisecond}
		})
		servers := newDeployment(t, database, "model: {name: scripted, base_url: "+model.URL+"}")
		var serving atomic.Pointer[replica]
		serving.Store(servers.start())
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		var talkers sync.WaitGroup
		var sent atomic.Int64
		for i := range uint64(4) {
			talkers.Go(func() {
				for random := rand.New(rand.NewPCG(1, i)); ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
					// One in four hangs up.
					patience := []time.Duration{40 * time.Millisecond, time.Minute, time.Minute, time.Minute}[random.IntN(4)]
					body := fmt.Sprintf(`{"agent":"billing","message":"how often am I billed?%s"}`, strings.Repeat(" Please tell me.", random.IntN(40)))
					client := http.Client{Timeout: patience}
					url := fmt.Sprintf("%s/v1/conversations/c%d/turns", serving.Load().url, sent.Add(1))
					if response, err := client.Post(url, "application/json", strings.NewReader(body)); err == nil {
						response.Body.Close()
					}
				}
			})
		}
		after := func(calls int) {
			calls += model.Calls()
			waitUntil(t, "the model has been called", func() bool { return model.Calls() >= calls })
		}
		for range 2 {
			after(80)
			free, refused := storetest.FillDisk(t, database), sent.Load()+20
			waitUntil(t, "turns have met the full disk", func() bool { return sent.Load() > refused })
			free()
			after(80)
			serving.Load().kill()
			serving.Store(servers.start())
		}
		after(80)
		stop()
		talkers.Wait()

		command := exec.Command("baton", "usage", "--json")
		command.Env = servers.env
		var usage view.Usage
		must.OK(t, json.Unmarshal(must.Get(command.Output()), &usage))
		total := usage.Total
		off := 100 * (float64(total.TokensIn+total.TokensOut)/float64(counted.Load()) - 1)
		t.Logf("%d calls cost %d tokens; the bill has %d calls, is off by %.2f%%, and estimates %d", model.Calls(), counted.Load(), total.ModelCalls, off, total.TokensEstimated)
		if math.Abs(off) > 2 || total.TokensEstimated == 0 || total.Defects+total.Failures > 0 {
			t.Errorf("the bill is %+v", total)
		}
	})
}
