package validate_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/baton/baton/abi/validate"
)

var generatedPatterns = []struct {
	name, pattern   string
	allows, forbids []string
}{
	{"zod's email", `^(?!\.)(?!.*\.\.)([A-Za-z0-9_'+\-\.]*)[A-Za-z0-9_+-]@([A-Za-z0-9][A-Za-z0-9\-]*\.)+[A-Za-z]{2,}$`,
		[]string{"a.b@example.com"}, []string{".a@example.com", "a..b@example.com", "a@example", ""}},
	{"zod's hostname", `^(?=.{1,253}\.?$)[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?(?:\.[a-zA-Z0-9](?:[-0-9a-zA-Z]{0,61}[0-9a-zA-Z])?)*\.?$`,
		[]string{"example.com", strings.Repeat("a.", 127)}, []string{"-a.com", strings.Repeat("a.", 128)}},
	{"zod's duration", `^P(?:(\d+W)|(?!.*W)(?=\d|T\d)(\d+Y)?(\d+M)?(\d+D)?(T(?=\d)(\d+H)?(\d+M)?(\d+([.,]\d+)?S)?)?)$`,
		[]string{"P2W", "P1Y2DT3H", "PT0.5S"}, []string{"P", "PT", "P1DT", "P1Y2W"}},
	{"zod's emoji", `^(?=[\s\S]*[\p{Extended_Pictographic}\p{Regional_Indicator}\u20E3])[\p{Extended_Pictographic}\p{Emoji_Component}]+$`,
		[]string{"👍🏽", "🇳🇴", "1\ufe0f\u20e3"}, []string{"1", "a👍"}},
	{"zod 3's emoji", `^(\p{Extended_Pictographic}|\p{Emoji_Component})+$`, []string{"👍🏽"}, []string{"a"}},
	{"pydantic's Decimal", `^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$`, []string{"-1.5", ".5"}, []string{"", "-.", "1e"}},
	{"pydantic's Decimal with digits", `^(?!^[-+.]*$)[+-]?0*(?:\d{0,5}$|(?=[\d.]{1,6}0*$)\d*\.\d*0*$)`,
		[]string{"12345", "001.2345", "1.234500"}, []string{"123456", "1.23456", "+"}},
	{"password", `^(?=.*[a-z])(?=.*\d)(?!.*\s).{4,}$`, []string{"abc1", "1ééa"}, []string{"abcd", "1234", "ab 1", "a1"}},
	{"repeated", `^(?:(?!--).)*$`, []string{"", "a-b-"}, []string{"a--b"}},
	{"behind", `^[a-z-]+(?<!-)$|(?<=\$)\d`, []string{"a-b", "A $1"}, []string{"a-", "1$"}},
	{"nested", `a(?=b(?<!cab)(?!d))`, []string{"ab", "cabab"}, []string{"cab", "abd", "a"}},
	{"boundary and case", `(?i)^(?!admin\b)\w`, []string{"admins"}, []string{"ADMIN x"}},
	{"lookalikes", `^(?=.)[(?!]\(?=(?<_not_ahead>a)(?<$b>b)$`, []string{"!(=ab", "?=ab"}, []string{"!=b", "P=ab"}},
	{"escapes", `^\u{1F600}\uD83D\uDE00[\b]\cJ[^]\p{Script=Greek}[]?\Z`, []string{"😀😀\b\n\nα"}, []string{"😀😀b\n\nα", "😀😀\b\n\na"}},
	{"RE2's own", `^[]a][[:digit:]]\Q(?=\E$`, []string{"]1(?="}, []string{"a1"}},
	{"ruinous to backtrack", `^(?=(a+)+$)(?!(a*)*b)`, []string{strings.Repeat("a", 50_000)}, []string{strings.Repeat("a", 50_000) + "!"}},
}

func TestPatternsAsGeneratorsWriteThem(t *testing.T) {
	for _, c := range generatedPatterns {
		schema := compile(t, marshal(t, map[string]string{"pattern": c.pattern}))
		for _, text := range c.allows {
			if problems := schema.Check(marshal(t, text), ""); problems != nil {
				t.Errorf("%s: %.40q has %v", c.name, text, problems)
			}
		}
		for _, text := range c.forbids {
			if problems := schema.Check(marshal(t, text), ""); len(problems) != 1 || !strings.HasPrefix(problems[0].Reason, "must match the pattern "+c.pattern[:10]) {
				t.Errorf("%s: %.40q has %v", c.name, text, problems)
			}
		}
	}
}

func TestLookaheadChoosesProperties(t *testing.T) {
	schema := compile(t, []byte(`{"patternProperties":{"^(?!x-)":{"type":"integer"}}}`))
	if problems := schema.Check([]byte(`{"x-a":"s","b":"s","c":1}`), ""); len(problems) != 1 || problems[0].Field != "b" {
		t.Errorf("got %v", problems)
	}
}

// FuzzLookaround puts a pattern in each kind of lookaround, where RE2 can say the same without one.
func FuzzLookaround(f *testing.F) {
	for _, pattern := range []string{`ab|ac`, `^a*$`, `\bé{2,3}\B`, `(?i)k(x|)+`, `(?m)^.$`, `[^a]\n?`} {
		f.Add(pattern, "ac\néééK")
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if _, err := regexp.Compile(pattern); err != nil || len(pattern) > 60 || len(text) > 60 || !utf8.ValidString(pattern) || !utf8.ValidString(text) ||
			strings.Contains(pattern, "[]") || strings.Contains(pattern, "[^]") { // JavaScript reads these otherwise
			return
		}
		for _, c := range []struct {
			with, without string
			same          bool
		}{{`(?=@)`, `(?:@)`, true}, {`^.(?!@)|^\n|^$`, `^.(?:@)`, false}, {`(?<=@).`, `(?:@).`, true}, {`(?<!@)$`, `(?:@)$`, false}} {
			with := strings.Replace(c.with, "@", pattern, 1)
			without, err := regexp.Compile(strings.Replace(c.without, "@", pattern, 1))
			if err != nil {
				return
			}
			schema, err := validate.CompileSchema(marshal(t, map[string]string{"pattern": with}))
			if err != nil {
				if !strings.Contains(err.Error(), "too large") && !strings.Contains(err.Error(), "ASCII") {
					t.Fatalf("%q: %v", with, err)
				}
				return
			}
			if got := schema.Check(marshal(t, text), "") == nil; got != (without.MatchString(text) == c.same) {
				t.Fatalf("%q on %q: got %t", with, text, got)
			}
		}
	})
}
