package detect_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/text/detect"
)

func TestPatterns(t *testing.T) {
	f := finder(detect.Kind{Name: "passport", Pattern: `\b[A-Z]\d{7}\b`}, detect.Kind{Name: "wide", Pattern: `＃\d+`},
		detect.Kind{Name: "tail", Pattern: `1111 end`}, detect.Kind{Name: detect.Card, Pattern: `GIFT-\d+`})
	expect(t, f,
		"‹passport X1234567›, ‹passport Ｘ１２３\u200b４５６７›, id%3D‹passport X1234567›, not X12345678",
		"‹wide ＃12›",
		"‹card GIFT-12› or ‹card 4111 1111 1111 1111›",
		"‹card 4111 1111 1111 1111›‹tail  end›",
	)
}

func TestAKindThatCannotWorkIsRefused(t *testing.T) {
	for want, kind := range map[string]detect.Kind{
		"needs a pattern":          {Name: "own"},
		"only phone has regions":   {Name: detect.Card, Regions: []string{"DE"}},
		"two-letter ISO code":      {Name: detect.Phone, Regions: []string{"Germany"}},
		"no lookaround":            {Name: "own", Pattern: `(?=a)b`},
		"can match the empty text": {Name: "own", Pattern: `a|\b`},
		"and may have 300":         {Name: "own", Pattern: `(a{30}){30}`},
		"and may have 1024":        {Name: "own", Pattern: "[" + strings.Repeat("a", 1024) + "]"},
	} {
		_, err := detect.New([]detect.Kind{kind})
		must.Contain(t, err, want)
	}
}

func (g generator) pattern(depth int) string {
	if depth == 0 {
		return g.pick("a", "a", "b", "é", ".", "[ab]", "[^a]", " ", `\b`, `\B`, "^", "$", "(?m:^)", "(?m:$)", "(?i:A)", "(?s:.)", "")
	}
	a, b := g.pattern(depth-1), g.pattern(g.IntN(depth))
	return g.pick(a+b, a+b, "("+a+"|"+b+")", "(?:"+a+")"+g.pick("*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}", "{0,2}?"))
}

// sameAsRegexp reports false if the pattern is not one that an operator may use.
func sameAsRegexp(t *testing.T, pattern string, texts ...string) bool {
	f, err := detect.New([]detect.Kind{{Name: "own", Pattern: pattern}})
	if err != nil {
		return false
	}
	re := regexp.MustCompile(pattern)
	for _, text := range texts {
		must.Equal(t, marked(f, text), re.ReplaceAllString(text, "‹own $0›"), pattern)
	}
	return true
}

func TestAPatternFindsWhatRegexpFinds(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(3, 4))}
	for compared := 0; compared < 2000; {
		texts := make([]string, 8)
		for i := range texts {
			for range g.IntN(16) {
				texts[i] += g.pick("a", "a", "a", "b", "b", "é", " ", "\n", "\xff")
			}
		}
		if sameAsRegexp(t, g.pattern(1+g.IntN(5)), texts...) {
			compared++
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add(`\d+x|\d`, "123x 45")
	f.Add(`(a*?|b)+c\b`, "aabc abcc")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		// Other characters have a second reading, which regexp lacks.
		if !strings.ContainsFunc(text, func(r rune) bool { return r > '~' || strings.ContainsRune(`%\&`, r) }) {
			sameAsRegexp(t, pattern, text)
		}
	})
}
