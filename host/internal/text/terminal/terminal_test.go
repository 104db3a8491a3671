package terminal

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestClean(t *testing.T) {
	const ordinary = "naïve 日本語 שלום\u200f 👩\u200d💻\n\tindented [31m"
	for in, want := range map[string]string{
		ordinary:               ordinary,
		"\x1b[1;31mred\x1b[0m": "red",
		"\u009b2Jcleared":      "cleared",
		"\x1b]0;title\x07text": "text",
		"\x1b]8;;https://a.test\x1b\\link\x1b]8;;\x1b\\": "link",
		"\x1bPq#0\u009cafter":                            "after",
		"\x1b]0;never ended\nnext":                       "0;never ended\nnext",
		"\x1bcreset\x1b(0\x1b":                           "reset",
		"paid\rowed\b\b\x00\x7f\r\n":                     "paidowed\n",
		"a\u202eb\u2066c\U000e0041d\u2028e":              "abcd\ne",
		"\x9b31m":                                        "\ufffd31m",
		"\xc2\x00\x9b":                                   "\ufffd\ufffd",
	} {
		if got := Clean(in); got != want {
			t.Errorf("Clean(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestLine(t *testing.T) {
	if got := Line(" one\r\n\ttwo\rthree \x1b[2K four\n"); got != "one two three four" {
		t.Errorf("got %q", got)
	}
}

func FuzzClean(f *testing.F) {
	f.Add("\x1b\x1b[[31m\x1b]0;\u009b\xc2")
	f.Fuzz(func(t *testing.T, in string) {
		got := Clean(in)
		unsafe := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' || deceptive(r) }
		if !utf8.ValidString(got) || strings.ContainsFunc(got, unsafe) || Clean(got) != got {
			t.Errorf("Clean(%q) = %q", in, got)
		}
	})
}
