package memory

import "testing"

func TestThePageMapCanBeSwitchedOff(t *testing.T) {
	t.Setenv("BATON_PAGEMAP", "off")
	defer func(open func() (int, error), probe func() bool) { pageMap, dirtyWorks = open, probe }(pageMap, dirtyWorks)
	dirtyWorks = func() bool { return works(Dirty) } // Forget what an earlier test found.
	pageMap = func() (int, error) {
		t.Fatal("the page map was opened")
		return 0, nil
	}
	if strategy := Best(); strategy == Dirty || strategy != Compare && !works(strategy) {
		t.Errorf("the strategy is %s", strategy)
	}
}
