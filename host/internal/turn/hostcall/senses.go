package hostcall

import (
	"context"
	crand "crypto/rand"
	"math/rand/v2"
	"slices"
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

// Senses is a guest's clock and randomness for one call. They are fed from the record, and are live from
// where that ends.
type Senses struct {
	Record record.Senses

	// began is zero until the call is live. Then it is when the call would have begun, had it never stood still.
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
	recorded.RandomBytes = 0
	return &Senses{Record: recorded, allowance: clockReadings}
}

// goLive has the clock run again, if it does not. The wall clock jumps to the present, and the
// monotonic one goes on from where it stood, so that a wait counts against none of the guest's deadlines.
func (s *Senses) goLive() {
	if now := time.Now(); !s.live() {
		s.began = now.Add(-time.Duration(s.elapsed))
		s.Record.Pauses = append(slices.Clip(s.Record.Pauses), record.Pause{After: s.readings, Nanos: max(now.UnixNano()-s.wall(s.readings+1), 0)})
	}
}

func (s *Senses) live() bool { return !s.began.IsZero() }

// wall is the Unix time, with the pauses that came before a reading.
func (s *Senses) wall(reading int) int64 {
	now := s.Record.Began + s.elapsed
	for _, pause := range s.Record.Pauses {
		if pause.After < reading {
			now += pause.Nanos
		}
	}
	return now
}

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
	return s.wall(s.readings)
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
	s.Record.RandomBytes += int64(len(p))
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
