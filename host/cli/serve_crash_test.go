package cli

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/server/view"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

// crowd holds the four-turn billing conversation over and over, as callers should: a turn that
// gets no answer is sent again, with its idempotency key, to the next replica.
type crowd struct {
	t *testing.T
	// replicas has nil for one that is down.
	replicas []atomic.Pointer[replica]
	stopping atomic.Bool
	talking  sync.WaitGroup
	// cut counts the requests that were sent and never answered.
	cut   atomic.Int64
	heard sync.Map // a conversation's id, and its results
}

func (c *crowd) run(talkers int) {
	places := make(chan struct{}, talkers)
	for n := 0; !c.stopping.Load(); n++ {
		places <- struct{}{}
		c.talking.Go(func() { c.converse(n, sync.OnceFunc(func() { <-places })) })
	}
}

// converse gives up its place once it is cut among replicas, so that waiting for the dead one's lease
// does not thin the load. SQLite's leases end with their process.
func (c *crowd) converse(n int, giveUpPlace func()) {
	defer giveUpPlace()
	id := "c" + strconv.Itoa(n)
	var results []record.Result
	for attempt := n; len(results) < len(billingMessages) && c.t.Context().Err() == nil; attempt++ {
		server := c.replicas[attempt%len(c.replicas)].Load()
		if server == nil {
			time.Sleep(10 * time.Millisecond)
			continue
		}
		result, err := server.say(id, billingMessages[len(results)], "Idempotency-Key", strconv.Itoa(len(results)))
		switch {
		case err == nil:
			results = append(results, result)
		case errors.As(err, new(refusedTurn)):
			c.t.Errorf("%s: %v", id, err)
			return
		default:
			if c.cut.Add(1); len(c.replicas) > 1 {
				giveUpPlace()
			}
		}
	}
	c.heard.Store(id, results)
}

func TestKillingAServerUnderLoadLosesAndRepeatsNoTurn(t *testing.T) {
	t.Parallel()
	kills := 2
	if isFullRun() {
		kills = 50
	}
	storetest.Each(t, func(t *testing.T, database store.Options) {
		t.Parallel()
		servers, replicas := newDeployment(t, database, ""), 1
		if database.URL != "" {
			replicas = 2
		}
		c := &crowd{t: t, replicas: make([]atomic.Pointer[replica], replicas)}
		for i := range c.replicas {
			c.replicas[i].Store(servers.start())
		}
		stop := func() {
			c.stopping.Store(true)
			c.talking.Wait()
		}
		t.Cleanup(stop)
		c.talking.Go(func() { c.run(8) })
		random := rand.New(rand.NewPCG(1, 2))
		for range kills {
			victim, turns := c.replicas[0].Load(), 5+random.Int64N(20)
			waitUntil(t, "the server is under load", func() bool { return victim.answered.Load() >= turns })
			c.replicas[0].Store(nil)
			victim.kill()
			c.replicas[0].Store(servers.start())
		}
		stop()
		if c.cut.Load() == 0 {
			t.Error("no kill met a request")
		}
		t.Logf("%d kills cut %d requests; %d conversations are whole", kills, c.cut.Load(), c.checkStored(storetest.Open(t, database)))
	})
}

// checkStored holds the store against what the callers heard, and returns how many conversations it has.
func (c *crowd) checkStored(stored *store.Store) (conversations int) {
	t, ctx := c.t, c.t.Context()
	for head, err := range stored.Heads(ctx) {
		if err == nil {
			_, err = stored.VerifyChain(ctx, head.Conversation, func(trail.Event) {})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if faults, err := stored.VerifyCensus(ctx); err != nil || len(faults) > 0 {
		t.Fatal(faults, err)
	}
	for id, heard := range c.heard.Range {
		turns, err := view.Turns(ctx, stored, id.(string), 0, 0)
		var results []record.Result
		var paths string
		for _, turn := range turns {
			results, paths = append(results, turn.Result), paths+fmt.Sprint(turn.Path)
		}
		if err != nil || !reflect.DeepEqual(results, heard) {
			t.Errorf("%s: stored %+v, but its caller heard %+v; %v", id, results, heard, err)
		}
		// Whichever process took a turn, it went on at the agent that had the conversation.
		if paths != "[{billing router}][{billing pointer}][{billing pointer}][{billing pointer} {account transfer}]" {
			t.Errorf("%s took the paths %s", id, paths)
		}
		conversations++
	}
	return conversations
}
