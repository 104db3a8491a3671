package turn

import (
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/config"
)

func TestWhoseWordDemotes(t *testing.T) {
	t.Parallel()
	threshold := config.Demote{Breaches: 8, Window: 12}
	for name, c := range map[string]struct {
		marks   string
		demoted bool
	}{
		"it never lets go":                      {"AAAAAAAA", true},
		"it seldom lets go for its only user":   {"aAAAAaAAAA", true},
		"it slips now and then":                 {strings.Repeat("aaA", 50), false},
		"one user tricks it":                    {"b" + strings.Repeat("A", 100), false},
		"that user first flushes the window":    {"b" + strings.Repeat("a", 50) + strings.Repeat("A", 50), false},
		"three users trick it":                  {"d" + strings.Repeat("ABC", 50), false},
		"four users are answered":               {"e" + "ABCDABCD", true},
		"an accomplice cannot wash the window":  {"e" + "AABB" + strings.Repeat("z", 50) + "CCDD", true},
		"each of many users sees one rare slip": {strings.Repeat("abcDefgHijkL", 20), false},
	} {
		var w window
		demoted := false
		for _, m := range window(c.marks) {
			w = w.add(m, threshold)
			demoted = demoted || len(w.breaches()) >= threshold.Breaches
		}
		if demoted != c.demoted || len(w) > threshold.Window {
			t.Errorf("%s: demoted is %v, with the window %s", name, demoted, string(w))
		}
	}
}
