package hostcall

import (
	"context"
	crand "crypto/rand"
	"math/rand/v2"
	"time"

	"github.com/baton/baton/host/internal/storage/record"
)

// A guest gets this many true readings of the clock, and more after each host call. Beyond them the
// clock advances by a tick at each reading and by every sleep, so that a guest which spins on it
// cannot fill the trail.
const (
	clockReadings         = 256
	clockReadingsEachCall = 16
	clockTick             = int64(time.Microsecond)
)

// Senses is a guest's clock and randomness for one call, live or fed from the record.
type Senses struct {
	Record record.Senses

	// began is zero in a replay.
	began     time.Time
	elapsed   int64
	readings  int
	allowance int
	stream    *rand.ChaCha8
}

// liveSenses starts a call's clock now.
func liveSenses() Senses {
	now := time.Now()
	return Senses{Record: record.Senses{Began: now.UnixNano()}, began: now, allowance: clockReadings}
}

// RecordedSenses gives a guest the readings that it had before. Its sleeps take no time.
func RecordedSenses(recorded record.Senses) *Senses {
	return &Senses{Record: recorded, allowance: clockReadings}
}

func (s *Senses) live() bool { return !s.began.IsZero() }

// Now implements sandbox.World.
func (s *Senses) Now(monotonic bool) int64 {
	step := clockTick
	if s.readings < s.allowance {
		if s.live() {
			s.Record.Clock = append(s.Record.Clock, max(int64(time.Since(s.began))-s.elapsed, 0))
		}
		if s.readings < len(s.Record.Clock) {
			step = s.Record.Clock[s.readings]
		}
		s.readings++
	}
	s.elapsed += step
	if monotonic {
		return s.elapsed
	}
	return s.Record.Began + s.elapsed
}

// AfterHostCall lets the guest see the time that a host call took.
func (s *Senses) AfterHostCall() { s.allowance = max(s.allowance, s.readings+clockReadingsEachCall) }

// Random implements sandbox.World.
func (s *Senses) Random(p []byte) {
	if s.stream == nil {
		var seed [32]byte
		if s.live() {
			_, _ = crand.Read(seed[:]) // Never fails.
			s.Record.Seed = seed[:]
		}
		copy(seed[:], s.Record.Seed)
		s.stream = rand.NewChaCha8(seed)
	}
	_, _ = s.stream.Read(p) // Never fails.
	if s.live() {
		s.Record.RandomBytes += int64(len(p))
	}
}

// Sleep implements sandbox.World.
func (s *Senses) Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	if s.live() {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	s.elapsed += int64(d)
	return nil
}
