package detect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/text/detect"
)

// hostile texts repeat one of these, each of which nearly is a value, or gives a search reason to read on or back.
var hostile = []string{
	"1", "1 ", "1-", "1.", "1:", "a1", "4111 ", "0 ", "(0) ", "+1 2 3 4 5 6 7 8 9 0 1 2 ", "+4930123456 ", "13812345678,", "１\u200b",
	"card 1234 ", "tel-1234567", "order 1 card ", "DE89 ", "de 1 ", "a", "a.", "a@", "@a.", "a at ", "at dot ", "a dot at dot dot ", "a [dot] ",
	"_", "中", "%40", "%E2", `\u004`, "{{a", "{{card:abcdefgh23}}1",
}

// hostilePatterns include those for which regexp's FindAll is quadratic, and one near the largest allowed.
var hostilePatterns = []string{`\d+x|\d`, `(?s).*x|.`, `(1|11)+x`, `(\d*)*x|1`, `\d{1,140}x|\d`}

func TestWorkIsLinearInTheText(t *testing.T) {
	check := func(f *detect.Finder, what, unit string, perByte int) {
		for _, around := range []string{"%s", "card 123456 %s@example.com", "call 123456 a@%s"} {
			text := func(size int) string { return fmt.Sprintf(around, strings.Repeat(unit, size/len(unit))) }
			small, large := f.Steps(text(500)), f.Steps(text(4000))
			if large > 10*small || large > 4000*perByte {
				t.Errorf("%s on %q in %q: %d steps for 500 bytes, and %d for 4,000", what, unit, around, small, large)
			}
		}
	}
	for _, unit := range hostile {
		check(everything, "the built-in kinds", unit, 100)
	}
	for _, pattern := range hostilePatterns {
		check(finder(detect.Kind{Name: "own", Pattern: pattern}), pattern, "1", 300)
	}
}

var ordinary = map[string]string{
	"words":   "Hello, I would like to move my flight to next Tuesday, and to know whether my bag can come along. Merci, à bientôt!",
	"numbers": "Order 48213377 of 2026-03-01 came to $129.90, and should reach 12 Main Street, 94103 San Francisco by 10:30 on Friday.",
}

func TestOrdinaryTextAllocatesNothing(t *testing.T) {
	for name, text := range ordinary {
		must.Equal(t, testing.AllocsPerRun(100, detect.WithOwnMemory(strict, text)), 0, name)
		must.Equal(t, testing.AllocsPerRun(100, detect.WithOwnMemory(everything, text)), 0, name)
	}
}

func benchmark(b *testing.B, name string, f *detect.Finder, text string) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		b.ReportAllocs()
		for b.Loop() {
			f.Find(text)
		}
	})
}

func BenchmarkOrdinary(b *testing.B) {
	for _, name := range []string{"words", "numbers"} {
		benchmark(b, "strict/"+name, strict, ordinary[name])
		benchmark(b, "everything/"+name, everything, ordinary[name])
	}
}

// BenchmarkHostile should show the same MB/s at each size.
func BenchmarkHostile(b *testing.B) {
	grow := func(name string, f *detect.Finder, unit string) {
		for _, size := range []int{4 << 10, 256 << 10} {
			benchmark(b, fmt.Sprintf("%s/%dKiB", name, size>>10), f, strings.Repeat(unit, size/len(unit)))
		}
	}
	for _, unit := range hostile {
		grow("text="+unit, everything, unit)
	}
	for _, unit := range []string{"1 ", "4111 ", "DE89 "} {
		grow("strict="+unit, strict, unit)
	}
	for _, pattern := range hostilePatterns {
		grow("pattern="+pattern, finder(detect.Kind{Name: "own", Pattern: pattern}), "1")
	}
}
