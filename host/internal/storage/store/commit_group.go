package store

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/baton/baton/host/internal/storage/trail"
)

const (
	maxGroup        = 256
	postgresWriters = 4
	gatherYields    = 4
)

// job is one write. Jobs that wait together share a transaction, and so one disk sync.
type job struct {
	run func(session) error
	// leased marks the write of a lease's holder, or of one charge. It touches only its own rows, and those
	// of its digests, so it cannot deadlock with its group, and it may be rolled back and run again.
	leased bool
	// events are what it adds to the trail of one of that owner's conversations.
	events []trail.Event
	owner  string
	// digests name the files that it stores or drops, and fileBytes is the size of those that it stores.
	digests   []string
	fileBytes int64
	// at, usage and edges are added to the daily totals if run succeeds.
	at    time.Time
	usage []Usage
	edges []Edge
	// erases marks a job after which a scrub is owed.
	erases bool

	err  error
	done chan struct{}
}

// committer groups writes. No timer is involved: a group is whatever arrived while the
// one before it was being written.
type committer struct {
	db       database
	postgres bool
	room     *room
	queue    chan *job
	running  sync.WaitGroup

	mu      sync.RWMutex
	stopped bool
}

func startCommitter(db database) *committer {
	c := &committer{db: db}
	writers := 1
	if _, c.postgres = db.(*postgres); c.postgres {
		writers = postgresWriters
	}
	c.room = newRoom(writers)
	c.queue = make(chan *job, c.room.places())
	for range writers {
		c.running.Go(c.work)
	}
	return c
}

func (c *committer) stop() {
	c.mu.Lock()
	c.stopped = true
	close(c.queue)
	c.mu.Unlock()
	c.running.Wait()
}

// submit heeds ctx only until the job is accepted, so that its result is never in doubt.
func (c *committer) submit(ctx context.Context, j *job) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	leave, err := c.room.enter(ctx, j)
	if err != nil {
		return err
	}
	defer leave()
	j.done = make(chan struct{})
	if err := c.accept(j); err != nil {
		return err
	}
	<-j.done
	return j.err
}

func (c *committer) accept(j *job) error {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if c.stopped {
		return errClosed
	}
	if c.postgres && !j.leased {
		c.running.Go(func() {
			j.err = c.db.transact(j.attempt)
			close(j.done)
		})
		return nil
	}
	c.queue <- j // Its reservation has made room.
	return nil
}

func (c *committer) work() {
	var group []*job
	for first := range c.queue {
		group = c.gather(append(group[:0], first))
		err := c.db.transact(func(q session) error { return runGroup(q, group, false) })
		if errors.Is(err, errIsolate) {
			err = c.db.transact(func(q session) error { return runGroup(q, group, true) })
		}
		for _, j := range group {
			if j.err == nil {
				j.err = err
			}
			close(j.done)
		}
		clear(group)
	}
}

// gather first lets whatever can run do so, since on a busy host that is mostly turns about to
// commit, and a commit costs much the same for one as for many.
func (c *committer) gather(group []*job) []*job {
	for range gatherYields {
		runtime.Gosched()
	}
	for len(group) < maxGroup {
		select {
		case j, ok := <-c.queue:
			if !ok {
				return group
			}
			group = append(group, j)
		default:
			return group
		}
	}
	return group
}

var errIsolate = errors.New("a job failed outside a savepoint")

// runGroup runs leased jobs first and without savepoints, which are slow. If one fails,
// the group starts over with isolate set, before any other job has had its only run.
func runGroup(q session, group []*job, isolate bool) (err error) {
	if q.lane, err = takeLane(q); err != nil {
		return err
	}
	if err := lockDigests(q, group); err != nil {
		return err
	}
	if !isolate {
		if err := runLeased(q, group); errors.Is(err, ErrUnavailable) {
			return err
		} else if err != nil {
			return errIsolate
		}
	}
	for _, j := range group {
		if isolate || !j.leased {
			if err := j.attemptInSavepoint(q); err != nil {
				return err
			}
		}
	}
	return finishGroup(q, group)
}

func runLeased(q session, group []*job) error {
	q = q.pipelined()
	for _, j := range group {
		if j.leased {
			if err := j.attempt(q); err != nil {
				return err
			}
		}
	}
	return q.flush()
}

// finishGroup writes once what its jobs have in common.
func finishGroup(q session, group []*job) error {
	q = q.pipelined()
	if err := q.lane.save(q); err != nil {
		return err
	}
	if err := addTotals(q, group); err != nil {
		return err
	}
	// This row is shared by all groups, so it is locked last.
	if slices.ContainsFunc(group, func(j *job) bool { return j.erases && j.err == nil }) {
		if err := increment(q, "erasures"); err != nil {
			return err
		}
	}
	return q.flush()
}

// attempt keeps a caller's panic from ending the goroutine that writes for everyone.
func (j *job) attempt(q session) (err error) {
	defer func() {
		if v := recover(); v != nil {
			err = fmt.Errorf("a write panicked: %v\n%s", v, debug.Stack())
		}
	}()
	return j.run(q)
}

// attemptInSavepoint leaves the job's failure in j.err, and returns only the group's.
func (j *job) attemptInSavepoint(q session) error {
	if err := q.exec(`SAVEPOINT job`); err != nil {
		return err
	}
	chains := q.lane.chains
	if j.err = j.attempt(q); errors.Is(j.err, ErrUnavailable) {
		return j.err
	} else if j.err != nil {
		q.lane.chains = chains
		if err := q.exec(`ROLLBACK TO SAVEPOINT job`); err != nil {
			return err
		}
	}
	return q.exec(`RELEASE SAVEPOINT job`)
}
