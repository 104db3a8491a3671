package detect_test

import (
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/text/detect"
)

func finder(names ...string) *detect.Finder {
	var kinds []detect.Kind
	for _, name := range names {
		kinds = append(kinds, detect.Kind{Name: name})
	}
	return must.Get(detect.New(kinds))
}

var everything = finder(detect.Card, detect.IBAN, detect.Email, detect.Phone)

// marked puts each value that f finds between ‹ and ›, after its kind.
func marked(f *detect.Finder, text string) string {
	var b strings.Builder
	done := 0
	for _, span := range f.Find(text) {
		b.WriteString(text[done:span.Start] + "‹" + span.Kind + " " + text[span.Start:span.End] + "›")
		done = span.End
	}
	return b.String() + text[done:]
}

func TestEachKindInOneMessage(t *testing.T) {
	must.Equal(t, marked(everything, "4111 1111 1111 1111 12/27, DE89 3704 0044 0532 0130 00, ann@example.com or (415) 555-2671."),
		"‹card 4111 1111 1111 1111› 12/27, ‹iban DE89 3704 0044 0532 0130 00›, ‹email ann@example.com› or ‹phone (415) 555-2671›.")
}
