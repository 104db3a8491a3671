package turn

import (
	"strconv"
	"sync"
	"testing"
)

func TestEveryoneLeavesACohortAndNoneIsKept(t *testing.T) {
	var c cohorts
	var turns sync.WaitGroup
	for i := range 200 {
		turns.Go(func() {
			for step := range 50 {
				c.join(stage{agent: strconv.Itoa((i + step) % 3)})
			}
		})
	}
	turns.Wait()
	if len(c.forming) != 0 {
		t.Errorf("%d cohorts are still forming", len(c.forming))
	}
}
