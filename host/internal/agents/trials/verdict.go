package trials

import (
	"fmt"
	"math"
)

const (
	// leastFaults keeps a few unlucky turns from deciding.
	leastFaults = 10
	// leastTurns are assumed of the current version, the missing ones clean, so that a trial with nearly all
	// the traffic can be judged too.
	leastTurns = 10
	// z gives 99% intervals. They are compared after every fault, and two such intervals part far more rarely than 1 in 100.
	z = 2.576
)

// verdict says why the version on trial must go, if it must.
func (c *Comparison) verdict() string {
	trial, current := c.Trial, c.Current
	switch {
	case plainlyMore(trial.Failures, trial.Turns, current.Failures, current.Turns):
		return fmt.Sprintf("it failed %d of its %d turns, and the current version %d of %d", trial.Failures, trial.Turns, current.Failures, current.Turns)
	case plainlyMore(trial.Breaches, trial.Turns, current.Breaches, current.Turns):
		return fmt.Sprintf("it answered other agents' messages in %d of its %d turns, and the current version in %d of %d",
			trial.Breaches, trial.Turns, current.Breaches, current.Turns)
	}
	return ""
}

// plainlyMore reports whether the least likely rate of faults in turns is above the greatest likely one of the others.
func plainlyMore(faults, turns, otherFaults, otherTurns int64) bool {
	least, _ := wilson(faults, turns)
	_, greatest := wilson(otherFaults, max(otherTurns, leastTurns))
	return faults >= leastFaults && least > greatest
}

// wilson is the Wilson score interval of a rate.
func wilson(faults, turns int64) (low, high float64) {
	// An agent can fail where it takes no turn, in baton_accept.
	k, n := float64(faults), float64(max(turns, faults, 1))
	centre, spread := k+z*z/2, z*math.Sqrt(k*(n-k)/n+z*z/4)
	return (centre - spread) / (n + z*z), (centre + spread) / (n + z*z)
}
