package ledger_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/host/internal/testkit/must"
)

// fill takes one unit at a time for as long as the account may.
func fill(p *ledger.Pool, account ledger.Account) (held []*ledger.Reservation) {
	for {
		r := p.Open(account)
		if !r.TryReserve(1) {
			r.Release()
			return held
		}
		held = append(held, r)
	}
}

func TestNoAgentAndNoKeyCanTakeAWholePool(t *testing.T) {
	for name, c := range map[string]struct {
		account func(i int) ledger.Account
		// Each account may have one, whatever its agent and its key hold.
		most int64
	}{
		"one account":              {func(int) ledger.Account { return ledger.Account{Agent: "a", Key: "k"} }, 800},
		"one agent for many keys":  {func(i int) ledger.Account { return ledger.Account{Agent: "a", Key: fmt.Sprint(i)} }, 889 + 18},
		"one key with many agents": {func(i int) ledger.Account { return ledger.Account{Agent: fmt.Sprint(i), Key: "k"} }, 889 + 18},
		"nobody in particular":     {func(int) ledger.Account { return ledger.Account{} }, 1000},
	} {
		p := &ledger.Pool{Capacity: 1000, Greed: 4}
		for i := range 20 {
			fill(p, c.account(i))
		}
		must.Equal(t, p.Held(), c.most, name)
	}
}

func TestHungryAccountsComeToEqualShares(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &ledger.Pool{Capacity: 90, Greed: 4}
		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		defer stop()
		var mu sync.Mutex
		var workers sync.WaitGroup
		served := map[string]int{}
		for agent, crowd := range map[string]int{"few": 50, "many": 1000} {
			for range crowd {
				workers.Go(func() {
					for ctx.Err() == nil {
						if r, err := p.Reserve(ctx, ledger.Account{Agent: agent}, ledger.Claim{Amount: 1}); err == nil {
							time.Sleep(time.Second)
							r.Release()
							mu.Lock()
							served[agent]++
							mu.Unlock()
						}
					}
				})
			}
		}
		workers.Wait()
		if served["few"]*10 < served["many"]*8 {
			t.Errorf("served %v", served)
		}
	})
}

func TestTheLowestRankGoesFirstAndNobodyStarves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &ledger.Pool{Capacity: 1}
		light := must.Get(p.Reserve(t.Context(), ledger.Account{Agent: "light"}, ledger.Claim{Amount: 1}))
		var order []string
		go func() {
			heavy := must.Get(p.Reserve(t.Context(), ledger.Account{Agent: "heavy"}, ledger.Claim{Amount: 1, Rank: 9}))
			order = append(order, "heavy")
			heavy.Release()
		}()
		for range 9 {
			time.Sleep(time.Millisecond)
			must.OK(t, light.Yield(t.Context(), ledger.Claim{Amount: 1, Rank: 1}))
			order = append(order, "light")
		}
		must.Equal(t, slices.Index(order, "heavy"), 7)
	})
}

func TestALightAccountEvictsTheHeaviestsYoungest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &ledger.Pool{Capacity: 100}
		var evicted []string
		hold := func(name string, amount int64, spared, stuck bool) {
			r := must.Get(p.Reserve(t.Context(), ledger.Account{Agent: name[:1]}, ledger.Claim{Amount: amount}))
			r.OnEvict(func() {
				if evicted = append(evicted, name); !stuck {
					go r.Release()
				}
			}, spared)
		}
		hold("a1", 20, false, false)
		hold("a2", 20, false, false)
		hold("a3", 10, false, true)
		hold("a4", 20, true, false)
		hold("b1", 30, false, false)
		soon := func(p ledger.Prospects) bool { return p.Waited > 3*ledger.Glance }

		_, err := p.Reserve(t.Context(), ledger.Account{Agent: "b"}, ledger.Claim{Amount: 10, GiveUp: soon})
		must.Be(t, err, ledger.ErrFull)
		must.Equal(t, len(evicted), 0, "evictions for an account that is not light")
		_, err = p.Reserve(t.Context(), ledger.Account{Agent: "c"}, ledger.Claim{Amount: 5, GiveUp: soon})
		must.OK(t, err)
		must.Equal(t, evicted, []string{"a3", "a2"})

		time.Sleep(ledger.Glance)
		must.Get(p.Reserve(t.Context(), ledger.Account{}, ledger.Claim{Amount: 40, Overdraft: 40}))
		p.Shed()
		must.Equal(t, evicted[2:], []string{"a1", "b1"})
	})
}

// Workers grow in steps, as guests do, and some hang up. With room for one of each account to finish, none may be stuck.
func TestRandomWorkStaysWithinThePoolAndEnds(t *testing.T) {
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			p := &ledger.Pool{Capacity: 1000, Greed: 2}
			var workers sync.WaitGroup
			for i := range uint64(300) {
				workers.Go(func() {
					random := rand.New(rand.NewPCG(seed, i))
					patience := []time.Duration{time.Hour, 20 * time.Millisecond}[random.IntN(2)]
					ctx, stop := context.WithTimeout(t.Context(), patience)
					defer stop()
					r := p.Open(ledger.Account{Agent: fmt.Sprint(random.IntN(2))})
					defer r.Release()
					for amount := int64(5); amount <= 40; amount += 1 + random.Int64N(9) {
						if err := r.Reserve(ctx, ledger.Claim{Amount: amount}); err != nil {
							if patience == time.Hour || !errors.Is(err, context.DeadlineExceeded) {
								t.Errorf("seed %d: %v", seed, err)
							}
							return
						}
						if held := p.Held(); held > p.Capacity {
							t.Errorf("seed %d: %d are held", seed, held)
						}
						if time.Sleep(time.Duration(random.IntN(5)) * time.Millisecond); random.IntN(9) == 0 {
							r.Settle(1)
						}
					}
				})
			}
			workers.Wait()
			must.Equal(t, p.Held(), 0)
		})
	}
}
