package turn

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/turn/budget"
)

// usualEvents is room for a turn without a handoff.
const usualEvents = 6

// eventBytes is about what an event takes in the store, beside its payload.
const eventBytes = 128

// journal gathers a turn's events and figures until they are stored. Delegates write to it side by
// side.
type journal struct {
	lease   *store.Lease
	store   *store.Store
	who     store.Who
	turn    int
	onEvent func(kind, agent string, payload any)
	// attempt keeps call ids apart when an abandoned turn's number is used again.
	attempt string
	// savepoint is called under mu.
	savepoint func() store.Savepoint

	mu     sync.Mutex
	events []trail.Event
	calls  int
	// ran is set once a guest has.
	ran bool
	// storedToday has, by agent, what earlier turns added to the trail. It is read when an agent's part grows large.
	storedToday map[string]int64
	// saved is set once the turn has a stored savepoint, and behind while events have been stored past it.
	saved, behind bool
	defects       []record.Fault
	delegations   []record.Delegation
	usage         []store.Usage
	edges         []store.Edge

	// broken is a payload that could not be encoded. It fails the commit, since the trail would lie.
	broken struct {
		sync.Mutex
		err error
	}
}

func (j *journal) now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

func (j *journal) encode(payload any) []byte {
	encoded, err := record.Encode(payload)
	if err != nil {
		j.broken.Lock()
		defer j.broken.Unlock()
		j.broken.err = errors.Join(j.broken.err, err)
		return []byte("null")
	}
	return encoded
}

// Record adds an event.
func (j *journal) Record(kind, agent string, payload any) { j.Advance(kind, agent, payload, func() {}) }

// Advance implements hostcall.Trail.
func (j *journal) Advance(kind, agent string, payload any, change func()) {
	encoded := j.encode(payload)
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.events == nil {
		j.events = make([]trail.Event, 0, usualEvents)
	}
	j.events = append(j.events, trail.Event{Turn: j.turn, Kind: kind, Agent: agent, At: j.now(), Payload: encoded})
	ofGuest := kind == record.KindCall || kind == record.KindHostCall || kind == record.KindIntent
	if j.ran = j.ran || ofGuest; ofGuest || slices.ContainsFunc(j.usage, func(u store.Usage) bool { return u.Agent == agent }) {
		j.usageOf(agent).StoredBytes += int64(eventBytes + len(encoded))
		if file, ok := payload.(record.Attachment); ok {
			j.usageOf(agent).StoredBytes += int64(file.Size)
		}
	}
	change()
	if j.onEvent != nil && kind != record.KindTurn {
		j.onEvent(kind, agent, payload)
	}
}

// Change implements hostcall.Trail.
func (j *journal) Change(change func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change()
}

// Flush implements hostcall.Trail.
func (j *journal) Flush(ctx context.Context) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.events) == 0 && !j.behind {
		return nil
	}
	return j.save(ctx, j.savepoint(), "")
}

// save needs mu, or a turn that has not begun to play.
func (j *journal) save(ctx context.Context, savepoint store.Savepoint, cancelApproval string) error {
	if err := j.spill(ctx); err != nil {
		return err
	}
	if err := j.lease.Save(ctx, j.who, j.events, savepoint, cancelApproval); err != nil {
		return err
	}
	j.events, j.saved, j.behind = nil, savepoint.Kind != "", false
	return nil
}

// spill stores a long run of host calls ahead of the write that would have had them, which would hold up everyone's.
// They are true whether or not that write follows. It needs mu, or a turn in which no guest is running.
func (j *journal) spill(ctx context.Context) error {
	end := len(j.events)
	for end > 0 && j.events[end-1].Kind != record.KindHostCall {
		end--
	}
	stored, err := j.lease.AppendAhead(ctx, j.who, j.events[:end])
	j.events, j.behind = j.events[stored:], j.behind || stored > 0
	return err
}

// Saved implements hostcall.Trail.
func (j *journal) Saved() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.saved
}

// aside is the trail of a guard. That runs between the points from which a turn can go on, so it never
// moves the savepoint, and runs again if the turn is taken up.
type aside struct{ *journal }

func (a aside) Flush(ctx context.Context) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.spill(ctx); err != nil {
		return err
	}
	if err := a.lease.Append(ctx, a.who, a.events); err != nil {
		return err
	}
	a.events, a.behind = nil, true
	return nil
}

func (aside) Saved() bool { return false }

func (j *journal) nextCallID() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.calls++
	return j.attempt + "." + strconv.Itoa(j.calls)
}

func (j *journal) defect(agent string, defect record.Defect) {
	j.Record(record.KindDefect, agent, defect)
	if agent != "" {
		j.count(agent, func(u *store.Usage) { u.Defects++ })
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, p := range defect.Problems {
		j.defects = append(j.defects, record.Fault{Agent: agent, Code: p.Code, Field: p.Field, Message: p.Reason})
	}
}

func (j *journal) delegation(done record.Delegation) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.delegations = append(j.delegations, done)
}

func (j *journal) edge(from, to, via string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.edges = append(j.edges, store.Edge{From: from, To: to, Via: via, Count: 1})
}

// count changes an agent's usage.
func (j *journal) count(agent string, change func(*store.Usage)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(j.usageOf(agent))
}

// moveStored counts bytes of one agent's events, or the host's, against the agent that wrote them.
func (j *journal) moveStored(from, author string, size int) {
	j.count(author, func(u *store.Usage) { u.StoredBytes += int64(size) })
	if from != "" {
		j.count(from, func(u *store.Usage) { u.StoredBytes -= int64(size) })
	}
}

// discount takes from an agent's count the bytes of its events that the store does not keep again.
func (j *journal) discount(agent string, size int) {
	j.count(agent, func(u *store.Usage) { u.StoredBytes = max(u.StoredBytes-int64(size), 0) })
}

func (j *journal) usageOf(agent string) *store.Usage {
	at := slices.IndexFunc(j.usage, func(u store.Usage) bool { return u.Agent == agent })
	if at < 0 {
		at, j.usage = len(j.usage), append(j.usage, store.Usage{Agent: agent})
	}
	return &j.usage[at]
}

// Room implements hostcall.Trail.
func (j *journal) Room(ctx context.Context, agent *roster.Agent, wanted int) int {
	j.mu.Lock()
	defer j.mu.Unlock()
	now := j.usageOf(agent.Name).StoredBytes
	if now+int64(wanted) <= budget.SmallTurn {
		return int(budget.SmallTurn - now)
	}
	before, known := j.storedToday[agent.Name]
	if !known {
		if j.storedToday == nil {
			j.storedToday = map[string]int64{}
		}
		before, _ = j.store.StoredToday(ctx, agent.Name) // A store that cannot be read will not take the turn either.
		j.storedToday[agent.Name] = before
	}
	return int(min(max(int64(agent.Settings.Limits.StoredPerDay)-before, budget.SmallTurn)-now, math.MaxInt32))
}

func turns(u *store.Usage)    { u.Turns++ }
func failures(u *store.Usage) { u.Failures++ }
