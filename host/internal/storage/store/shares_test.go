package store

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/must"
)

func openLocal(t *testing.T) *Store {
	s := must.Get(Open(t.Context(), Options{Dir: t.TempDir()}))
	t.Cleanup(func() { must.OK(t, s.Close()) })
	return s
}

func TestOneKeysScansLeaveAnotherAPlace(t *testing.T) {
	t.Parallel()
	s, done := openLocal(t), make(chan struct{})
	as := func(key string) context.Context { return ledger.WithAccount(t.Context(), ledger.Account{Key: key}) }
	var scans sync.WaitGroup
	defer scans.Wait()
	defer close(done)
	for range 3 * maxScans {
		scans.Go(func() { _ = s.scan(as("searcher"), timed, func(session) error { <-done; return nil }) })
	}
	must.Eventually(t, func() bool { return s.scanning.Held() >= maxScans-1 })
	must.OK(t, s.scan(as("other"), timed, func(session) error { return nil }))
}

func TestASmallWritePassesAQueueOfLargeOnes(t *testing.T) {
	t.Parallel()
	s, stuck := openLocal(t), make(chan struct{})
	var writes sync.WaitGroup
	var order []string
	write := func(agent string, size int) {
		j := &job{events: []trail.Event{{Agent: agent, Payload: make([]byte, size)}}, run: func(session) error {
			<-stuck
			order = append(order, agent)
			return nil
		}}
		writes.Go(func() { must.OK(t, s.commits.submit(t.Context(), j)) })
	}
	for range 8 {
		write("large", 4<<20)
	}
	must.Eventually(t, func() bool { return s.commits.room.bulk.Held() > 0 })
	write("small", 100)
	must.Eventually(t, func() bool { return len(s.commits.queue) > 0 && s.commits.room.small.Held() > 0 })
	close(stuck)
	writes.Wait()
	must.Contain(t, strings.Join(order[:2], " "), "small")
}

func TestALargeWriteIsNotStarvedByOtherAgentsLesserOnes(t *testing.T) {
	for agents := 1; agents <= 6; agents++ {
		synctest.Test(t, func(t *testing.T) {
			ctx, stop := context.WithTimeout(t.Context(), time.Minute)
			room := newRoom(1)
			write := func(agent string, payload []byte, took time.Duration) error {
				leave, err := room.enter(ctx, &job{events: []trail.Event{{Agent: agent, Payload: payload}}})
				if err == nil {
					time.Sleep(took)
					leave()
				}
				return err
			}
			var writers sync.WaitGroup
			for i := range 8 * agents {
				writers.Go(func() {
					for payload := make([]byte, smallWrite); ctx.Err() == nil; {
						_ = write(strings.Repeat("a", 1+i%agents), payload, time.Duration(100+i)*time.Millisecond)
					}
				})
			}
			time.Sleep(time.Second)
			if err := write("large", make([]byte, 1<<20), 0); err != nil {
				t.Errorf("beside %d agents: %v", agents, err)
			}
			stop()
			writers.Wait()
			time.Sleep(maxBulkRest)
		})
	}
}
