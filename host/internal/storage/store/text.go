package store

import (
	"encoding/hex"
	"strings"
	"unicode/utf8"
)

const escapeMark = "\x01"

// escape makes any string fit a TEXT column. PostgreSQL refuses NUL and invalid UTF-8, so
// each such byte, and the mark itself, becomes the mark and two hex digits.
func escape(s string) string {
	if !strings.Contains(s, "\x00") && !strings.Contains(s, escapeMark) && utf8.ValidString(s) {
		return s
	}
	var b []byte
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if r <= 1 || r == utf8.RuneError && size == 1 {
			b = hex.AppendEncode(append(b, escapeMark...), []byte{s[0]})
		} else {
			b = append(b, s[:size]...)
		}
		s = s[size:]
	}
	return string(b)
}

func unescape(s string) string {
	if !strings.Contains(s, escapeMark) {
		return s
	}
	b := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		if s[i] == escapeMark[0] && i+2 < len(s) {
			if decoded, err := hex.AppendDecode(b, []byte(s[i+1:i+3])); err == nil {
				b, i = decoded, i+2
				continue
			}
		}
		b = append(b, s[i])
	}
	return string(b)
}
