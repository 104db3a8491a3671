package store

import (
	"context"
	"strings"
	"sync"
	"testing"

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
