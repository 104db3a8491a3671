package egress

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"
)

func eachByte(format string) func(string) string {
	return func(s string) (out string) {
		for _, b := range []byte(s) {
			out += fmt.Sprintf(format, b)
		}
		return out
	}
}

func eachRune(format string) func(string) string {
	return func(s string) (out string) {
		for _, r := range s {
			out += fmt.Sprintf(format, r)
		}
		return out
	}
}

var echoes = map[string]func(string) string{
	"raw":    func(s string) string { return s },
	"query":  url.QueryEscape,
	"path":   url.PathEscape,
	"all %":  eachByte("%%%02x"),
	`all \x`: eachByte(`\x%02x`),
	`all \u`: eachRune(`\u%04X`),
	"html":   html.EscapeString,
	"all &#": eachRune("&#x%x;"),
	"go":     func(s string) string { q := strconv.QuoteToASCII(s); return q[1 : len(q)-1] },
	"json": func(s string) string {
		quoted, _ := json.Marshal(s)
		return strings.ReplaceAll(string(quoted[1:len(quoted)-1]), "/", `\/`)
	},
}

const awkwardSecret = `sk/+é"<a&b>\n %41 ~?~?~?Zq`

func TestScrubSeesThroughTwoLayersOfEscapes(t *testing.T) {
	s := newScrubber(map[string]Secret{"k": {Value: awkwardSecret}})
	for innerName, inner := range echoes {
		for outerName, outer := range echoes {
			if got := s.clean("(" + outer(inner(awkwardSecret)) + ")"); got != "([secret])" {
				t.Errorf("%s within %s left %q", innerName, outerName, got)
			}
		}
	}
}

func TestScrubFindsBase64AtAnyAlignment(t *testing.T) {
	for extra := range 3 {
		secret := awkwardSecret + strings.Repeat("x", extra)
		s := newScrubber(map[string]Secret{"k": {Value: secret}})
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
			for shift := range 3 {
				encoded := encoding.EncodeToString([]byte(strings.Repeat("a", shift) + secret + "tail"))
				first, end := 8*shift/6, (8*(shift+len(secret))+5)/6
				if got, want := s.clean(encoded), encoded[:first]+Redacted+encoded[end:]; got != want {
					t.Errorf("got %s, want %s", got, want)
				}
				wrapped := encoded[:10] + "\r\n" + encoded[10:]
				for name, echo := range echoes {
					if !s.finds(echo(wrapped)) {
						t.Errorf("wrapped base64 within %s was missed", name)
					}
				}
			}
		}
	}
}

func TestScrub(t *testing.T) {
	s := newScrubber(map[string]Secret{"a": {Value: "Bearer tok-12345\n"}, "b": {Value: "12345-other"}, "unset": {}})
	const untouched = `100% plain \ text &amp; tok-1234 \u12 %4`
	for text, want := range map[string]string{
		untouched:                       untouched,
		"bad token TOK-12345.":          "bad token [secret].",
		"Bearer tok-12345-other end":    "[secret] end",
		"tok-12345 tok-12345":           "[secret] [secret]",
		eachRune("\x00%c")("tok-12345"): "\x00[secret]",
		strings.ToUpper(hex.EncodeToString([]byte("tok-12345"))): "[secret]",
	} {
		if got := s.clean(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func FuzzScrub(f *testing.F) {
	f.Add(`{"a":"\ud83d\ude00&amp;%`, "%2\\", uint8(1))
	s := newScrubber(map[string]Secret{"k": {Value: awkwardSecret}})
	f.Fuzz(func(t *testing.T, before, after string, form uint8) {
		echo := []func(string) string{echoes["raw"], echoes["query"], echoes["json"], echoes["html"]}[form%4](awkwardSecret)
		if got := s.clean(before + " " + echo + " " + after); strings.Contains(got, echo) {
			t.Errorf("the secret is still in %q", got)
		}
	})
}

func BenchmarkScrub(b *testing.B) {
	s := newScrubber(map[string]Secret{"k": {Value: awkwardSecret}})
	for name, line := range map[string]string{
		"plain":   `{"id":4411,"status":"paid","customer":"c-9"},`,
		"escaped": `{"url":"https:\/\/a.test\/?q=a%20b&amp;r=1"},` + "\n",
	} {
		body := strings.Repeat(line, defaultMaxReply/len(line))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(body)))
			for b.Loop() {
				s.clean(body)
			}
		})
	}
}
