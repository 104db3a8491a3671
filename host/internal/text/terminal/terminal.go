// Package terminal makes other people's text safe to print.
package terminal

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/baton/baton/abi/validate"
)

const (
	bell   = 0x07
	escape = 0x1b

	// The one-character forms of ESC [ and ESC \.
	controlSequence  = 0x9b
	stringTerminator = 0x9c
	// stringIntroducers are those of ESC P, ESC X, ESC ], ESC ^ and ESC _.
	stringIntroducers = "\u0090\u0098\u009d\u009e\u009f"
)

// Clean removes escape sequences, control characters other than newline and tab, and the invisible
// characters that reorder or hide text. Bytes that are not UTF-8 become U+FFFD.
//
// No control character survives, so a stream may be cleaned piece by piece: a sequence cut in two
// shows as harmless text.
func Clean(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		s = s[size:]
		switch {
		case r == '\n' || r == '\t':
			out.WriteRune(r)
		case r == '\u2028' || r == '\u2029':
			out.WriteByte('\n')
		case unicode.IsControl(r):
			s = skipSequence(r, s)
		case !deceptive(r):
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Line is [Clean] for a table cell or a log line: each run of white space becomes one space, and
// there is none at either end.
func Line(s string) string {
	return strings.Join(strings.Fields(Clean(strings.ReplaceAll(s, "\r", " "))), " ")
}

// Clip is [Line], cut after that many characters.
func Clip(s string, most int) string { return validate.Shorten(Line(s), most) }

// Escape writes each character that cannot be seen as JSON escapes it, where [Clean] would drop it. It is
// for text of which a reader must see all.
func Escape(s string) string {
	var out strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) && !unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// deceptive reports bidirectional embeddings, overrides and isolates, annotations, and the tag
// characters, which spell out text that a model reads and a person cannot see. Joiners and
// direction marks stay: ordinary writing needs them.
func deceptive(r rune) bool {
	return r >= 0x202a && r <= 0x202e || r >= 0x2066 && r <= 0x206f ||
		r >= 0xfff9 && r <= 0xfffb || r >= 0xe0000 && r <= 0xe007f || r == 0xfeff
}

// skipSequence drops the rest of the sequence, if any, that a control character opens.
func skipSequence(opener rune, s string) string {
	if opener == escape && s != "" && s[0] >= '@' && s[0] <= '_' {
		opener, s = rune(s[0])+0x40, s[1:]
	}
	switch {
	case opener == escape:
		return skipThroughFinal(s, '0')
	case opener == controlSequence:
		return skipThroughFinal(s, '@')
	case strings.ContainsRune(stringIntroducers, opener):
		// A string that is never terminated stays in view, so that it cannot swallow what follows.
		if end := strings.IndexFunc(s, unicode.IsControl); end >= 0 {
			r, _ := utf8.DecodeRuneInString(s[end:])
			if r == bell || r == stringTerminator || strings.HasPrefix(s[end:], "\x1b\\") {
				return s[end:]
			}
		}
	}
	return s
}

// skipThroughFinal drops parameters, which are the bytes below firstFinal, and one final byte.
func skipThroughFinal(s string, firstFinal byte) string {
	for i := 0; i < len(s) && s[i] >= ' ' && s[i] <= '~'; i++ {
		if s[i] >= firstFinal {
			return s[i+1:]
		}
	}
	return s
}
