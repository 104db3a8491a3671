package store

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheQueueIsOrderedAndBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var qs queues
		if err := qs.enter(t.Context(), "c", true); err != nil {
			t.Fatal(err)
		}
		impatient, giveUp := context.WithCancel(t.Context())
		var served, want []int
		for i := range maxWaiting {
			ctx := impatient
			if i%5 != 0 {
				ctx, want = t.Context(), append(want, i)
			}
			go func() {
				if qs.enter(ctx, "c", true) == nil {
					served = append(served, i)
					qs.leave("c")
				}
			}()
			synctest.Wait()
		}
		if err := qs.enter(t.Context(), "c", true); !errors.Is(err, ErrBusy) {
			t.Errorf("got %v from a full queue", err)
		}
		giveUp()
		synctest.Wait()
		qs.leave("c")
		synctest.Wait()
		if !slices.Equal(served, want) || len(qs.lines) != 0 {
			t.Errorf("served %v, and %d lines remain", served, len(qs.lines))
		}
	})
}

func TestALongQueueLetsAnotherProcessIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var qs queues
		lease := make(chan struct{}, 1)
		finished := make(chan struct{}, 20)
		for range cap(finished) {
			go func() {
				if qs.enter(t.Context(), "c", true) == nil {
					lease <- struct{}{}
					time.Sleep(100*time.Millisecond + time.Microsecond)
					<-lease
					qs.leave("c")
				}
				finished <- struct{}{}
			}()
		}
		synctest.Wait()
		err := poll(t.Context(), func() (bool, error) { return len(lease) == 0, nil })
		if err != nil || len(finished) != 5 {
			t.Errorf("the lease was first free after %d turns (%v), want 5", len(finished), err)
		}
		for range cap(finished) {
			<-finished
		}
	})
}
