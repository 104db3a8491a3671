package trials

import (
	"math/rand/v2"
	"testing"

	"github.com/baton/baton/host/internal/testkit/must"
)

// withdrawnAt plays a trial, judged after every fault as a host does. It returns the new version's turns until it was withdrawn, or zero.
func withdrawnAt(random *rand.Rand, share int, oldRate, newRate float64, turns int) int64 {
	var c Comparison
	for range turns {
		side, rate := &c.Current, oldRate
		if random.IntN(100) < share {
			side, rate = &c.Trial, newRate
		}
		if side.Turns++; random.Float64() < rate {
			if side.Failures++; side == &c.Trial && c.verdict() != "" {
				return c.Trial.Turns
			}
		}
	}
	return 0
}

func TestAVersionThatAlwaysFailsGoesSoonAtAnyShare(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, share := range []int{1, 10, 50, 99, 100} {
		for range 100 {
			if at := withdrawnAt(random, share, 0.02, 1, 10_000); at < leastFaults || at > 25 {
				t.Fatalf("at %d%% it was withdrawn after %d turns", share, at)
			}
		}
	}
}

func TestAVersionThatFailsThreeTimesAsOftenGoes(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 100 {
		if withdrawnAt(random, 10, 0.05, 0.15, 10_000) == 0 {
			t.Fatal("it stayed")
		}
	}
}

func TestAVersionThatIsNoWorseStays(t *testing.T) {
	random, withdrawn := rand.New(rand.NewPCG(3, 3)), 0
	for _, rate := range []float64{0.01, 0.05, 0.3, 1} {
		for _, share := range []int{10, 50} {
			for range 125 {
				if withdrawnAt(random, share, rate, rate, 5000) != 0 {
					withdrawn++
				}
			}
		}
	}
	if t.Logf("%d of 1,000 were withdrawn", withdrawn); withdrawn > 20 {
		t.Error("that is more than 2%")
	}
}

func TestBreachesCountAsFailuresDo(t *testing.T) {
	c := Comparison{Current: Side{Turns: 900, Breaches: 2}, Trial: Side{Turns: 100, Breaches: 12}}
	must.Equal(t, c.verdict(), "it answered other agents' messages in 12 of its 100 turns, and the current version in 2 of 900", "the verdict")
}
