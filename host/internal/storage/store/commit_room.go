package store

import (
	"context"
	"time"

	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/host/internal/storage/trail"
)

const (
	// A row takes about as long to write as rowBytes of payload.
	rowBytes = 1 << 10
	// Each writer has in hand or queued at most smallRoom of ordinary writes, and bulkRoom of those over smallWrite.
	// That bounds how long the next one waits.
	smallWrite, smallRoom, bulkRoom = 64 << 10, 2 << 20, 512 << 10
	// A bulk write keeps its room for bulkRest times as long again, so that most of the writer's time is left for the others.
	bulkRest    = 2
	maxBulkRest = time.Second
)

// room admits writes to the committer's queue.
type room struct{ small, bulk ledger.Pool }

func newRoom(writers int) *room {
	return &room{
		small: ledger.Pool{Capacity: int64(writers) * smallRoom, Greed: 1},
		bulk:  ledger.Pool{Capacity: int64(writers) * bulkRoom, Greed: 1, Brief: true},
	}
}

// places is how many writes it can admit at once.
func (r *room) places() int64 { return (r.small.Capacity + r.bulk.Capacity) / rowBytes }

func (r *room) enter(ctx context.Context, j *job) (leave func(), _ error) {
	account, size := weigh(j.events)
	size += j.fileBytes
	if account.Key = j.owner; size <= smallWrite {
		place, err := r.small.Reserve(ctx, account, ledger.Claim{Amount: size})
		return place.Release, err
	}
	// A write of any size leaves room for lesser ones, and not for another like it.
	place, err := r.bulk.Reserve(ctx, account, ledger.Claim{Amount: min(size, r.bulk.Capacity/2+1)})
	began := time.Now()
	return func() { time.AfterFunc(min(bulkRest*time.Since(began), maxBulkRest), place.Release) }, err
}

// weigh counts events against the agent that has most of them.
func weigh(events []trail.Event) (account ledger.Account, size int64) {
	byAgent := map[string]int64{}
	for i := range events {
		agent := events[i].Agent
		size += weight(&events[i])
		if byAgent[agent] += weight(&events[i]); byAgent[agent] > byAgent[account.Agent] {
			account.Agent = agent
		}
	}
	return account, size + rowBytes
}

func weight(event *trail.Event) int64 { return int64(rowBytes + len(event.Payload)) }

// AppendAhead stores events in parts, between which other writes can pass, and returns how many it has stored.
// It leaves the last part for the write that the caller is about to make.
func (l *Lease) AppendAhead(ctx context.Context, who Who, events []trail.Event) (stored int, _ error) {
	var size int64
	for i := range events {
		if size += weight(&events[i]); size > bulkRoom/2 {
			if err := l.Append(ctx, who, events[stored:i+1]); err != nil {
				return stored, err
			}
			stored, size = i+1, 0
		}
	}
	return stored, nil
}
